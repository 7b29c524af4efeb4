import assert from "node:assert/strict";
import { test } from "node:test";
import { JSDOM } from "jsdom";
import { HOSTILE, HOSTILE_NAME, hostileScenario, lmx, jsonLines } from "./helpers.js";

const SCENARIOS = [...jsonLines("list").map(({ scenarios }) => scenarios[0].name), "token-ring/duplicate", "raymond/partition", hostileScenario()];
const count = (events, ...kinds) => events.filter(({ event }) => kinds.includes(event)).length;

test("Mermaid parses every export, with an arrow for each message and the text intact", async () => {
  globalThis.window = new JSDOM("").window;
  globalThis.document = window.document;
  const { default: mermaid } = await import("mermaid");
  const plain = (text) => text.replace(/ﬂ°°(\d+)¶ß/g, (_, code) => String.fromCharCode(code));
  for (const name of SCENARIOS) {
    const text = lmx("run", "--sim", name, "--format", "mermaid");
    await mermaid.parse(text);
    const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
    const arrows = db.getMessages().filter(({ type }) => [db.LINETYPE.SOLID, db.LINETYPE.DOTTED_CROSS].includes(type));
    assert.equal(arrows.length, count(jsonLines("run", "--sim", name), "receive", "drop"), name);
    if (name === "hostile.scn") assert.deepEqual([plain(db.getMessages()[0].message), plain(db.getActor("p0").description)], [HOSTILE, HOSTILE_NAME]);
  }
  await assert.rejects(mermaid.parse("sequenceDiagram\n a->>b: one; two"));
});

test("Chrome's trace engine reads every export, with a flow for each message", async () => {
  globalThis.DOMRect ??= class {};
  const { TraceModel } = await import("@paulirish/trace_engine");
  for (const name of SCENARIOS) {
    const { traceEvents } = JSON.parse(lmx("run", "--sim", name, "--format", "perfetto"));
    const model = TraceModel.Model.createWithAllHandlers();
    await model.parse(traceEvents);
    const { Flows, Meta } = model.parsedTrace().data;
    const events = jsonLines("run", "--sim", name);
    assert.equal(Flows.flows.length, count(events, "receive"), name);
    assert.equal(Meta.processNames.get(1).args.name, events[0].processes[0]);
    assert.ok(Flows.flows.every(([send, receive]) => send.ts < receive.ts));
  }
});

test("ShiViz's own expression reads every export, whose clocks rise by one and respect messages", () => {
  for (const name of SCENARIOS) {
    const [expression, blank, ...lines] = lmx("run", "--sim", name, "--format", "shiviz").split("\n");
    const steps = [...lines.join("\n").matchAll(new RegExp(expression, "g"))].map(({ groups }) => groups);
    const counts = {};
    assert.deepEqual([blank, steps.length], ["", (lines.length - 1) / 2]);
    for (const { host, clock, event } of steps) {
      const vector = JSON.parse(clock);
      assert.equal(vector[host], (counts[host] = (counts[host] ?? 0) + 1));
      assert.ok(Object.entries(vector).every(([other, seen]) => seen <= counts[other]));
      assert.ok(vector[/^\S+ gets .*? from (\S+?):? /.exec(`${event} `)?.[1] ?? host] > 0, event);
    }
  }
});
