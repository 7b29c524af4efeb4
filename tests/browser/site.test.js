import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { build, download, jsonLines, scratch, withPage } from "./helpers.js";

const stepsOf = (events) => events.filter(({ event }) => !["begin", "init", "send", "enter", "decide", "summary"].includes(event));

test("the menu filters by algorithm and size, and leads to a run", () =>
  withPage(`${build}/site/index.html`, async (page) => {
    assert.equal(await page.locator("section").count(), jsonLines("list").length);
    await page.selectOption("[aria-label=Algorithm]", "maekawa");
    await page.selectOption("[aria-label=Processes]", "13");
    await page.click("li a");
    await page.waitForSelector("nav");
    assert.equal(await page.textContent("h1"), "Four votes are enough among thirteen");
    await page.evaluate(() => void setTimeout(() => history.back())); // or else the page may go before this call has returned
    await page.waitForFunction(() => document.querySelector("section"));
    assert.deepEqual([await page.inputValue("[aria-label=Algorithm]"), await page.locator("li").count()], ["maekawa", 1]);
  }));

test("the explorer shows two quorums and where they meet", () =>
  withPage(`${build}/site/quorums.html`, async (page) => {
    for (const [kind, size] of [["billiard", 40], ["grid", 14], ["cyclic", 13]]) {
      const table = jsonLines("quorums", kind, String(size));
      await page.selectOption("[aria-label=Layout]", kind);
      await page.selectOption("[aria-label=Processes]", { index: kind === "billiard" ? 3 : size - 2 });
      await page.click("[data-rank='2']");
      await page.click("[data-rank='11']");
      const marked = (selector) => page.$$eval(selector, (members) => members.map((member) => Number(member.dataset.rank)));
      assert.deepEqual(await marked(".first"), table[2].quorum);
      assert.deepEqual(await marked(".first.second"), table[2].quorum.filter((rank) => table[11].quorum.includes(rank)));
    }
    await page.selectOption("[aria-label=Layout]", "grid");
    assert.match(await page.textContent("#verdict"), /A quorum has 4 to 7 of the 13 processes/);
  }));

test("what is played in the playground replays on MPI with the same events", () =>
  withPage(`${build}/site/playground.html`, async (page) => {
    await page.selectOption("[aria-label=Algorithm]", "ricart-agrawala");
    await page.click(".process[data-rank='0']");
    await page.click(".process[data-rank='2']");
    await page.click("#back");
    await page.click(".process[data-rank='1']");
    await page.click(".packet[data-id='1']");
    await page.selectOption("[aria-label='A click']", "break");
    await page.click(".packet[data-id='10000000002']");
    await page.click(".process[data-rank='1']");
    await page.fill("[aria-label='Request times']", "P9@1");
    await page.click("#finish");
    assert.match(await page.textContent("#problem"), /no process "P9"/);
    await page.fill("[aria-label='Request times']", "P2 @ 7");
    await page.click("#finish");

    const steps = stepsOf(jsonLines("run", await download(page)));
    assert.deepEqual(steps.slice(0, 5).map(({ event, rank }) => `${event} ${rank}`), ["request 0", "request 1", "receive 1", "drop 2", "crash 1"]);
    assert.equal(await page.textContent(".counter"), `step ${steps.length} of ${steps.length}`);
    for (const { text } of steps.reverse()) {
      assert.ok((await page.textContent(".telling")).includes(text ?? ""), text);
      await page.click("#back");
    }
  }));

test("without a WebAssembly compiler the rest is built, and the playground says why", async () => {
  cpSync(`${build}/lmx`, `${scratch}/lmx`);
  const words = ["-s", "-C", `${import.meta.dirname}/../..`, "site", `BUILD=${scratch}`, "-o", `${scratch}/lmx`, "WASM_CC=false"];
  assert.match(execFileSync("make", words, { encoding: "utf8", timeout: 120000 }), /No playground/);
  await withPage(`${scratch}/site/playground.html`, async (page) => assert.match(await page.textContent("p"), /needs a WebAssembly compiler/));
});
