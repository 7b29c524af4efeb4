// The page of one run, whose address names the step.
import { Address } from "./address.js";
import { costsPanel } from "./costs.js";
import { byId, html, pageData } from "./dom.js";
import { lockName, readRun } from "./run.js";
import { failuresOf, verdictLines } from "./verdict.js";
import { Viewer } from "./viewer.js";

/** On the site, the build adds the run's name, and the examples of its algorithm. */
function siteLinks() {
  const data = document.getElementById("related")?.textContent;
  if (!data) return undefined;
  /** @type {{name: string, listed: {name: string, scenarios: {name: string, title: string, text: string}[]}}} */
  const { name, listed } = JSON.parse(data);
  const titles = new Map(listed.scenarios.map((example) => [example.name, example.title]));
  const link = (/** @type {string} */ other) => html("a", { href: `../${other}.html` }, titles.get(other) ?? other);
  const advised = /^# see also: (.*)$/m.exec(listed.scenarios.find((example) => example.name === name)?.text ?? "")?.[1].split(" ") ?? [];
  const others = [...titles.keys()].filter((other) => other !== name && !advised.includes(other));
  return html("nav", { class: "bar" }, html("a", { href: "../../index.html" }, "All examples"),
    html("a", { href: `../../playground.html?example=${name}` }, "Play with it"), ...advised.map((other) => html("span", {}, "See also: ", link(other))),
    others.length > 0 && html("details", {}, html("summary", {}, `More of ${listed.name}`), html("div", { class: "bar" }, ...others.map(link))));
}

/** @param {Viewer} viewer @param {import("./run.js").Summary} summary */
function pinnedVerdict(viewer, summary) {
  /** @param {number} step @param {string} words */
  const link = (step, words) => html("a", { href: Address.hashOf({ step: step - viewer.run.start }), click: (event) => {
    event.preventDefault();
    viewer.show(step);
  } }, words);
  return html("section", { class: "opening", "aria-label": "Verdict" }, ...verdictLines(viewer.run, summary, link));
}

/** A program's page, and that of any run with a failure that was not expected, opens on its verdict. */
export function startPage() {
  const { clocks, objects, only, ranks, lock: named } = pageData();
  const run = readRun(objects);
  const viewer = new Viewer(byId("viewer"), run);
  const lock = run.locks.find((each) => lockName(each).toLowerCase() === named?.toLowerCase())?.id;
  const address = new Address(() => viewer.goTo(address.read()));
  document.title = run.title;
  viewer.header.after(siteLinks() ?? "");
  if (objects[0].costs) {
    const panel = costsPanel(run, objects[0].costs);
    panel.addEventListener("toggle", () => dispatchEvent(new Event("resize"))); // the rows have other room now
    viewer.header.after(panel);
  }
  viewer.verdictIsPinned = Boolean(run.summary && (run.mode === "trace" || !run.summary.ok));
  if (run.summary && viewer.verdictIsPinned) viewer.header.after(pinnedVerdict(viewer, run.summary));
  const fault = viewer.verdictIsPinned && !only && !ranks && !named ? failuresOf(run).find(({ step }) => step < Infinity) : undefined;
  viewer.clocks = clocks;
  viewer.load(run, run.start);
  viewer.hooks.moved = () => address.write(viewer.counter.href = Address.hashOf(viewer.place()));
  viewer.goTo(new URLSearchParams([...address.read(), ...new URLSearchParams(Address.hashOf({ only, ranks, lock, step: fault && fault.step - run.start }).slice(1))]));
}
