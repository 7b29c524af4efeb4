// Clicks at random in the playground, goes back and branches, in every algorithm; with SWEEP=short, in some.
// GAMES=20 plays so many in each algorithm, and SEED=7 starts from that seed. ACTIONS=20 makes each longer.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ALGORITHMS, build, download, withPage } from "./helpers.js";

const SHORT = process.env.SWEEP === "short";
const FIRST_SEED = Number(process.env.SEED ?? 0);
const GAMES = Number(process.env.GAMES ?? 1);
const ACTIONS = Number(process.env.ACTIONS ?? (SHORT ? 3 : 5));
const FOLLOWERS = ["send", "enter", "refuse", "decide"];

/** Gives a function for numbers from 0 to one below its argument. */
function seeded(name, seed) {
  let state = [...name].reduce((sum, letter) => Math.imul(sum, 31) + letter.charCodeAt(0), seed);
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    const bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(bits ^ (bits >>> 15), 0x735a2d97) >>> 8) % bound;
  };
}

/** Runs in the page. The viewer shows one step at a time, so this overhears the whole run that it is given. */
function listen() {
  document.documentElement.style.opacity = "0"; // clicks still land, and nothing is painted
  // Saving to disk, the address and animations have their own tests, and would take most of the time here.
  HTMLAnchorElement.prototype.click = history.pushState = history.replaceState = () => {};
  const { animate } = Element.prototype;
  Element.prototype.animate = function (frames) {
    return animate.call(this, frames, 0);
  };
  const parse = JSON.parse;
  JSON.parse = (text) => {
    const answer = parse(text);
    if (answer.objects) window.heard = text;
    return answer;
  };
}

/** Runs in the page. */
function look() {
  URL.createObjectURL = () => ""; // each download wraps it, and the wrappers would pile up
  const text = (part) => document.querySelector(part).textContent;
  return { heard: window.heard, counter: text(".counter"), toCome: text("#to-come"), problem: text("#problem"),
    hint: document.querySelector("[aria-label='Request times']").placeholder, canAsk: Boolean(document.querySelector(".asking button")),
    verdict: document.querySelector(".summary").hidden ? "" : text(".summary") };
}

/** Runs in the page. Where to click one of these, so many hundredths along. */
function aim([selector, number, share]) {
  const all = document.querySelectorAll(selector);
  const target = all[number % all.length];
  target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const box = target?.getBoundingClientRect();
  return box && [box.x + (box.width * share) / 100, box.y + box.height / 2];
}

/** Runs in the page. */
function change([label, value]) {
  Object.assign(document.querySelector(`[aria-label="${label}"]`), { value }).dispatchEvent(new Event("change"));
}

/** Each step's events, without what only the page needs; and the summary, if there is one. */
function arrange([begin, ...events]) {
  const summary = events.at(-1).event === "summary" ? events.pop() : undefined;
  const steps = [];
  for (const event of events) {
    for (const field of ["column", "words", "sends", "decision"]) delete event[field];
    if (FOLLOWERS.includes(event.event)) steps.at(-1).push(event);
    else steps.push([event]);
  }
  return { names: begin.processes, steps, summary };
}

/** Status 3 is for a run with nothing to verify, which random clicks can make. */
function replay(file) {
  const { status, signal, error, stdout, stderr } = spawnSync(`${build}/lmx`, ["run", "--sim", file, "--format", "jsonl"], { encoding: "utf8", maxBuffer: 1 << 28 });
  assert.ok([0, 1, 3].includes(status), `lmx ended with ${error ?? signal ?? status}: ${stderr}`);
  return stdout.trim().split("\n").map((line) => JSON.parse(line));
}

class Game {
  log = [];

  constructor(page, random) {
    Object.assign(this, { page, random });
  }

  async see() {
    const { heard, counter, ...words } = await this.page.evaluate(look);
    const run = arrange(JSON.parse(heard).objects);
    const [step, count] = counter.match(/\d+/g).map(Number);
    assert.equal(run.names.length + count, run.steps.length);
    return (this.seen = { ...run, ...words, at: run.names.length + step });
  }

