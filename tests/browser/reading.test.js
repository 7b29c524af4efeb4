import assert from "node:assert/strict";
import { test } from "node:test";
import { build, EXAMPLES, lmx, PHONE, scratch, withPage } from "./helpers.js";

const pageOf = (name) => `${build}/site/runs/${name}.html`;

/** Runs in the page. What is cut off, broken within a word or out of view, at any step. */
function clippings() {
  const faults = new Set();
  const isBroken = (node) => [...node.data.matchAll(/[A-Za-z]{2,}/g)].some(({ 0: word, index }) => {
    const range = document.createRange();
    range.setStart(node, index);
    range.setEnd(node, index + word.length);
    return new Set([...range.getClientRects()].filter(({ width }) => width > 1).map(({ top }) => Math.round(top))).size > 1;
  });
  for (let next = document.getElementById("next"), goesOn = true; goesOn; next.click()) {
    goesOn = next.ariaDisabled !== "true";
    const where = document.querySelector(".counter").textContent;
    for (const part of document.querySelectorAll("html, .telling, .card, .legend, .summary, .token, .boards")) {
      if (part.scrollWidth > part.clientWidth + 1 || (part.tagName !== "HTML" && part.scrollHeight > part.clientHeight + 1)) faults.add(`${where}: ${part.className}`);
    }
    const texts = document.createTreeWalker(document.querySelector(".card.current") ?? document.querySelector(".cards"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) if (isBroken(texts.currentNode)) faults.add(`${where}: ${texts.currentNode.data}`);
    if (document.querySelector(".network").getBoundingClientRect().bottom > innerHeight) faults.add(`${where}: network`);
  }
  return [...faults].slice(0, 3);
}

test("on a phone, no text is clipped at any step of any example", () =>
  withPage(`${build}/site/index.html`, async (page) => {
    for (const name of EXAMPLES) {
      await page.goto(`file://${pageOf(name)}`);
      assert.deepEqual(await page.evaluate(clippings), [], name);
    }
  }, PHONE));

/** Runs in the page. Text with too little contrast in the dark, and controls too small for a finger. */
function hardToUse() {
  document.documentElement.style.colorScheme = "dark";
  const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const shape = element.matches(".name, .packet text, .kept text") && element.parentNode.querySelector("rect");
    const colour = shape ? getComputedStyle(shape).fill : getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  const shown = [...document.body.querySelectorAll("*")].filter((element) => element.checkVisibility() && !element.matches("title, .star text"));
  const faint = shown.filter((element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim())).filter((element) => {
    const [a, b] = [getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"], behind(element)].map(light);
    return Math.max(a, b) / Math.min(a, b) < 4.5;
  });
  const small = shown.filter((element) => element.matches("button, select, input, summary, .bar a, li a, .process, .packet"))
    .filter((element) => Math.min(element.getBoundingClientRect().width, element.getBoundingClientRect().height) < 43.5);
  return [...faint, ...small].map((element) => element.outerHTML.slice(0, 80)).concat(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []);
}

test("every page fits a phone, has contrast in the dark, and has controls for a finger", async () => {
  for (const path of ["index.html", "quorums.html", "playground.html?example=lamport/tie#step=8", "runs/lamport/simultaneous.html#step=29", "runs/maekawa/deadlock.html#step=99",
    "runs/misra-ring/alone.html", "runs/ricart-pool/docks.html#step=11", "runs/3pc/partition.html#step=99"]) {
    await withPage(`${build}/site/${path}`, async (page) => {
      await page.waitForSelector("select", { state: "attached" });
      assert.deepEqual(await page.evaluate(hardToUse), [], path);
    }, PHONE);
  }
});

test("a link opens with its step in view, and keeps the shaded event; a resize stops nothing", async () => {
  await withPage(`${pageOf("byzantine-generals/seven")}#step=150&causes=140`, async (page) => {
    const [now, rows, cards] = await Promise.all([".now", ".rows", ".cards"].map((part) => page.locator(part).boundingBox()));
    assert.ok(now.x >= cards.x + cards.width && now.x < rows.x + rows.width);
    assert.match(await page.textContent(".causes"), /gets ORDER.*step 140/);
    await page.click("#play");
    await page.setViewportSize({ width: 1000, height: 700 });
    await page.waitForFunction(() => /step=152&causes=140/.test(location.hash));
    assert.ok((await page.locator(".shade").count()) > 0);
  });
});

test("one lock's steps, diagram, legend and link follow it, and → does not change it", async () => {
  lmx("show", `${import.meta.dirname}/../stored/ships.jsonl`, "-o", "ships.html");
  await withPage(`${scratch}/ships.html#step=1`, async (page) => {
    await page.focus("[aria-label=Lock]");
    await page.selectOption("[aria-label=Lock]", { label: "docks" });
    for (let press = 0; press < 4; press++) await page.keyboard.press("ArrowRight");
    await page.waitForFunction(() => document.querySelector(".counter").href === location.href);
    await page.reload();
    assert.match(await page.textContent(".step"), /\[docks\]/);
    assert.deepEqual(new Set(await page.$$eval(".span title", (titles) => titles.map((title) => title.textContent.split(": ")[1]))), new Set(["docks"]));
    const legend = await page.textContent(".legend");
    await page.selectOption("[aria-label=Lock]", { label: "mechanics" });
    assert.notEqual(await page.textContent(".legend"), legend);
  });
});

test("a deadlock is named in the main text, and its cycle drawn, also across locks", async () => {
  lmx("show", `${import.meta.dirname}/../stored/deadlock`, "-o", "hung.html");
  for (const [path, length] of [[`${scratch}/hung.html`, 2], [pageOf("maekawa/deadlock"), 3]]) {
    await withPage(`${path}#step=999`, async (page) => {
      assert.match(await page.textContent(".opening, .telling"), /deadlock.*the cycle/);
      assert.deepEqual([await page.locator(".cycle").count(), await page.locator(".process.inside, .who .inside").count()], [length, 0]);
    });
  }
});

test("a run leads to the gallery and to its cure; partitions and lies are drawn; a program gives its name", async () => {
  await withPage(pageOf("maekawa/deadlock"), async (page) => {
    await page.click("nav span a");
    await page.waitForFunction(() => /YIELD/.test(document.title));
    await page.click("nav a");
    await page.waitForSelector("section");
  });
  await withPage(`${pageOf("3pc/partition")}#step=999`, async (page) => assert.equal(await page.locator(".side-of").count(), 2));
  await withPage(pageOf("signed-generals/commander"), async (page) => {
    await page.click("#next");
    await page.click("#next");
    assert.deepEqual(await page.locator(".packet text").allTextContents(), ["ORD 1", "ORD 0"]);
  });
  lmx("record", "-n", "2", "-o", "named", `${build}/examples/hello`);
  lmx("show", "named", "-o", "named.html");
  await withPage(`${scratch}/named.html`, async (page) => assert.equal(await page.textContent("h1"), "hello"));
});
