// Puts the panels together, and moves them through a run.
import { drawDiagram, stepX } from "./diagram.js";
import { byId, fill, html, menu, pageData, svg } from "./dom.js";
import { emptyFrame, frameAt, lockFrame } from "./frame.js";
import { drawNetwork } from "./network.js";
import { card, legend, story, summaryOf, variableList } from "./panels.js";
import { lockName, readRun } from "./run.js";
import { Selector } from "./selection.js";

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
  telling = html("div", { class: "telling", "aria-live": "polite" });
  cards = html("div", { class: "cards" });
  diagram = svg("svg", { class: "diagram", role: "img", "aria-label": "Space-time diagram" });
  rows = html("div", { class: "rows", scroll: () => this.paintDiagram() }, this.cards, this.diagram);
  lockMenu = html("select", { "aria-label": "Lock", change: () => this.select() });
  selector = new Selector(() => this.select());
  network = svg("svg", { class: "network", role: "img", "aria-label": "Network" });
  token = html("div", { class: "token" });
  summary = html("div", { class: "summary" });
  side = html("div", { class: "side" }, this.lockMenu, this.network, this.token, this.summary);
  legend = html("footer", { class: "bar legend" });

  /** @param {HTMLElement} root @param {import("./run.js").Run} run */
  constructor(root, run) {
    this.run = run;
    this.speed.value = "1";
    const controls = html("div", { class: "bar controls" }, this.back, this.next, this.play, this.speed, this.slider, this.counter);
    fill(root, [this.header, controls, this.telling, html("div", { class: "stage" }, this.rows, this.side), this.legend]);
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("resize", () => this.load(this.run, this.at));
  }

  /** @param {import("./run.js").Run} run @param {number} at */
  load(run, at) {
    Object.assign(this, { run, selected: 0, chosen: undefined, frame: emptyFrame() });
    const lock = this.lockMenu.value;
    const where = run.mode === "sim" ? "simulated processes" : "MPI ranks";
    const subject = run.locks.length === 1 ? run.locks[0].algorithm : `${run.locks.length} locks`;
    fill(this.header, [html("h1", {}, run.title), html("span", { class: "soft" }, `${subject}, ${run.names.length} ${where}`),
      run.mode === "trace" && this.selector.only, run.mode === "trace" && this.selector.ranks]);
    fill(this.lockMenu, [html("option", { value: "" }, "The lock of each step"),
      ...run.locks.map((each) => html("option", { value: each.id }, lockName(run, each)))]).hidden = run.locks.length < 2;
    Object.assign(this.slider, { min: run.start, max: run.steps.length });
    fill(this.legend, legend(run, run.locks[0]));
    this.lockMenu.value = lock;
    this.shown = this.selector.shown(run, this.lockMenu.value ? Number(lock) : undefined);
    this.fitRows();
    this.move(at);
  }

  select() {
    this.shown = this.selector.shown(this.run, this.lockMenu.value ? Number(this.lockMenu.value) : undefined);
    this.move(this.at);
  }

  /** The next step that is shown, in this direction; or else that end of the run. @param {number} direction */
  beside(direction) {
    let at = this.at + direction;
    while (this.shown[at - 1] === false) at += direction;
    return at;
  }

  /** Tall enough for the variables in the middle and at the end, so that lanes never jump. */
  fitRows() {
    const { run, rows } = this;
    rows.style.setProperty("--cards", `${Math.round(Math.min(rows.clientWidth * (run.names.length > 7 ? 0.44 : 0.32), 460))}px`);
    rows.style.setProperty("--row", "auto");
    let tallest = 0;
    for (const share of [0.25, 0.5, 0.75, 1]) {
      this.frame = frameAt(run, this.frame, Math.round(share * run.steps.length));
      this.paintCards();
      tallest = Math.max(tallest, ...[...this.cards.children].map((element) => element.scrollHeight + 2));
    }
    this.row = Math.floor(Math.min(130, Math.max(40, Math.min(tallest, 110), (rows.clientHeight - 18) / run.names.length)));
    rows.style.setProperty("--row", `${this.row}px`);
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
    this.paint(moves ? pause / 2 : 0);
    this.reveal();
    this.hooks.moved();
  }

  toggle() {
    if (this.timer) this.move(this.at);
    else this.move(this.at === this.run.steps.length ? 0 : this.beside(1), true);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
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
    if (x < rows.scrollLeft + 30 || x > rows.scrollLeft + room - 30) rows.scrollLeft = x - room * 0.6;
    if (this.at > this.run.start && (y < rows.scrollTop || y + this.row > rows.scrollTop + rows.clientHeight)) rows.scrollTop = y - rows.clientHeight / 2;
    this.paintDiagram();
  }

  lock() {
    const id = this.lockMenu.value === "" ? this.frame.lock : Number(this.lockMenu.value);
    return this.run.locks.find((lock) => lock.id === id) ?? this.run.locks.at(0);
  }

  /** @returns {import("./diagram.js").DiagramView} */
  diagramView() {
    const { run, at, selected, row, clocks, rows, shown } = this;
    const room = rows.clientWidth - this.cards.offsetWidth;
    const column = Math.max(36, 14 * (run.steps[0]?.head.vector?.length ?? 0) + 16, Math.min(90, (room - 12) / ((run.steps.at(-1)?.head.column ?? 0) + 1.2)));
    const select = (/** @type {number} */ step) => {
      this.selected = step === selected ? 0 : step;
      this.paintDiagram();
    };
    return { run, at, selected, row, clocks, shown, column, select, left: rows.scrollLeft - 100, right: rows.scrollLeft + room + 100 };
  }

  paintDiagram() {
    drawDiagram(this.diagram, this.diagramView());
  }

  paintCards() {
    const { run, frame } = this;
    const [lock, at] = [this.lock(), frame.at > run.start ? frame.at : 0];
    const { parts } = lockFrame(run, frame, lock?.id);
    fill(this.cards, run.names.map((name, rank) => card(name, parts[rank], lock, at, rank === run.steps[at - 1]?.head.rank)));
  }

  /** @param {number} motion */
  paint(motion) {
    const { run, at, frame } = this;
    const lock = this.lock();
    const { parts, token } = lockFrame(run, frame, lock?.id);
    this.slider.value = String(at);
    this.back.disabled = at === run.start;
    this.next.disabled = at === run.steps.length;
    this.play.textContent = this.timer ? "Pause" : "Play";
    fill(this.counter, [`step ${at - run.start} of ${run.steps.length - run.start}`]).href = `#step=${at - run.start}`;
    fill(this.telling, story(run, frame));
    fill(this.token, [html("b", {}, "★ The token"), variableList(token, at)]).hidden = !token.size;
    this.summary.hidden = at < run.steps.length || !run.summary;
    if (run.summary && !this.summary.hidden) fill(this.summary, summaryOf(run, run.summary));
    this.paintCards();
    if (!lock) return;
    this.lockMenu.options[0].text = `The lock of each step: ${lockName(run, lock)}`;
    const onProcess = (/** @type {number} */ rank) => {
      this.chosen = rank === this.chosen ? undefined : rank;
      this.paint(0);
      this.hooks.process(rank);
    };
    const { head } = run.steps[at - 1] ?? {};
    const chosen = this.chosen ?? (head?.event === "request" ? head.rank : undefined);
    drawNetwork(this.network, { run, at, lock, parts, motion, chosen, onProcess, onMessage: this.hooks.message });
  }
}

/** The page of one run, whose address names the step. */
export function startPage() {
  const { clocks, records, ...chosen } = pageData();
  const run = readRun(records);
  const viewer = new Viewer(byId("viewer"), run);
  const linked = () => run.start + Number(/step=(\d+)/.exec(location.hash)?.[1] ?? 0);
  let pending = 0;
  document.title = run.title;
  viewer.clocks = clocks;
  viewer.selector.choose(chosen);
  viewer.load(run, linked());
  viewer.lockMenu.value = String(run.locks.find((lock) => lockName(run, lock).toLowerCase() === chosen.lock?.toLowerCase())?.id ?? "");
  viewer.select();
  // Browsers limit how often the address may change.
  viewer.hooks.moved = () => {
    clearTimeout(pending);
    pending = setTimeout(() => history.replaceState(null, "", `#step=${viewer.at - run.start}`), 200);
  };
  addEventListener("hashchange", () => viewer.move(linked()));
}
