import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { ALGORITHMS, build, HOSTILE, HOSTILE_NAME, hostileScenario, lmx, jsonLines, scratch, withPage } from "./helpers.js";

/** What each frame must show, worked out from the events alone. */
function expectedFrames([begin, ...events]) {
  const phases = begin.processes.map(() => "idle");
  const variables = begin.processes.map(() => ({}));
  const frames = [];
  let flying = 0;
  for (const event of events.slice(0, -1)) {
    const opens = !["send", "enter", "decide"].includes(event.event);
    flying += { send: 1, duplicate: 1, receive: -1, drop: -1 }[event.event] ?? 0;
    const phase = { request: "waiting", enter: "inside", exit: "idle", cancel: "idle", crash: "crashed", recover: "idle" }[event.event];
    if (phase && !(event.partial && event.event !== "crash")) phases[event.rank] = phase;
    Object.assign(variables[event.rank] ?? {}, event.state);
    const text = opens ? (event.event === "init" ? "" : (event.text ?? "")) : frames.pop().text;
    if (event.event === "init") frames.length = 0;
    frames.push({ text, flying: Math.min(flying, 120), phases: [...phases], variables: structuredClone(variables) });
  }
  return frames;
}

/** Runs in the page. */
function walk(count) {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const live = (variable) => [...variable.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data).join("").replace("…", "").trim();
  const look = () => ({
    text: document.querySelector(".telling").textContent,
    flying: all(".packet:not(.arriving)").length,
    phases: all(".process").sort((a, b) => a.dataset.rank - b.dataset.rank).map((process) => process.classList[1]),
    variables: all(".card").map((card) => Object.fromEntries(all(".variable", card).map((variable) => [variable.dataset.name, live(variable)]))),
    summary: !document.querySelector(".summary").hidden,
  });
  const press = (id) => Array.from({ length: count }, (_, index) => (index && document.getElementById(id).click(), look()));
  return { forward: press("next"), back: press("back").reverse() };
}

function assertVariables(shown, wanted) {
  for (const [name, value] of Object.entries(wanted)) {
    if (value === null || /^(token\.|holds_token|points_to|waits_for|keeps)/.test(name)) continue;
    const words = typeof value === "boolean" ? (value ? "yes" : "no") : [value].flat().join(" ");
    assert.equal(shown[name] || "none", words || "none", name);
  }
}

for (const { name, scenarios } of ALGORITHMS) {
  test(`the pages of ${name} show the events, to the end and back`, async () => {
    assert.ok(scenarios.length > 0);
    const pathOf = (scenario) => `${build}/site/runs/${scenario.name}.html`;
    await withPage(pathOf(scenarios[0]), async (page) => {
      for (const scenario of scenarios) {
        const wanted = expectedFrames(jsonLines("run", "--sim", scenario.name));
        if (scenario !== scenarios[0]) await page.goto(`file://${pathOf(scenario)}`);
        const { forward, back } = await page.evaluate(walk, wanted.length);
        assert.deepEqual(back, forward);
        forward.forEach((frame, at) => {
          assert.ok(frame.text.includes(wanted[at].text), `${scenario.name} step ${at}: ${frame.text}`);
          assert.deepEqual([frame.flying, frame.phases, frame.summary], [wanted[at].flying, wanted[at].phases, at === wanted.length - 1]);
          frame.variables.forEach((shown, rank) => assertVariables(shown, wanted[at].variables[rank]));
        });
      }
    });
  });
}

