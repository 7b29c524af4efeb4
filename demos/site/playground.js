// The playground: every action adds a line to a scenario, which the C simulator plays again.
import { byId, fill, html, menu, pageData } from "../viewer/dom.js";
import { readRun } from "../viewer/run.js";
import { Viewer } from "../viewer/viewer.js";
import { loadEngine } from "./engine.js";

const MOST_CHOICES_SHOWN = 40;

class Playground {
  played = "";
  /** Whether the run in view was played to its end. */
  finished = false;
  /** @type {import("./engine.js").Choice[]} */
  choices = [];
  problem = html("span", { id: "problem", role: "alert" });
  choiceBar = html("div", { class: "bar choices" });
  script = html("textarea", { "aria-label": "Scenario", rows: 9, spellcheck: "false" });
  size = html("input", { type: "number", min: 1, max: 40, value: 3, "aria-label": "Processes", change: () => this.startAfresh() });
  tool = menu("A click", [["act", "acts or delivers"], ["break", "crashes or loses"]], () => this.offer());
  times = html("input", { "aria-label": "Request times", placeholder: "P0@0 P2@3", size: 14 });

  /** @param {import("./engine.js").Engine} engine @param {import("./gallery.js").Listed[]} catalogue */
  constructor(engine, catalogue) {
    this.engine = engine;
    this.examples = catalogue.flatMap(({ scenarios }) => scenarios);
    this.algorithm = menu("Algorithm", catalogue.map(({ name }) => [name, name]), () => this.startAfresh());
    this.example = menu("Example", [["", "or open an example…"], ...this.examples.map(({ name }) => /** @type {[string, string]} */ ([name, name]))], () => this.openExample());
    this.viewer = new Viewer(byId("viewer"), readRun(engine.play(this.blank(), false).records));
    this.viewer.hooks = { moved: () => this.offer(), process: (rank) => this.clickProcess(rank), message: ({ send }) => this.clickMessage(send.id) };
    const editor = html("div", { class: "bar", hidden: "" }, this.script, html("button", { click: () => this.play(this.script.value, true) }, "Run this text"));
    fill(byId("tools"), [
      html("div", { class: "bar" }, html("a", { href: "index.html" }, "libmutex"), this.algorithm, html("label", {}, "N ", this.size), this.example,
        html("label", {}, "A click ", this.tool), html("label", {}, "Times ", this.times),
        html("button", { id: "finish", click: () => this.finish() }, "Run to the end"),
        html("button", { id: "edit", click: () => editor.toggleAttribute("hidden") }, "Text"),
        html("button", { id: "download", click: () => this.download() }, "Download .scn"), this.problem),
      editor, this.choiceBar]);
    this.example.value = new URLSearchParams(location.search).get("example") ?? "";
    this.openExample();
  }

  blank() {
    return `title Playground\nalgorithm ${this.algorithm.value}\nprocesses ${this.size.value}\n`;
  }

  startAfresh() {
    this.example.value = "";
    this.play(this.blank(), false);
  }

  openExample() {
    const example = this.examples.find(({ name }) => name === this.example.value);
    if (!example) return this.startAfresh();
    this.algorithm.value = example.name.split("/")[0];
    this.size.value = String(example.processes);
    this.play(example.text, true, 0);
  }

  /** A scenario that is refused changes nothing. @param {string} text @param {boolean} toTheEnd @param {number} at */
  play(text, toTheEnd, at = Infinity) {
    try {
      const run = readRun(this.engine.play(text, toTheEnd).records);
      this.finished = toTheEnd;
      this.played = this.script.value = text;
      this.problem.textContent = "";
      this.viewer.load(run, at);
    } catch (error) {
      this.problem.textContent = error instanceof Error ? error.message.replace(/^scenario:(\d+):/, "line $1:") : String(error);
    }
  }

  /** The scenario up to the step in view, and then these lines. @param {string[]} lines */
  branch(...lines) {
    return this.engine.rewind(this.played, this.viewer.at) + lines.map((line) => `${line}\n`).join("");
  }

  /** @param {import("./engine.js").Choice} choice */
  lineOf({ id, line }) {
    return id && this.tool.value === "break" ? line.replace("deliver", "drop") : line;
  }

  offer() {
    this.choices = this.engine.play(this.branch(), false).choices;
    const buttons = this.choices.slice(0, MOST_CHOICES_SHOWN).map((choice) =>
      html("button", { click: () => this.play(this.branch(this.lineOf(choice)), false) }, this.lineOf(choice)));
    const past = this.viewer.at < this.viewer.run.steps.length;
    fill(this.choiceBar, [html("span", { class: "soft" }, past ? "Branch here:" : "Click a process or a message, or:"), ...buttons]);
  }

  /** @param {number} rank */
  clickProcess(rank) {
    const name = this.viewer.run.names[rank];
    const own = this.choices.find((choice) => !choice.id && choice.rank === rank);
    if (this.tool.value === "break" || own) this.play(this.branch(this.tool.value === "break" || !own ? `crash ${name}` : own.line), false);
    else this.problem.textContent = `${name} can do nothing by itself just now.`;
  }

  /** @param {number | undefined} id */
  clickMessage(id) {
    const choice = this.choices.find((other) => other.id === id);
    if (choice) this.play(this.branch(this.lineOf(choice)), false);
  }

  finish() {
    const wishes = this.times.value.replace(/\s*@\s*/g, "@").split(/[\s,;]+/).filter(Boolean).map((word) => /^(.+)@(\d+)$/.exec(word));
    const input = ["mutex", "semaphore", "rwlock", "room", "pool"].includes(this.viewer.run.locks[0].family) ? "request" : "start";
    if (wishes.includes(null)) this.problem.textContent = "Write each time as a process, @ and a tick, as in P0@0 P2@3.";
    else if (this.finished && !wishes.length) this.play(this.played, true);
    else this.play(this.branch(...wishes.map((wish) => `at ${wish?.[2]} ${input} ${wish?.[1]}`)), true);
    if (!this.problem.textContent) this.times.value = "";
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.played], { type: "text/plain" }));
    html("a", { href, download: "playground.scn" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  }
}

export async function startPlayground() {
  const { catalogue, wasm } = pageData();
  if (wasm) return new Playground(await loadEngine(wasm), catalogue);
  return fill(byId("tools"), [html("main", {}, html("h1", {}, "This site was built without the playground"),
    html("p", {}, "It needs a WebAssembly compiler. On Debian, install clang, lld, wasi-libc and libclang-rt-dev-wasm32, and run make site again."))]);
}
