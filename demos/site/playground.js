// The playground: every action adds a line to a scenario, which the C simulator plays again.
import { Address } from "../viewer/address.js";
import { byId, fill, html, menu, pageData } from "../viewer/dom.js";
import { readRun } from "../viewer/run.js";
import { Viewer } from "../viewer/viewer.js";
import { Asking } from "./asking.js";
import { ChoiceBar } from "./choices.js";
import { Editor } from "./editor.js";
import { loadEngine } from "./engine.js";
import { inheritanceWords, outlookWords, overtakingWords } from "./remarks.js";
import { Setup } from "./setup.js";
import { timedLines } from "./times.js";

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} message the simulator's */
function withoutPlace(message) {
  return message.replace(/^scenario:(\d+:)? /, "");
}

class Playground {
  /** The run in view, and whether it was played to its end. */
  played = { text: "", finished: false };
  /** Whether the address has yet to hear of that run. */
  isNew = false;
  problem = html("span", { id: "problem", role: "alert" });
  toCome = html("span", { id: "to-come", class: "soft" });
  notice = html("span", { id: "notice", class: "soft", role: "status" });
  warning = html("div", { id: "overtaking", role: "status" });
  asking = new Asking(() => this.offer());
  choiceBar = new ChoiceBar((line) => this.act([line]));
  tool = menu("A click", [["act", "acts or delivers"], ["break", "crashes or loses"]], () => this.offer());
  times = html("input", { "aria-label": "Request times", size: 10,
    keydown: (event) => /** @type {KeyboardEvent} */ (event).key === "Enter" && this.finish() });
  address = new Address(() => this.followAddress());
  editor = new Editor(() => ({ ...this.played, step: this.viewer.place().step }), (saved) => this.open(saved), (words) => this.complain(words));

  /** @param {import("./engine.js").Engine} engine @param {import("./gallery.js").Listed[]} catalogue */
  constructor(engine, catalogue) {
    this.engine = engine;
    this.examples = new Map(catalogue.flatMap(({ scenarios }) => scenarios.map(({ name, text }) => [name, text])));
    this.blank = `title Playground\nalgorithm ${catalogue[0].name}\nprocesses 3\n`;
    /** What the simulator says of the run in view, and of the step in view. */
    this.answer = engine.play(this.blank, false);
    this.offers = engine.rewind(this.blank, 0);
    this.setup = new Setup(catalogue, this.answer.most, () => this.changeSetup());
    this.example = menu("Example", [["", "or open an example…"], ["blank", "a blank set-up"], ...[...this.examples.keys()].map((name) => [name, name])], () => this.openExample());
    fill(byId("tools"), [
      html("div", { class: "bar" }, html("a", { href: "index.html" }, "libmutex"), ...this.setup.controls, this.example,
        html("label", {}, "A click ", this.tool), html("label", {}, "Times ", this.times),
        html("button", { id: "finish", click: () => this.finish() }, "Run to the end"),
        html("button", { id: "restart", click: () => this.restart() }, "Restart"), ...this.editor.buttons, this.toCome, this.notice, this.problem),
      this.editor.panel]);
    this.viewer = new Viewer(byId("viewer"), readRun(this.answer.objects));
    this.viewer.telling.after(this.warning, this.asking.element, this.choiceBar.element);
    this.viewer.hooks = { moved: () => this.moved(), process: (rank) => this.clickProcess(rank), message: ({ send }) => this.clickMessage(send.id) };
    this.followAddress();
  }

  /** @param {string} words */
  complain(words) {
    this.problem.textContent = words;
  }

  /** A scenario that is refused changes nothing, and gives its error. @param {import("./editor.js").Saved} saved @param {boolean} isNew */
  open({ text, finished, step = Infinity }, isNew = true) {
    try {
      this.answer = this.engine.play(text, finished);
    } catch (error) {
      return messageOf(error);
    }
    const run = readRun(this.answer.objects);
    const [first, last] = [run.names[0], run.names.at(-1)];
    this.isNew = isNew && (text !== this.played.text || finished !== this.played.finished);
    this.played = { text, finished };
    this.example.value = [...this.examples].find(([, own]) => finished && own.trim() === text.trim())?.[0] ?? "";
    this.setup.follow(run, this.answer.ownLayout);
    this.asking.show(this.answer.ways);
    this.times.placeholder = this.answer.input === "send" ? `${first}@0 ${last}` : `${first}@0 ${last}@3`;
    this.notice.textContent = "";
    this.complain("");
    this.viewer.load(run, run.start + step);
    return undefined;
  }