test("keys, play, links, struck entries and causal shading work", () =>
  withPage(`${build}/site/runs/ricart-agrawala/crossing.html#step=4`, async (page) => {
    assert.match(await page.textContent(".step"), /P0 wants in/);
    await page.keyboard.press("ArrowRight");
    await page.waitForURL(/#step=5$/);
    assert.equal(await page.textContent(".changed"), "awaiting P0 P1");
    await page.selectOption("[aria-label=Speed]", "16");
    await page.click("#play");
    await page.waitForSelector(".summary");
    assert.match(await page.textContent(".summary"), /order P0 P2.*exclusion held/);
    assert.equal(await page.textContent(".card s"), "P2");
    assert.equal(await page.locator(".arrow.received").count(), 8);
    await page.click(".dot[data-step='9']"); // P1 gets the first REQUEST
    const ranks = (kind) => page.$$eval(`.shade.${kind}`, (bands) => bands.map((band) => band.dataset.rank).join(""));
    assert.deepEqual([await ranks("past"), await ranks("future")], ["01", "012"]);
  }));

test("the network shows HOLDER arrows, the token, a quorum and a lost message", async () => {
  await withPage(`${build}/site/runs/raymond/three-hops.html#step=999`, async (page) => {
    assert.equal(await page.locator(".pointer").count(), (await page.locator(".process").count()) - 1);
    assert.equal(await page.locator(".star").count(), 1);
  });
  await withPage(`${build}/site/runs/maekawa/plane.html`, async (page) => {
    await page.click(".process[data-rank='2']");
    assert.equal(await page.locator(".halo").count(), 3);
  });
  await withPage(`${build}/site/runs/token-ring/lost-token.html#step=999`, async (page) => assert.equal(await page.locator(".arrow.lost").count(), 1));
});

test("a program with several locks gets its page", async () => {
  lmx("show", `${import.meta.dirname}/../stored/ships.jsonl`, "-o", "ships.html");
  await withPage(`${scratch}/ships.html#step=9999`, async (page) => {
    assert.equal(await page.locator(".span.inside").count() > 0, true);
    await page.selectOption("[aria-label=Lock]", { label: "mechanics" });
    assert.match(await page.textContent(".card"), /queue/);
    assert.match(await page.textContent(".summary"), /\[docks\].*\[mechanics\]/s);
  });
});

test("50,000 events at 40 processes keep the page small, and a larger run says how to take a part", async () => {
  lmx("run", "--sim", "-a", "ricart-agrawala", "-n", "40", "--entries", "8", "-o", "large.html");
  await withPage(`${scratch}/large.html`, async (page) => {
    await page.keyboard.press("End");
    await page.keyboard.press("ArrowLeft");
    assert.match(await page.textContent(".counter"), /step 25599 of 25600/);
    assert.ok((await page.locator("*").count()) < 8000);
  });
  const huge = ["run", "--sim", "-a", "lamport", "-n", "40", "--entries", "22", "--format", "html"];
  assert.throws(() => execFileSync(`${build}/lmx`, huge, { stdio: "pipe", timeout: 120000 }), /select a part with --first/);
  assert.match(lmx(...huge, "--first", "500"), /<\/html>/);
});

test("a user's text stays text in the page and in the SVG", async () => {
  lmx("run", "--sim", hostileScenario(), "-o", "hostile.html");
  lmx("run", "--sim", "hostile.scn", "-o", "hostile.svg");
  await withPage(`${scratch}/hostile.html#step=2`, async (page) => {
    assert.deepEqual([await page.textContent("h1"), await page.textContent(".narration"), await page.textContent(".who b")], [HOSTILE, `» ${HOSTILE}`, HOSTILE_NAME]);
  });
  await withPage(`${scratch}/hostile.svg`, async (page) => {
    assert.deepEqual([await page.textContent(".title"), await page.textContent(".name")], [HOSTILE, HOSTILE_NAME]);
    assert.equal(await page.locator("parsererror").count(), 0);
    assert.equal(await page.locator("path.inside").count(), 1);
  });
});

test("a recorded program shows who is inside, and its verdict", async () => {
  lmx("record", "-n", "2", "-o", "recorded", "--enter", "entering", "--leave", "leaving", `${build}/tests/plain/calls`, "between", "barrier");
  lmx("show", "recorded", "-o", "recorded.html");
  await withPage(`${scratch}/recorded.html#step=1`, async (page) => {
    assert.match(await page.textContent(".step"), /entering.*P0 ENTERS/);
    assert.equal(await page.locator(".who .inside").count(), 1);
    await page.keyboard.press("End");
    assert.match(await page.textContent(".side"), /exclusion held/);
  });
});

test("the source stands beside each step", async () => {
  lmx("explore", "-n", "2", "--runs", "1", "-o", "explored", "--enter", "entering", "--leave", "leaving", `${build}/examples/plain/correct`);
  lmx("show", "explored", "--only", "sections", "-o", "explored.html");
  await withPage(`${scratch}/explored.html`, async (page) => {
    await page.click("#next");
    assert.match(await page.textContent(".source b"), /^ricart_agrawala\.c:\d+$/);
    assert.match(await page.locator(".source .here").first().textContent(), /printf\(.*entering/);
  });
});

test("a trace's page stops only at the chosen kinds of step and ranks", async () => {
  lmx("record", "-n", "3", "-o", "chosen", `${build}/examples/hotel`);
  lmx("show", "chosen", "--only", "sections", "--ranks", "1", "--lock", "hotel", "-o", "chosen.html");
  await withPage(`${scratch}/chosen.html`, async (page) => {
    for (const words of [/P1 wants in with group/, /P1 ENTERS with group/, /P1 LEAVES/]) {
      await page.click("#next");
      assert.match(await page.textContent(".step"), words);
    }
    await page.selectOption("[aria-label=Show]", "notes");
    await page.fill("[aria-label=Ranks]", "P2");
    await page.click("#next");
    assert.match(await page.textContent(".step"), /^P2: .*checks in/);
  });
});

test("a trace's page has the figures of lmx show, and draws waits and holds to scale", async () => {
  const trace = new URL("../stored/deadlock", import.meta.url).pathname;
  const table = lmx("show", trace, "--report").trim().split("\n").map((line) => line.split(/ {2,}/));
  lmx("show", trace, "-o", "costs.html");
  await withPage(`${scratch}/costs.html`, async (page) => {
    await page.click(".costs summary");
    await page.waitForSelector(".axis .wait");
    assert.deepEqual(await page.$$eval(".costs tr", (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))), table);
    const widths = await page.$$eval(".axis rect", (bars) => bars.map((bar) => [bar.getAttribute("class"), bar.getBBox().width]));
    assert.deepEqual(widths.filter(([, width]) => width > 1000).map(([kind]) => kind), ["wait", "hold"]);
  });
});
