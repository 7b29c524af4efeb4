// The page of a program that is wrong.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { build, jsonLines, lmx, PHONE, scratch, withPage } from "./helpers.js";

const SECTIONS = ["--enter", "entering", "--leave", "leaving"];

/** The page of a failing run. */
function explored(program, ranks, ...options) {
  lmx("explore", "-n", String(ranks), "--runs", "3000", "-o", program, ...options, `${build}/examples/plain/${program}`);
  lmx("show", program, "-o", `${program}.html`);
  return `${scratch}/${program}.html`;
}

function pageOfEvents(name, objects) {
  writeFileSync(`${scratch}/${name}.jsonl`, objects.map((object) => `${JSON.stringify(object)}\n`).join(""));
  lmx("show", `${name}.jsonl`, "-o", `${name}.html`);
  return `${scratch}/${name}.html`;
}

const arrows = (page) => page.$$eval(".awaits, .cycle", (all) => all.map(({ dataset, classList }) => `${dataset.from}>${dataset.to} ${classList[1]}`).sort());

test("an overlap opens on its verdict and its step, with both sections marked in view", async () => {
  const path = explored("tie", 3, ...SECTIONS);
  const [, second, first] = /P(\d) entered while P(\d) was inside/.exec(lmx("show", "tie"));
  for (const viewport of [undefined, PHONE]) {
    await withPage(path, async (page) => {
      const verdict = page.locator(".opening .verdict");
      assert.match(await verdict.textContent(), new RegExp(`^exclusion VIOLATED: P${second} entered while P${first} was inside`));
      assert.ok((await verdict.boundingBox()).y < 200);
      assert.match(await page.textContent(".step"), new RegExp(`P${second} ENTERS`));
      assert.deepEqual(await page.$$eval(".at-fault", (marks) => marks.map(({ dataset }) => dataset.rank)), [first, second]);
      const [overlap, rows, cards] = await Promise.all([".overlap", ".rows", ".cards"].map((part) => page.locator(part).boundingBox()));
      assert.ok(overlap.x > cards.x + cards.width && overlap.x < rows.x + rows.width);

      const opened = await page.textContent(".counter");
      await page.keyboard.press("Home");
      await page.fill("[aria-label=Ranks]", first);
      await page.click(".opening a");
      assert.deepEqual([await page.textContent(".counter"), await page.locator(".who .inside").count()], [opened, 2]);
      const colours = await page.$$eval(".legend .kind b", (names) => names.map((name) => getComputedStyle(name).color));
      assert.deepEqual([colours.length, new Set(colours).size], [3, 3]);
    }, viewport);
  }
  lmx("show", "tie", "--first", "60", "-o", "start.html");
  await withPage(`${scratch}/start.html`, async (page) => assert.match(await page.textContent(".opening .verdict"), /VIOLATED.*The page ends before that\. $/));
});