  /** For text that the user has not typed, and whose line numbers would mean nothing. @param {import("./editor.js").Saved} saved @param {boolean} isNew */
  play(saved, isNew = true) {
    const error = this.open(saved, isNew);
    if (error) this.complain(withoutPlace(error));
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

  /** @param {string[]} lines @param {boolean} finished */
  act(lines, finished = false) {
    const played = this.play({ text: this.offers.text + lines.map((line) => `${line}\n`).join(""), finished });
    if (this.answer.overtakings.some(({ step }) => step === this.viewer.at)) this.warning.scrollIntoView({ block: "nearest" });
    this.viewer.telling.querySelector(".verdict")?.scrollIntoView({ block: "nearest" });
    return played;
  }

  /** Keeps only the set-up, which the simulator ends with an empty line. */
  restart() {
    this.play({ text: `${this.offers.text.split("\n\n")[0]}\n`, finished: false });
  }

  /** Starts the run that the menus name, with as much of the present set-up as fits it. */
  changeSetup() {
    try {
      const heir = this.engine.inherit(this.played.text, this.setup.scenario(), this.setup.wantsOwnLayout());
      if (!this.play({ text: heir.text, finished: false })) return false;
      this.notice.textContent = inheritanceWords(heir);
      return true;
    } catch (error) {
      this.complain(withoutPlace(messageOf(error)));
      return false;
    }
  }

  /** @param {import("./engine.js").Choice} choice */
  lineOf({ id, line, rank }) {
    if (line === null) return this.asking.request(this.viewer.run.names[rank]);
    return id && this.tool.value === "break" ? line.replace("deliver", "drop") : line;
  }

  offer() {
    const { run, at } = this.viewer;
    this.offers = this.engine.rewind(this.played.text, at);
    const { choices, crashed } = this.offers;
    const breaks = this.tool.value === "break";
    this.toCome.textContent = outlookWords(this.offers);
    this.warning.textContent = overtakingWords(run, this.answer.overtakings, at);
    const further = breaks ? run.names.filter((_, rank) => !crashed[rank]).map((name) => `crash ${name}`)
      : choices.filter(({ line }) => line === null).flatMap(({ rank }) => this.asking.otherRequests(run.names[rank]));
    this.choiceBar.show(at < run.steps.length ? "Branch here:" : "Click a process or a message, or:",
      [...choices.map((choice) => ({ line: this.lineOf(choice), overtakes: choice.overtakes && !breaks })), ...further.map((line) => ({ line }))]);
  }

  /** @param {number} rank */
  clickProcess(rank) {
    const name = this.viewer.run.names[rank];
    const choice = this.offers.choices.find((other) => !other.id && other.rank === rank);
    if (this.tool.value === "break") this.act([`crash ${name}`]);
    else if (choice) this.act([this.lineOf(choice)]);
    else this.complain(`${name} can do nothing by itself just now.`);
  }

  /** @param {number | undefined} id */
  clickMessage(id) {
    const choice = this.offers.choices.find((other) => other.id === id);
    if (choice) this.act([this.lineOf(choice)]);
    else this.complain("That message has already arrived, or this step is about to lose it.");
  }

  /** With no new times, the run goes on as it stands, whichever step is in view. */
  finish() {
    const lines = timedLines(this.times.value, this.offers.tick, this.answer.input, this.asking.chosen);
    if (!lines) this.complain(`Write each time as a process, @ and the ticks from now, as in ${this.times.placeholder}.`);
    else if (!lines.length && this.played.finished) this.viewer.move(Infinity);
    else if (!lines.length) this.play({ text: this.played.text, finished: true });
    else if (this.act(lines, true)) this.times.value = "";
    this.viewer.telling.querySelector(".verdict")?.scrollIntoView({ block: "nearest" });
  }
}

export async function startPlayground() {
  const { catalogue, wasm } = pageData();
  if (wasm) return new Playground(await loadEngine(wasm), catalogue);
  return fill(byId("tools"), [html("main", {}, html("h1", {}, "This site was built without the playground"),
    html("p", {}, "It needs a WebAssembly compiler. On Debian, install clang, lld, wasi-libc and libclang-rt-dev-wasm32, and run make site again."))]);
}
