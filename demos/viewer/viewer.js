// Puts the panels together, and moves them through a run.
import { boardsOf } from "./boards.js";
import { drawDiagram, OVERSCAN, sizeDiagram, stepX, TRACK_HEIGHT } from "./diagram.js";
import { fill, html, menu, refill, svg } from "./dom.js";
import { emptyFrame, frameAt, lockFrame, partsOf } from "./frame.js";
import { drawNetwork } from "./network.js";
import { card, legend, sourceOf, story, variableList } from "./panels.js";
import { isPart, lockName } from "./run.js";
import { Selector } from "./selection.js";
import { outcomeLine, sectionsAtFault, summaryOf, verdictLines } from "./verdict.js";
import { waitsAt } from "./waits.js";

const STEP_MILLISECONDS = 1400;
const SPEEDS = ["0.5", "1", "2", "4", "16"];

export class Viewer {
  at = 0;
  selected = 0;
  clocks = true;
  row = 60;
  timer = 0;
  frame = emptyFrame();
  /** @type {number | undefined} */
  chosen = undefined;
  /** @type {boolean[]} */
  shown = [];
  tracks = 0;
  /** @type {ReturnType<typeof sectionsAtFault>} */
  faults = [];
  /** Otherwise the verdict is kept for the end, like that of a story. */
  verdictIsPinned = false;
  /** The playground hooks in here. */
  hooks = {
    moved: () => {},
    /** @type {(rank: number) => void} */ process: () => {},
    /** @type {(message: import("./run.js").Message) => void} */ message: () => {},
  };

  header = html("header", { class: "bar" });
  back = html("button", { id: "back", click: () => this.move(this.beside(-1)) }, "← Back");
  next = html("button", { id: "next", click: () => this.move(this.beside(1)) }, "Next →");
  play = html("button", { id: "play", click: () => this.toggle() }, "Play");
  speed = menu("Speed", SPEEDS.map((speed) => [speed, `${speed}×`]), () => {});
  slider = html("input", { type: "range", "aria-label": "Step", input: () => this.move(Number(this.slider.value)) });
  counter = html("a", { class: "counter", title: "A link to this step" });
  causes = html("div", { class: "bar causes" });
  telling = html("div", { class: "telling", "aria-live": "polite" });
  cards = html("div", { class: "cards" });
  diagram = svg("svg", { class: "diagram", role: "img", "aria-label": "Space-time diagram" });
  rows = html("div", { class: "rows", scroll: () => this.paintDiagram() }, this.cards, this.diagram);
  lockMenu = html("select", { "aria-label": "Lock", change: () => this.select() });
  selector = new Selector(() => this.select());
  network = svg("svg", { class: "network", role: "img", "aria-label": "Network" });
  token = html("div", { class: "token" });
  summary = html("div", { class: "summary" });
  source = html("div", { class: "source" });
  boards = html("div", { class: "boards" });
  side = html("div", { class: "side" }, this.lockMenu, this.network, this.boards, this.token, this.summary);
  legend = html("footer", { class: "bar legend" });

  /** @param {HTMLElement} root @param {import("./run.js").Run} run */
  constructor(root, run) {
    this.run = run;
    this.speed.value = "1";
    const controls = html("div", { class: "bar controls" }, this.back, this.next, this.play, this.speed, this.slider, this.counter);
    fill(root, [this.header, controls, this.telling, this.causes, html("div", { class: "stage" }, this.rows, this.source, this.side), this.legend]);
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("resize", () => {
      this.fitRows();
      this.paint(0);
      this.reveal();
    });
  }

  /** @param {import("./run.js").Run} run @param {number} at */
  load(run, at) {
    Object.assign(this, { run, selected: 0, chosen: undefined, frame: emptyFrame(), faults: sectionsAtFault(run) });
    const lock = this.lockMenu.value;
    const where = run.mode === "sim" ? `simulated process${run.names.length > 1 ? "es" : ""}` : `MPI rank${run.names.length > 1 ? "s" : ""}`;
    const subject = run.locks.some(({ recorded }) => recorded) ? "a recorded program" : run.locks.length === 1 ? run.locks[0].algorithm : `${run.locks.length} locks`;
    const bars = run.spans.filter(({ kind }) => !kind);
    this.tracks = run.locks.length > 1 ? bars.reduce((most, { track }) => Math.max(most, track + 1), 0) : 0;
    fill(this.header, [html("h1", {}, run.title), html("span", { class: "soft" }, `${subject}, ${run.names.length} ${where}`),
      run.mode === "trace" && this.selector.only, run.mode === "trace" && this.selector.ranks]);
    fill(this.lockMenu, [html("option", { value: "" }, "The lock of each step"),
      ...run.locks.map((each) => html("option", { value: each.id }, lockName(each)))]).hidden = run.locks.length < 2;
    Object.assign(this.slider, { min: run.start, max: run.steps.length });
    this.lockMenu.value = lock;
    this.shown = this.selector.shown(run, this.chosenLocks());
    this.at = Math.min(this.at, run.steps.length);
    // The rows get what room these leave.
    refill(this.legend, legend(run, run.locks[0], { marks: false, waits: false }));
    this.source.hidden = !run.sources.size;
    this.fitRows();
    this.move(at);
  }

