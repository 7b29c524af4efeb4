import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { build, download, EXAMPLES, PHONE, jsonLines, lmx, withPage } from "./helpers.js";

const PLAYGROUND = `${build}/site/playground.html`;
const playing = (use, rest = "", viewport = undefined) => withPage(PLAYGROUND + rest, (page) => page.waitForSelector(".counter").then(() => use(page)), viewport);
const look = (page) => page.evaluate(() => [".counter", ".telling"].map((part) => document.querySelector(part).textContent).concat(
  ["Algorithm", "Processes"].map((label) => document.querySelector(`[aria-label=${label}]`).value)));
const settled = (page) => page.waitForFunction(() => document.querySelector(".counter")?.href === location.href);

async function choose(page, ...lines) {
  for (const line of lines) await page.locator(".choices button", { hasText: line }).first().click();
  await settled(page);
}

async function typeSize(page, size) {
  await page.locator("[aria-label=Processes]").selectText();
  await page.keyboard.type(String(size));
  await page.keyboard.press("Enter"); // after a download Firefox's window has no focus, and Tab alone reports no change
  await page.keyboard.press("Tab");
}

async function setUp(page, algorithm, size) {
  await page.selectOption("[aria-label=Algorithm]", algorithm);
  await typeSize(page, size);
}

test("a run outlasts a reload, Back, a copied address, and a download", () =>
  playing(async (page) => {
    await setUp(page, "lamport", 4);
    await choose(page, "request P1", "request P2");
    const earlier = await look(page);
    await choose(page, "deliver P1 → P0", "deliver P2 → P3");
    await page.click("#back");
    await settled(page);
    const [wanted, address, file] = [await look(page), await page.evaluate(() => location.href), await download(page)];
    assert.deepEqual([wanted[0], wanted[2], wanted[3]], ["step 3 of 4", "lamport", "4"]);
    await page.reload();
    await settled(page);
    assert.deepEqual(await look(page), wanted);
    for (let steps = 4; steps > 2; steps = Number((await look(page))[0].split(" ").at(-1))) {
      await page.evaluate(() => history.back());
      await page.waitForFunction((count) => !document.querySelector(".counter").textContent.endsWith(`of ${count}`), steps);
    }
    assert.deepEqual(await look(page), earlier);
    await playing(async (other) => assert.deepEqual(await look(other), wanted), address.slice(address.indexOf("#")));
    await playing(async (other) => {
      await other.setInputFiles("[aria-label=File]", file);
      await other.waitForFunction(() => document.querySelector("[aria-label=Algorithm]").value === "lamport");
      assert.deepEqual(await look(other), wanted);
      await other.click("#restart");
      assert.deepEqual((await look(other)).filter((_, index) => index !== 1), ["step 0 of 0", "lamport", "4"]);
      await other.click("#edit");
      await other.fill("textarea", readFileSync(file, "utf8"));
      await other.click("#run-text");
      assert.deepEqual(await look(other), wanted);
    });
  }));

test("an example opens at the step that its address names", () =>
  playing(async (page) => assert.match((await look(page))[0], /^step 5 of/), "?example=maekawa/yield#step=5"));

/** Runs in the page. */
function finishFromEveryStep(name) {
  const [menu, slider] = [document.querySelector("[aria-label=Example]"), document.querySelector("[aria-label=Step]")];
  const change = (control, value, event) => Object.assign(control, { value }).dispatchEvent(new Event(event));
  change(menu, name, "change");
  const outcomes = new Set();
  for (let at = Number(slider.min), last = Number(slider.max); at <= last; at++) {
    change(slider, at, "input");
    document.getElementById("finish").click();
    outcomes.add(["#problem", ".counter", ".summary"].map((part) => document.querySelector(part).textContent).join("|"));
  }
  return [...outcomes];
}