test("a hang says and draws who waits for which message from whom", () =>
  withPage(explored("lost_ack", 3, ...SECTIONS, "--tags", "1=ASK,2=OK"), async (page) => {
    const [first, second, third] = await page.locator(".evidence li").allTextContents();
    assert.deepEqual([first, second], ["P1 seems to wait for OK from P2", "P2 seems to wait for OK from P0 and P1"]);
    assert.match(third, /^P0 waits in pthread_join .*; and for a message from any rank$/);
    assert.deepEqual([await arrows(page), await page.locator(".awaited").allTextContents()], [["1>2 awaits", "2>0 awaits", "2>1 awaits"], ["OK", "OK", "OK"]]);
    assert.equal(await page.textContent(".summary code"), "acked");
    assert.doesNotMatch(await page.innerText("body"), /`/);
  }));

/** Runs in the page. The names that lie on a bar. */
function coveredBars() {
  const boxes = (selector) => [...document.querySelectorAll(selector)].map((element) => ({ element, box: element.getBBox() }));
  return boxes(".lock-name").filter(({ box: name }) => boxes(".span").some(({ box: bar }) =>
    name.x < bar.x + bar.width && bar.x < name.x + name.width && name.y < bar.y + 5 && bar.y - 5 < name.y + name.height)).map(({ element }) => element.textContent);
}

test("with several locks, each has its own bar and name, and the filter shows one or says that nothing fits", () =>
  withPage(explored("crossed", 4, "--rules", "plain-docks"), async (page) => {
    assert.deepEqual(await arrows(page), ["0>2 cycle", "1>0 awaits", "2>0 cycle", "3>1 awaits"]);
    assert.equal(await page.textContent(".who span"), "holds workers; waits for docks 1");
    assert.ok((await page.locator(".lock-name").count()) >= 7);
    assert.deepEqual(await page.evaluate(coveredBars), []);

    for (const [lock, own] of [["workers", /workers|hires|returns/], ["docks", /dock/]]) {
      await page.selectOption("[aria-label=Lock]", { label: lock });
      const steps = await page.evaluate(() => {
        const seen = [];
        document.querySelector(".controls input").value = 0;
        document.querySelector(".controls input").dispatchEvent(new Event("input"));
        for (const next = document.getElementById("next"); next.ariaDisabled !== "true";) {
          next.click();
          seen.push(...[...document.querySelectorAll(".step")].map(({ textContent }) => textContent));
        }
        return seen;
      });
      assert.ok(steps.length > 10);
      assert.deepEqual(steps.filter((words) => !own.test(words)), []);
    }
    await page.fill("[aria-label=Ranks]", "7");
    assert.match(await page.textContent(".telling"), /^No step fits/);
    await page.click(".nothing button");
    assert.deepEqual([await page.inputValue("[aria-label=Lock]"), await page.locator(".nothing").count()], ["", 0]);
  }));

test("the page says that a property held only as far as lmx show does", async () => {
  const [begin, ...unfair] = jsonLines("run", "--sim", "central/arrival-order").slice(0, -1);
  const [other, ...fair] = jsonLines("run", "--sim", "-a", "lamport", "-n", String(begin.processes.length), "--entries", "1");
  const second = fair.map((event) => ({ ...event, lock: event.lock === 0 ? 1 : undefined, id: event.id && event.id + 5000, clock: event.clock + 100 }));
  const path = pageOfEvents("both", [{ ...begin, mode: "trace", locks: [begin.locks[0], { ...other.locks[0], id: 1 }] }, ...unfair, ...second]);
  assert.match(lmx("show", "both.jsonl"), /fairness +not promised.*fairness +held/s);
  await withPage(path, async (page) => assert.equal(await page.textContent(".opening"), "These held: exclusion, service. Only for some locks: fairness for 1 of 2."));

  writeFileSync(`${scratch}/frugal.txt`, 'lock section enter "entering" leave "leaving"\nmessages at most 1\n');
  await withPage(explored("correct", 2, "--rules", "frugal.txt"), async (page) => assert.match(await page.textContent(".opening"), /^NOT MET: messages at most 1, but [^.]*(\.\d+[^.]*)?\.$/));
});

test("long names are whole, and a user's backticks stay", async () => {
  const [begin, ...events] = readFileSync(`${import.meta.dirname}/../stored/ships.jsonl`, "utf8").trim().split("\n").map((line) => JSON.parse(line));
  const [processes, name] = [["Harbourmaster-of-the-north", "Coordinator"], "the mechanics of the northern dry dock"];
  const note = { event: "note", rank: 0, clock: 99, text: "it says `this`" };
  const path = pageOfEvents("long", [{ ...begin, processes, locks: [begin.locks[0], { ...begin.locks[1], name }] }, ...events.slice(0, -1), note, events.at(-1)]);
  await withPage(`${path}#step=40`, async (page) => {
    const squeezed = async (selector) => (await page.locator(selector).allTextContents()).join("").replaceAll(" ", "");
    assert.equal(await squeezed(".process .name"), processes.join(""));
    assert.equal(await squeezed(".network .tag"), `holdsdocksand${name.replaceAll(" ", "")}`);
    assert.ok((await page.locator(".lock-name").allTextContents()).includes(name));
    assert.deepEqual(await page.$$eval(".network text, .card", (all) => all.filter((part) => {
      const { left, right } = part.getBoundingClientRect();
      return left < 0 || right > innerWidth || (part.matches(".card") && part.scrollWidth > part.clientWidth + 1);
    }).map(({ textContent }) => textContent)), []);
    await page.keyboard.press("End");
    assert.match(await page.textContent(".step"), /it says `this`/);
  }, PHONE);
});