  chosenLock() {
    return this.run.locks.find(({ id }) => String(id) === this.lockMenu.value);
  }

  /** With its resources. */
  chosenLocks() {
    const chosen = this.chosenLock();
    return chosen && new Set(this.run.locks.filter((lock) => isPart(lock, chosen)).map(({ id }) => id));
  }

  /** Goes to a step, and drops any choices that hide it. @param {number} step */
  show(step) {
    if (this.shown[step - 1] === false) this.showAll();
    this.move(step);
  }

  showAll() {
    this.selector.choose({});
    this.lockMenu.value = "";
    this.select();
  }

  select() {
    this.shown = this.selector.shown(this.run, this.chosenLocks());
    this.move(this.at < this.run.steps.length && this.shown[this.at - 1] === false ? this.beside(-1) : this.at);
  }

  /** All that a link needs, beside the run. */
  place() {
    const { start } = this.run;
    return { step: this.at - start, lock: this.lockMenu.value, causes: this.selected > 0 && this.selected - start,
      only: this.selector.only.value, ranks: this.selector.ranks.value };
  }

  /** @param {URLSearchParams} place */
  goTo(place) {
    const { start, steps } = this.run;
    const [step, causes] = ["step", "causes"].map((name) => start + Number.parseInt(place.get(name) ?? "", 10));
    this.selector.choose({ only: place.get("only") ?? "", ranks: place.get("ranks") ?? "" });
    this.lockMenu.value = this.run.locks.some(({ id }) => String(id) === place.get("lock")) ? String(place.get("lock")) : "";
    this.selected = steps[causes - 1]?.head.rank === undefined ? 0 : causes;
    this.shown = this.selector.shown(this.run, this.chosenLocks());
    this.move(Number.isNaN(step) ? start : step);
  }

  /** Shades the causal past and future of a step, or with 0 of none. @param {number} step */
  shade(step) {
    this.selected = step;
    this.paint(0);
    this.paintDiagram();
    this.hooks.moved();
  }

  /** The next step that is shown, in this direction; or else that end of the run. @param {number} direction */
  beside(direction) {
    let at = this.at + direction;
    while (this.shown[at - 1] === false) at += direction;
    return at;
  }

  /** Tall enough for the variables in the middle and at the end, so that lanes seldom jump. */
  fitRows() {
    const { run, rows } = this;
    const share = rows.clientWidth < 500 ? 0.5 : run.names.length > 7 ? 0.44 : 0.32;
    const hasVariables = run.steps.some(({ head }) => head.state);
    rows.style.setProperty("--cards", `${Math.round(hasVariables ? Math.min(rows.clientWidth * share, 460) : Math.min(rows.clientWidth / 3, 190))}px`);
    rows.style.setProperty("--row", "auto");
    let tallest = 0;
    for (const way of [0.25, 0.5, 0.75, 1]) {
      this.frame = frameAt(run, this.frame, Math.round(way * run.steps.length));
      this.paintCards();
      tallest = Math.max(tallest, ...[...this.cards.children].map((element) => element.scrollHeight + 2));
    }
    this.frame = frameAt(run, this.frame, this.at);
    this.setRow(Math.max(44 + Math.max(0, this.tracks - 0.6) * TRACK_HEIGHT, tallest, Math.min(130, (rows.clientHeight - 18) / run.names.length)));
  }

  /** @param {number} height */
  setRow(height) {
    this.row = Math.floor(height);
    this.rows.style.setProperty("--row", `${this.row}px`);
  }

  /** @param {number} wanted @param {boolean} playing */
  move(wanted, playing = false) {
    const at = Math.max(this.run.start, Math.min(this.run.steps.length, wanted));
    const moves = at === this.at + 1 && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.at = at;
    this.frame = frameAt(this.run, this.frame, at);
    clearTimeout(this.timer);
    const pause = STEP_MILLISECONDS / Number(this.speed.value);
    this.timer = playing && at < this.run.steps.length ? setTimeout(() => this.move(this.beside(1), true), pause) : 0;
    this.hooks.moved(); // it may change how much room the pictures have
    this.paint(moves ? pause / 2 : 0);
    this.reveal();
  }

  toggle() {
    if (this.timer) this.move(this.at);
    else this.move(this.at === this.run.steps.length ? 0 : this.beside(1), true);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const typing = event.target instanceof Element && event.target.matches(/Left|Right/.test(event.key) ? "input, textarea" : "input, select, textarea");
    const target = { ArrowRight: this.beside(1), ArrowLeft: this.beside(-1), Home: 0, End: Infinity }[event.key];
    if (typing || event.altKey || event.ctrlKey || event.metaKey) return;
    if (target !== undefined) this.move(target);
    else if (event.key === " " && event.target === document.body) this.toggle();
    else return;
    event.preventDefault();
  }