test("from every step of every example, running to the end gives that example's outcome", () =>
  playing(async (page) => {
    for (const name of EXAMPLES) {
      const events = jsonLines("run", "--sim", name);
      const steps = events.filter(({ event }) => !["begin", "init", "send", "enter", "refuse", "decide", "summary"].includes(event)).length;
      const outcomes = await page.evaluate(finishFromEveryStep, name);
      assert.equal(outcomes.length, 1, name);
      assert.ok(outcomes[0].startsWith(`|step ${steps} of ${steps}|`), `${name}: ${outcomes[0]}`);
      for (const { text } of events.at(-1).locks[0].findings) assert.ok(outcomes[0].includes(text), `${name}: ${text}`);
    }
  }));

async function verdictInView(page, words) {
  assert.match(await page.textContent(".verdict"), words);
  assert.ok(await page.$eval(".verdict", (line) => line.getBoundingClientRect().top >= 0 && line.getBoundingClientRect().bottom <= innerHeight + 1));
}

for (const viewport of [{ width: 1366, height: 650 }, PHONE]) {
  test(`a deadlock, a lost token and an overlap are told at once, and in view at ${viewport.width} px`, () =>
    playing(async (page) => {
      await setUp(page, "maekawa", 2);
      await page.selectOption("[aria-label=variant]", "basic");
      await choose(page, "request P0", "request P1", "deliver P0 → P1");
      assert.equal(await page.locator(".verdict").count(), 0);
      await choose(page, "deliver P1 → P0");
      await verdictInView(page, /deadlock.*the cycle: P0 → P1 → P0/);

      await setUp(page, "lamport", 2);
      await choose(page, "request P0", "request P1", "deliver P1 → P0 REQUEST", "deliver P0 → P1 REPLY", "deliver P0 → P1 REQUEST", "deliver P1 → P0 REPLY");
      await verdictInView(page, /exclusion VIOLATED/);

      await setUp(page, "token-ring", 3);
      await choose(page, "timer P0");
      assert.match(await page.textContent(".packet text"), /★/);
      await page.selectOption("[aria-label='A click']", "break");
      await choose(page, "drop P0 → P1");
      await verdictInView(page, /The token is lost/);
    }, "", viewport));
}

test("going back and acting keeps later request times; Enter, edits, errors and the focus behave", () =>
  playing(async (page) => {
    await setUp(page, "central", 3);
    await page.fill("[aria-label='Request times']", "P1@0 P2@30");
    await page.keyboard.press("Enter");
    assert.match(await page.textContent(".summary"), /order P1 P2/);
    await page.click("#edit");
    await page.fill("textarea", "algorithm central\nprocesses 2\nrequest P7\n");
    await page.click("h1");
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    await page.locator(".choices button", { hasText: "request P0" }).focus();
    await page.keyboard.press("Enter");
    assert.ok(await page.evaluate(() => document.activeElement.matches(".choices button")));
    assert.match(await page.textContent("#to-come"), /at 30 request P2/);
    await page.click("#finish");
    assert.match(await page.textContent(".summary"), /order P0 P1 P2/);
    assert.match(await page.inputValue("textarea"), /P7/);
    await page.click("#run-text");
    assert.match(await page.textContent("#problem"), /^In “request P7”: .*no process "P7"/);
    await setUp(page, "central", 500);
    assert.equal(await page.locator(".choices button").count(), 128);
  }));

test("a summary owns up to a leader that was named too early", () =>
  playing(async (page) => {
    await setUp(page, "bully", 2);
    await choose(page, "start P0", "timer P0");
    await page.click("#finish");
    assert.match(await page.textContent(".summary"), /P1 is the leader.*but earlier, P0 took P0 for the leader/s);
  }));

const TIMES = "[aria-label='Request times']";
const saved = async (page) => readFileSync(await download(page), "utf8");
const tellingAt = (page, step) => page.evaluate((at) => {
  const slider = document.querySelector("[aria-label=Step]");
  Object.assign(slider, { value: Number(slider.min) + at }).dispatchEvent(new Event("input"));
  return document.querySelector(".telling .step")?.textContent;
}, step);