  /** False if there is no such thing. */
  async click(selector, share = 50) {
    const number = this.random(1000);
    const point = await this.page.evaluate(aim, [selector, number, share]);
    if (!point) return false;
    this.log.push(`${selector} (${number}, ${share}%)`);
    await this.page.mouse.click(...point);
    return true;
  }

  async choose(label, value) {
    this.log.push(`${label}: ${value}`);
    await this.page.evaluate(change, [label, value]);
  }

  async begin({ name, scenarios }, fromExample) {
    await this.choose("Example", fromExample ? scenarios[this.random(scenarios.length)].name : "blank");
    if (!fromExample) {
      await this.choose("Processes", "4");
      await this.choose("Algorithm", name);
    }
    assert.equal((await this.see()).problem, "");
  }

  async typeTimes() {
    const { names, hint } = this.seen;
    const sends = !/@\d+$/.test(hint);
    const wishes = [this.random(names.length), this.random(names.length)].map((rank) => `${names[rank]}@${this.random(7)} ${sends ? names.at(rank - 1) : ""}`).join(" ");
    await this.choose("Request times", wishes);
    await this.click("#finish");
    await this.choose("Request times", ""); // refused times stay in the box
  }

  async clickPicture() {
    return (this.random(3) && await this.click(".packet:not(.arriving)")) || this.click(".process");
  }

  async act() {
    const kind = this.random(10);
    if (this.seen.canAsk && this.random(2)) await this.click(".asking button");
    if (kind < 3) await this.clickPicture();
    else if (kind < 6) await this.click(".choices button");
    else if (kind < 8) await this.typeTimes();
    else if (kind < 9) await this.click("#finish");
    else {
      await this.choose("A click", "break");
      await this.clickPicture();
      await this.choose("A click", "act");
    }
  }

  async turn() {
    const way = this.random(4);
    if (way < 3 && this.seen.steps.length > this.seen.names.length) {
      await (way ? this.click("[aria-label=Step]", 5 + this.random(90)) : this.click("#back"));
      await this.see();
    }
    const before = this.seen;
    this.checkOutlook();
    await this.act();
    const after = await this.see();
    assert.deepEqual(after.steps.slice(0, before.at), before.steps.slice(0, before.at));
    assert.doesNotMatch(after.problem, /past|stopped|on its way|unexpected/);
    await this.checkDownload();
  }

  checkOutlook() {
    const { steps, at, toCome } = this.seen;
    for (const [, tick] of toCome.matchAll(/[:;] at (\d+) /g)) assert.ok(Number(tick) >= steps[at - 1][0].time, toCome);
  }

  /** lmx always runs to the end, so of an unfinished run the page has the first steps, and only the failures. */
  async checkDownload() {
    const { steps, summary, verdict } = this.seen;
    const file = await download(this.page);
    this.file = readFileSync(file, "utf8");
    const replayed = arrange(replay(file));
    const finished = !this.file.endsWith("unfinished\n");
    assert.deepEqual(finished ? replayed.steps : replayed.steps.slice(0, steps.length), steps);
    if (finished) assert.deepEqual(summary, replayed.summary);
    for (const { property, failure, text } of summary?.locks[0].findings ?? []) {
      if (failure) assert.equal(replayed.summary.verdicts[property], false, property);
      if (failure && verdict) assert.ok(verdict.includes(text), text);
    }
  }
}

test("whatever is clicked, earlier steps stay, and the download replays", (t) =>
  withPage(`${build}/site/playground.html`, async (page) => {
    await page.waitForSelector(".counter");
    await page.evaluate(listen);
    for (const [index, algorithm] of ALGORITHMS.entries()) {
      await t.test(algorithm.name, async () => {
        for (let seed = FIRST_SEED; seed < FIRST_SEED + GAMES; seed++) {
          const game = new Game(page, seeded(algorithm.name, seed));
          try {
            await game.begin(algorithm, (seed + index) % 2);
            for (let action = 0; action < ACTIONS; action++) await game.turn();
          } catch (cause) {
            assert.fail(`SEED=${seed} GAMES=1 ACTIONS=${ACTIONS}, in ${algorithm.name}:\n${game.log.join("\n")}\nThe last download:\n${game.file}\n${cause.stack}`);
          }
        }
      });
    }
  }));
