// Each family's own picture and ending.
import assert from "node:assert/strict";
import { test } from "node:test";
import { build, jsonLines, withPage } from "./helpers.js";

const pageOf = (name) => `${build}/site/runs/${name}.html`;

/** For each step of an example, the text of all that each selector finds. A cell's parts are joined by "|". */
async function walk(page, name, ...selectors) {
  await page.goto(`file://${pageOf(name)}`);
  return page.evaluate((wanted) => {
    const text = (element) => (element.matches(".cell") ? [...element.children].map((part) => part.textContent).join("|") : element.textContent);
    const look = () => wanted.map((selector) => [...document.querySelectorAll(selector)].map(text));
    const frames = [look()];
    for (const next = document.getElementById("next"); next.ariaDisabled !== "true"; frames.push(look())) next.click();
    return frames;
  }, selectors);
}

const withSite = (use) => withPage(`${build}/site/index.html`, use);

/** The distinct values in turn. */
const changes = (values) => values.map(String).filter((value, index, all) => value !== all[index - 1]);

test("a deadlock that is found ends on its cycle, and a phantom is never drawn as one", () => withSite(async (page) => {
  const frames = await walk(page, "chandy-misra-haas/cycle", ".awaits", ".cycle", ".step");
  assert.ok(frames.some(([waits, cycle]) => waits.length === 4 && !cycle.length));
  assert.equal(frames.findIndex(([, cycle]) => cycle.length), frames.findIndex(([, , step]) => /DECIDES deadlock/.test(step)));
  assert.equal(frames.at(-1)[1].length, 3);
  assert.match(await page.textContent(".telling"), /The end: A has announced a deadlock: A → B → C → A.*These held/);
  assert.deepEqual([await page.locator(".outcome.broken").count(), await page.locator(".verdict.held").count()], [1, 0]);
  assert.deepEqual((await walk(page, "chandy-misra-haas/no-phantom", ".cycle")).flat(2), []);
}));

test("the clocks stand side by side, and read what the sentences say", () => withSite(async (page) => {
  const frames = await walk(page, "berkeley/uneven-delays", ".gauge", ".step");
  assert.deepEqual(frames[0][0], ["Master|180|not set yet", "A|170|not set yet", "B|205|not set yet"]);
  assert.deepEqual(frames.at(-1)[0], ["Master|196|moved by +5", "A|194|moved by +13", "B|198|moved by -18"]);
  const readings = frames.flatMap(([clocks, [step]]) => {
    const [, name, reading] = /^(\w+) .*(?:clock reads|clock from \d+ to) (\d+)/.exec(step) ?? [];
    return name ? [clocks.some((clock) => clock.startsWith(`${name}|${reading}|`))] : [];
  });
  assert.deepEqual(readings, Array(6).fill(true));
}));

test("each of Misra's tokens is in the picture at every step, unless it is lost", () => withSite(async (page) => {
  for (const [name, lost] of [["alone", []], ["lost-ping", ["PING"]], ["lost-pong", ["PONG"]]]) {
    const frames = await walk(page, `misra-ring/${name}`, ".kept text, .packet:not(.arriving) text", ".cell.gone small");
    for (const [drawn, gone] of frames) assert.deepEqual([...drawn.map((words) => words.replace("★ ", "")), ...gone].sort(), ["PING", "PONG"]);
    assert.deepEqual(changes(frames.map(([, gone]) => gone)).filter(Boolean), lost);
    assert.deepEqual(frames.at(-1)[1], []);
  }
}));

test("it shows who is in a room, who has which item, and how many units", () => withSite(async (page) => {
  const boards = async (name) => changes((await walk(page, name, ".cell")).map(([cells]) => cells.join(" ")));
  assert.ok((await boards("ricart-pool/docks")).includes("item 0|P0 item 1|P0 item 2|P1"));
  assert.ok((await boards("rw-permissions/writer-waits")).includes("reading|nobody writing|P1"));
  assert.ok((await walk(page, "group-lamport/hotel", ".standing")).some(([[words]]) => /^In the room: group 1, with P0 and P1\. Waiting: P2 \(group 2\)/.test(words)));

  const passages = jsonLines("run", "--sim", "weighted-lamport/parts").filter(({ event }) => ["enter", "exit"].includes(event));
  const inUse = passages.reduce((sums, { event, units }) => [...sums, sums.at(-1) + (event === "enter" ? units : -units)], [0]);
  assert.deepEqual(changes((await walk(page, "weighted-lamport/parts", ".standing")).map(([[words]]) => Number.parseInt(words, 10))), changes(inUse));
}));

test("every family has a picture and an outcome at its last step", () => withSite(async (page) => {
  const firsts = new Map(jsonLines("list").map(({ family, scenarios }) => [family, scenarios[0].name]));
  assert.ok(firsts.size >= 13);
  for (const name of firsts.values()) {
    await page.goto(`file://${pageOf(name)}#step=9999`);
    assert.ok(await page.locator(".standing").isVisible(), name);
    assert.match(await page.textContent(".telling"), /The end(: \w|\. \w+ VIOLATED)/, name);
  }
}));