async function runTimes(page, times) {
  await page.fill(TIMES, times);
  await page.click("#finish");
}

test("in 2pc, neither a start by hand nor a typed one erases an earlier step", () =>
  playing(async (page) => {
    for (const [times, branch] of [["P1@5 P0@7", () => choose(page, "start P0")], ["", () => runTimes(page, "P2@4")]]) {
      await page.selectOption("[aria-label=Algorithm]", "2pc");
      await runTimes(page, times);
      const before = [await tellingAt(page, 1), await tellingAt(page, times ? 1 : 2)];
      await branch();
      assert.deepEqual([await tellingAt(page, 1), await tellingAt(page, times ? 1 : 2)], before);
    }
  }));

test("only what is still to come is listed, and typed times count from the step in view", () =>
  playing(async (page) => {
    await setUp(page, "central", 3);
    await runTimes(page, "P1@0 P2@9 P2@10");
    await tellingAt(page, 1);
    assert.equal(await page.textContent("#to-come"), "Still to come: at 9 request P2; at 10 request P2");
    await choose(page, "request P0");
    await page.click("#finish");
    assert.doesNotMatch(await page.textContent("#to-come"), /Still to come/);
    const tick = Number(/It is tick (\d+)/.exec(await page.textContent("#to-come"))[1]);
    await runTimes(page, "P1@1");
    assert.match(await page.textContent(".summary"), /order P0 P1 P2 P2 P1/);
    assert.equal(jsonLines("run", "--sim", await download(page)).findLast(({ event }) => event === "request").time, tick + 1);
    await page.selectOption("[aria-label=Example]", "2pc/recovery");
    await tellingAt(page, 1);
    assert.equal(await page.textContent("#to-come"), "Still to come: crash C after 1 COMMIT; at 10 recover C");
  }));

test("Misra's ring replaces a lost token, even if nobody wants in", () =>
  playing(async (page) => {
    for (const token of ["PING", "PONG"]) {
      await page.selectOption("[aria-label=Algorithm]", "misra-ring");
      await choose(page, "timer P0");
      await page.selectOption("[aria-label='A click']", "break");
      await choose(page, `drop P0 → P1 ${token}`);
      await runTimes(page, "");
      const steps = Number((await look(page))[0].split(" ").at(-1));
      assert.match(await tellingAt(page, steps - 3), new RegExp(`${token} is lost, and it makes a new one`));
    }
  }));

test("an overtaking is told from its step on, if the algorithm needs FIFO", () =>
  playing(async (page) => {
    await setUp(page, "lamport", 2);
    await choose(page, "request P0", "request P1", "deliver P1 → P0 REQUEST", "deliver P0 → P1 REPLY (overtakes)");
    assert.match(await page.textContent("#overtaking"), /^This REPLY overtook an older REQUEST from P0 to P1. lamport needs FIFO/);
    await page.click("#finish");
    assert.match(await page.textContent("#overtaking"), /^At step 4, REPLY overtook/);
    await tellingAt(page, 3);
    assert.equal(await page.textContent("#overtaking"), "");
    await page.selectOption("[aria-label=Example]", "raymond/overtaking");
    await page.click("#finish");
    assert.equal(await page.textContent("#overtaking"), "");
  }));

