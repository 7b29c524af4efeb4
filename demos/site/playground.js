// The playground: every action adds a line to a scenario, which the C simulator plays again.
import { Address } from "../viewer/address.js";
import { byId, fill, html, menu, pageData } from "../viewer/dom.js";
import { readRun } from "../viewer/run.js";
import { Viewer } from "../viewer/viewer.js";
import { ChoiceBar } from "./choices.js";
import { Editor } from "./editor.js";
import { loadEngine } from "./engine.js";
import { Setup } from "./setup.js";

class Playground {
  /** The run in view, and whether it was played to its end. */
  played = { text: "", finished: false };
  /** Whether the address has yet to hear of that run. */
  isNew = false;
  /** @type {import("./engine.js").Choice[]} */
  choices = [];
  problem = html("span", { id: "problem", role: "alert" });
  toCome = html("span", { id: "to-come", class: "soft" });
  choiceBar = new ChoiceBar((line) => this.act([line]));
  tool = menu("A click", [["act", "acts or delivers"], ["break", "crashes or loses"]], () => this.offer());
  times = html("input", { "aria-label": "Request times", placeholder: "P0@0 P2@3", size: 10,
    keydown: (event) => /** @type {KeyboardEvent} */ (event).key === "Enter" && this.finish() });
  address = new Address(() => this.followAddress());
  editor = new Editor(() => ({ ...this.played, step: this.viewer.place().step }), (saved) => this.open(saved), (words) => this.complain(words));

  /** @param {import("./engine.js").Engine} engine @param {import("./gallery.js").Listed[]} catalogue */
  constructor(engine, catalogue) {
    this.engine = engine;
    this.examples = new Map(catalogue.flatMap(({ scenarios }) => scenarios.map(({ name, text }) => [name, text])));
    this.blank = `title Playground\nalgorithm ${catalogue[0].name}\nprocesses 3\n`;
    const { objects, most } = engine.play(this.blank, false);
    this.setup = new Setup(catalogue, most, () => this.play({ text: this.setup.scenario(), finished: false }));
    this.example = menu("Example", [["", "or open an example…"], ...[...this.examples.keys()].map((name) => [name, name])], () => this.openExample());
    fill(byId("tools"), [
      html("div", { class: "bar" }, html("a", { href: "index.html" }, "libmutex"), ...this.setup.controls, this.example,
        html("label", {}, "A click ", this.tool), html("label", {}, "Times ", this.times),
        html("button", { id: "finish", click: () => this.finish() }, "Run to the end"),
        html("button", { id: "restart", click: () => this.restart() }, "Restart"), ...this.editor.buttons, this.toCome, this.problem),
      this.editor.panel]);
    this.viewer = new Viewer(byId("viewer"), readRun(objects));
    this.viewer.telling.after(this.choiceBar.element);
    this.viewer.hooks = { moved: () => this.moved(), process: (rank) => this.clickProcess(rank), message: ({ send }) => this.clickMessage(send.id) };
    this.followAddress();
  }

  /** @param {string} words */
  complain(words) {
    this.problem.textContent = words;
  }

  /** A scenario that is refused changes nothing, and gives its error. @param {import("./editor.js").Saved} saved @param {boolean} isNew */
  open({ text, finished, step = Infinity }, isNew = true) {
    let run;
    try {
      run = readRun(this.engine.play(text, finished).objects);
    } catch (error) {
      return error instanceof Error ? error.message : String(error);
    }
    this.isNew = isNew && (text !== this.played.text || finished !== this.played.finished);
    this.played = { text, finished };
    this.example.value = [...this.examples].find(([, own]) => finished && own.trim() === text.trim())?.[0] ?? "";
    this.setup.follow(run);
    this.complain("");
    this.viewer.load(run, run.start + step);
    return undefined;
  }

  /** For text that the user has not typed, and whose line numbers would mean nothing. @param {import("./editor.js").Saved} saved @param {boolean} isNew */
  play(saved, isNew = true) {
    const error = this.open(saved, isNew);
    if (error) this.complain(error.replace(/^scenario:(\d+:)? /, ""));
    return !error;
  }

  openExample() {
    const text = this.examples.get(this.example.value);
    this.play({ text: text ?? this.setup.scenario(), finished: Boolean(text), step: 0 });
  }