  /** Scrolls the current step into view. */
  reveal() {
    const { rows } = this;
    const [x, room] = [stepX(this.diagramView(), this.at), rows.clientWidth - this.cards.offsetWidth];
    const y = (this.run.steps[this.at - 1]?.head.rank ?? NaN) * this.row;
    sizeDiagram(this.diagram, this.diagramView()); // or else there is nothing to scroll yet
    if (x < rows.scrollLeft + 30 || x > rows.scrollLeft + room - 30) rows.scrollLeft = x - room * 0.6;
    if (this.at > this.run.start && (y < rows.scrollTop || y + this.row > rows.scrollTop + rows.clientHeight)) rows.scrollTop = y - rows.clientHeight / 2;
    this.paintDiagram();
  }

  lock() {
    return this.chosenLock() ?? this.run.locks.find(({ id }) => id === this.frame.lock) ?? this.run.locks.at(0);
  }

  marked() {
    return this.faults.filter(({ step }) => this.verdictIsPinned || step <= this.at).map(({ spans }) => spans);
  }

  /** @returns {import("./diagram.js").DiagramView} */
  diagramView() {
    const { run, at, selected, row, clocks, rows, shown, tracks } = this;
    const room = rows.clientWidth - this.cards.offsetWidth;
    const column = Math.max(36, 14 * (run.steps[0]?.head.vector?.length ?? 0) + 16, Math.min(90, (room - 12) / ((run.steps.at(-1)?.head.column ?? 0) + 1.2)));
    const select = (/** @type {number} */ step) => this.shade(step === this.selected ? 0 : step);
    return { run, at, selected, row, clocks, shown, column, select, tracks, locks: this.chosenLocks(), marked: this.marked(),
      left: rows.scrollLeft - OVERSCAN, right: rows.scrollLeft + room + OVERSCAN };
  }

  paintDiagram() {
    drawDiagram(this.diagram, this.diagramView());
  }

  paintCards() {
    const { run, frame } = this;
    const [parts, at] = [partsOf(run, frame, this.lock()), frame.at > run.start ? frame.at : 0];
    refill(this.cards, run.names.map((name, rank) => card(name, parts[rank], at, rank === run.steps[at - 1]?.head.rank)));
  }

  /** The step in words, if it is among those chosen, and at the end what came of the run. */
  told() {
    const { run, at, shown } = this;
    if (run.steps.length > run.start && !shown.includes(true, run.start)) {
      return [html("div", { class: "nothing" }, "No step fits these choices. ", html("button", { click: () => this.showAll() }, "Show every step"))];
    }
    const step = at > run.start && !shown[at - 1] ? [at < run.steps.length && html("div", { class: "narration" }, "The choices above leave this step out.")] : story(run, this.frame);
    if (at < run.steps.length || !run.summary) return step;
    return [...step, outcomeLine(run, run.summary), ...(this.verdictIsPinned ? [] : verdictLines(run, run.summary))];
  }

  /** @param {number} motion */
  paint(motion) {
    const { run, at, frame } = this;
    const lock = this.lock();
    const [parts, { token }] = [partsOf(run, frame, lock), lockFrame(run, frame, lock?.id)];
    const waits = waitsAt(run, at, lock, parts);
    this.slider.value = String(at);
    // A button that is really disabled would lose the keyboard's focus.
    this.back.ariaDisabled = String(at === run.start);
    this.next.ariaDisabled = String(at === run.steps.length);
    this.play.textContent = this.timer ? "Pause" : "Play";
    fill(this.counter, [`step ${at - run.start} of ${run.steps.length - run.start}`]);
    this.summary.hidden = at < run.steps.length || !run.summary;
    fill(this.telling, this.told());
    refill(this.legend, legend(run, lock, { marks: this.marked().length > 0, waits: waits.some(({ on }) => on !== undefined) }));
    refill(this.boards, boardsOf(run, frame, lock, Boolean(this.chosenLock())));
    const shaded = run.steps[this.selected - 1]?.head;
    fill(this.causes, shaded ? [html("span", {}, "Shaded: what came before and after ", html("b", {}, shaded.words), ` (step ${Math.max(0, this.selected - run.start)}).`),
      html("button", { click: () => this.shade(0) }, "Clear")] : []).hidden = !shaded;
    fill(this.token, [html("b", {}, "★ The token"), variableList(token, at)]).hidden = !token.size;
    fill(this.source, sourceOf(run, at));
    if (run.summary && !this.summary.hidden) fill(this.summary, summaryOf(run, run.summary));
    this.paintCards();
    const overflow = Math.max(...[...this.cards.children].map((element) => element.scrollHeight - element.clientHeight));
    if (overflow > 0) this.setRow(this.row + overflow + 4);
    if (!lock) return;
    this.lockMenu.options[0].text = `The lock of each step: ${lockName(lock)}`;
    const onProcess = (/** @type {number} */ rank) => {
      this.chosen = rank === this.chosen ? undefined : rank;
      this.paint(0);
      this.hooks.process(rank);
    };
    const { head } = run.steps[at - 1] ?? {};
    const chosen = this.chosen ?? (head?.event === "request" ? head.rank : undefined);
    drawNetwork(this.network, { run, at, lock, parts, waits, motion, chosen, onProcess, onMessage: this.hooks.message });
  }
}