test("a menu keeps what still fits of an example's set-up, and says what does not", () =>
  playing(async (page) => {
    const after = async (example, ...changes) => {
      if (example) await page.selectOption("[aria-label=Example]", example);
      for (const [label, value] of changes) await (label === "N" ? typeSize(page, value) : page.selectOption(`[aria-label=${label}]`, value));
      assert.equal(await page.textContent("#problem"), "");
      return saved(page);
    };
    const layout = async () => jsonLines("run", "--sim", await choose(page, "request").then(() => download(page)))[0].locks[0].layout;
    const own = jsonLines("run", "--sim", "maekawa/deadlock")[0].locks[0].layout;
    assert.match(await after("maekawa/deadlock", ["variant", "correct"]), /algorithm maekawa\n/);
    assert.deepEqual(await layout(), own);
    await after("", ["Algorithm", "wait-die"]);
    assert.deepEqual(await layout(), own);
    assert.doesNotMatch(await after("", ["quorums", "cyclic"]), /^quorum/m);
    assert.match(await after("raymond/three-hops", ["N", "7"]), /processes A B C D E F G\ntoken C\n/);
    assert.equal(await page.textContent("#notice"), "Kept from the last set-up: names, first holder. Left behind: tree.");
    assert.match(await after("maekawa/deadlock", ["N", "7"]), /processes P1 P2 P3 P4 P5 P6 P7\n\n?#/);
    assert.match(await after("2pc/one-no", ["Algorithm", "3pc"], ["N", "4"]), /vote C yes, A yes, B no, P3 yes/);
    assert.doesNotMatch(await after("", ["Algorithm", "bully"]), /vote/);
    assert.match(await after("byzantine-generals/three", ["Algorithm", "signed-generals"]), /^traitor/m);
    assert.match(await after("blank"), /processes 3\n#/);
  }));

test("a mode, a group, units, items and keys are each one click, for a click on a process and for typed times", () =>
  playing(async (page) => {
    for (const [algorithm, ...words] of [["rw-permissions", "write"], ["group-lamport", "group 2"], ["weighted-lamport", "units 2"], ["ricart-pool", "items 2"], ["range-homes", "read", "keys 0 to 4096"]]) {
      await page.selectOption("[aria-label=Algorithm]", algorithm);
      for (const name of words) await page.locator(".asking").getByText(name, { exact: true }).click();
      await page.click(".process[data-rank='1']");
      await runTimes(page, "P2@1");
      assert.deepEqual((await saved(page)).replace("units", algorithm === "ricart-pool" ? "items" : "units").match(/request .*/g), ["P1", "P2"].map((name) => `request ${name} ${words.join(" ")}`));
    }
    await runTimes(page, "P0@0 write key 7");
    const { mode, keys } = jsonLines("run", "--sim", await download(page)).findLast(({ event }) => event === "request");
    assert.match(`${mode} ${keys}`, /^write \D*7\b/);
  }));

test("set-up messages are counted apart, as by lmx run", () =>
  playing(async (page) => {
    await page.selectOption("[aria-label=Algorithm]", "raymond");
    await runTimes(page, "P2@0");
    const [, messages, once] = /^messages +(\d+).*^set-up +(\d+)/ms.exec(lmx("run", "--sim", await download(page)));
    assert.match(await page.textContent(".summary"), new RegExp(`messages ${messages} .*set-up ${once} more`));
  }));

test("on a phone, each of the playground's controls is big enough for a finger", () =>
  playing(async (page) => {
    await page.click("#edit");
    const small = await page.$$eval(":is(#tools, .asking, .choices) :is(button, select, input, a)", (all) => all.filter((control) => {
      const { width, height } = control.getBoundingClientRect();
      return width && Math.min(width, height) < 43.5;
    }).map((control) => control.outerHTML));
    assert.deepEqual(small, []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }, `?example=${EXAMPLES.find((name) => name.startsWith("range-homes"))}`, PHONE));

test("a run with no end is given up, and the page goes on", () =>
  playing(async (page) => {
    await page.click("#finish");
    assert.match(await page.textContent("#problem"), /may never end/);
    await choose(page, "start P2");
    assert.equal((await look(page))[0], "step 1 of 1");
  }, `#${new URLSearchParams({ run: "algorithm 3pc\nprocesses 3\nadvance 2\nat 2 timer P1\nadvance 2\n" })}`));