  followAddress() {
    const place = this.address.read();
    const name = new URLSearchParams(location.search).get("example");
    const [own, example] = [place.get("run"), this.examples.get(name ?? "")];
    if (this.play({ text: own ?? example ?? this.blank, finished: own ? place.has("finished") : Boolean(example) }, false)) this.viewer.goTo(place);
    else if (!this.played.text) {
      const words = this.problem.textContent;
      this.play({ text: this.blank, finished: false }, false);
      this.complain(`The run in this address cannot be played: ${words}`);
    }
    if (name && !example && !own) this.complain(`There is no example “${name}”.`);
  }

  moved() {
    const [name, { text, finished }] = [this.example.value, this.played];
    const url = location.pathname + (name && `?example=${name}`) + Address.hashOf({ ...this.viewer.place(), finished: !name && finished && 1, run: !name && text });
    this.viewer.counter.href = url;
    this.address.write(url, this.isNew);
    this.isNew = false;
    this.editor.follow();
    this.offer();
  }

  /** The scenario up to the step in view, with all that was timed to come later. */
  sofar() {
    return this.engine.rewind(this.played.text, this.viewer.at);
  }

  /** @param {string[]} lines @param {boolean} finished */
  act(lines, finished = false) {
    const played = this.play({ text: this.sofar() + lines.map((line) => `${line}\n`).join(""), finished });
    this.viewer.telling.querySelector(".verdict")?.scrollIntoView({ block: "nearest" });
    return played;
  }

  /** Keeps only the set-up, which the simulator ends with an empty line. */
  restart() {
    this.play({ text: `${this.engine.rewind(this.played.text, 0).split("\n\n")[0]}\n`, finished: false });
  }

  /** @param {import("./engine.js").Choice} choice */
  lineOf({ id, line }) {
    return id && this.tool.value === "break" ? line.replace("deliver", "drop") : line;
  }

  offer() {
    const text = this.sofar();
    const later = [...text.matchAll(/^(at \d+ )maybe (.*)$/gm)].map(([, tick, line]) => tick + line);
    this.choices = this.engine.play(text, false).choices;
    this.toCome.textContent = later.length ? `Still to come: ${later.slice(0, 4).join("; ")}${later.length > 4 ? `; and ${later.length - 4} more` : ""}` : "";
    const crashes = this.tool.value === "break" ? this.viewer.run.names.map((name) => `crash ${name}`) : [];
    const past = this.viewer.at < this.viewer.run.steps.length;
    this.choiceBar.show(past ? "Branch here:" : "Click a process or a message, or:", [...this.choices.map((choice) => this.lineOf(choice)), ...crashes]);
  }

  /** @param {number} rank */
  clickProcess(rank) {
    const name = this.viewer.run.names[rank];
    const line = this.tool.value === "break" ? `crash ${name}` : this.choices.find((choice) => !choice.id && choice.rank === rank)?.line;
    if (line) this.act([line]);
    else this.complain(`${name} can do nothing by itself just now.`);
  }

  /** @param {number | undefined} id */
  clickMessage(id) {
    const choice = this.choices.find((other) => other.id === id);
    if (choice) this.act([this.lineOf(choice)]);
  }

  /** With no new times, the run goes on as it stands, whichever step is in view. */
  finish() {
    const wishes = this.times.value.replace(/\s*@\s*/g, "@").split(/[\s,;]+/).filter(Boolean).map((word) => /^(.+)@(\d+)$/.exec(word));
    const input = ["mutex", "semaphore", "rwlock", "room", "pool"].includes(this.viewer.run.locks[0].family) ? "request" : "start";
    if (wishes.includes(null)) this.complain("Write each time as a process, @ and a tick, as in P0@0 P2@3.");
    else if (!wishes.length && this.played.finished) this.viewer.move(Infinity);
    else if (!wishes.length) this.play({ text: this.played.text, finished: true });
    else if (this.act(wishes.map((wish) => `at ${wish?.[2]} ${input} ${wish?.[1]}`), true)) this.times.value = "";
    this.viewer.telling.querySelector(".verdict")?.scrollIntoView({ block: "nearest" });
  }
}

export async function startPlayground() {
  const { catalogue, wasm } = pageData();
  if (wasm) return new Playground(await loadEngine(wasm), catalogue);
  return fill(byId("tools"), [html("main", {}, html("h1", {}, "This site was built without the playground"),
    html("p", {}, "It needs a WebAssembly compiler. On Debian, install clang, lld, wasi-libc and libclang-rt-dev-wasm32, and run make site again."))]);
}
