// The space-time diagram. Only the columns in view are drawn, so a long run costs no more than a short one.
import { arrowParts, between, refill, svg } from "./dom.js";
import { tickOf } from "./frame.js";
import { causalCone, lockName } from "./run.js";

/**
 * @typedef {object} DiagramView
 * @property {import("./run.js").Run} run @property {number} at @property {number} selected 0 for none
 * @property {number} row @property {number} column their sizes in pixels
 * @property {number} left @property {number} right the pixels in view
 * @property {boolean[]} shown by step, from 0 @property {Set<number>} [locks] the only ones to draw
 * @property {number} tracks how many bars a lane has room for, each with its lock's name; 0 if there is only one lock
 * @property {import("./spans.js").Span[][]} marked sections that are at fault together
 * @property {boolean} clocks @property {(step: number) => void} select
 */
/** @typedef {import("./dom.js").Point} DiagramPoint */

/** So much is drawn beyond each edge of the view. */
export const OVERSCAN = 100;
const MOST_ARROWS = 900;
const MOST_LABELS = 70;
export const TRACK_HEIGHT = 26;

/** @param {DiagramView} view @param {number} step */
export function stepX(view, step) {
  const { steps } = view.run;
  const column = step > steps.length ? (steps.at(-1)?.head.column ?? 0) + 0.7 : (steps[step - 1]?.head.column ?? 0);
  return (column + 0.5) * view.column;
}

/** @param {DiagramView} view @param {number} rank */
function laneY(view, rank) {
  return rank * view.row + 0.56 * (view.row - Math.max(0, view.tracks - 0.6) * TRACK_HEIGHT);
}

/** @param {DiagramView} view */
function drawShades(view) {
  if (!view.selected) return [];
  const { past, future } = causalCone(view.run, view.selected);
  /** @param {string} kind @param {number} rank @param {number} from @param {number} to */
  const band = (kind, rank, from, to) =>
    svg("rect", { class: `shade ${kind}`, "data-rank": rank, x: from, width: to - from, y: laneY(view, rank) - 11, height: 22, rx: 11 });
  return view.run.names.flatMap((_, rank) => [
    past[rank] > 0 && band("past", rank, 0, stepX(view, past[rank]) + 10),
    future[rank] < Infinity && band("future", rank, stepX(view, future[rank]) - 10, stepX(view, Infinity)),
  ]);
}

/** @param {DiagramView} view @param {import("./spans.js").Span} span */
function spanY(view, span) {
  return laneY(view, span.rank) + (span.kind ? 9 + 5 * span.track : span.track * TRACK_HEIGHT);
}

/** A lock's name stands under its bar, unless the name before it on that track is in the way.
 * @param {DiagramView} view @param {DiagramPoint[]} taken gets the places of those names */
function drawSpans(view, taken) {
  const { run } = view;
  /** @type {Map<number, number>} */
  const writtenTo = new Map();
  return run.spans.flatMap((span) => {
    const from = stepX(view, span.from);
    const to = span.to <= view.at ? stepX(view, span.to) : stepX(view, view.at) + view.column / 3;
    if (view.locks?.has(span.lock) === false || span.from > view.at || to < view.left || from > view.right) return [];
    const y = spanY(view, span);
    const name = span.kind?.name ?? lockName(run.locks.find((lock) => lock.id === span.lock) ?? run.locks[0]);
    const x = Math.max(from, view.left + OVERSCAN + 2, writtenTo.get(y) ?? 0);
    const isNamed = view.tracks > 0 && !span.kind && span.phase !== "crashed" && x < to && (span.phase === "inside" || to - x > 7 * name.length || span.to > view.at);
    if (isNamed) writtenTo.set(y, x + 7 * name.length + 6);
    for (let letter = 2; isNamed && letter < name.length + 2; letter += 4) taken.push({ x: x + 7 * letter, y: y + 14 });
    return [
      svg("path", { class: `span ${span.phase}`, d: `M${from} ${y}H${to}`, style: span.kind && `stroke: ${span.kind.colour}` }, svg("title", {}, `${span.phase}: ${name}`)),
      isNamed && svg("text", { class: `lock-name ${span.phase}`, x, y: y + 18 }, name),
    ];
  });
}

/** Each is outlined to its end, and the time that they share is tinted. @param {DiagramView} view */
function drawMarks(view) {
  return view.marked.filter((spans) => spans.length && view.locks?.has(spans[0].lock) !== false).flatMap((spans) => {
    const boxes = spans.map((span) => ({ rank: span.rank, left: stepX(view, span.from), right: stepX(view, span.to), y: spanY(view, span) }));
    const [left, right] = [Math.max(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.right))];
    const [top, bottom] = [Math.min(...boxes.map(({ y }) => y)), Math.max(...boxes.map(({ y }) => y))];
    return [
      left <= right && svg("rect", { class: "overlap", x: left - 4, width: right - left + 8, y: top, height: bottom - top }),
      ...boxes.map((box) => svg("rect", { class: "at-fault", "data-rank": box.rank, x: box.left - 11, width: box.right - box.left + 22, y: box.y - 9, height: 18, rx: 9 })),
    ];
  });
}

/**
 * Somewhere along the arrow that is off the lanes and clear of other labels, if there is such a place.
 * @param {DiagramView} view @param {DiagramPoint} from @param {DiagramPoint} to @param {DiagramPoint[]} taken
 */
function labelPlace(view, from, to, taken) {
  const offLane = (/** @type {DiagramPoint} */ point) => {
    const below = (point.y - laneY(view, -1)) % view.row;
    return below > 11 && below < view.row - 24;
  };
  return [0.5, 0.38, 0.62, 0.26, 0.74, 0.15, 0.85]
    .map((share) => between(from, to, share))
    .find((point) => offLane(point) && taken.every((other) => Math.abs(other.x - point.x) > 32 || Math.abs(other.y - point.y) > 13));
}

/** @param {DiagramView} view @param {DiagramPoint[]} taken by other labels */
function drawMessages(view, taken) {
  const shown = view.run.messages
    .filter(({ send, sent, ended }) => sent <= view.at && send.column * view.column < view.right && stepX(view, ended) > view.left)
    .filter(({ sent, ended }) => view.shown[(ended < Infinity ? ended : sent) - 1])
    .slice(-MOST_ARROWS);
  /** @type {SVGElement[]} */
  const labels = [];
  const arrows = shown.reverse().map((message) => {
    const { kind, send, ended } = message;
    const state = ended > view.at ? "flying" : message.lost ? "lost" : "received";
    const from = { x: (send.column + 0.5) * view.column, y: laneY(view, message.from) };
    const aim = { x: stepX(view, ended), y: laneY(view, message.to) };
    const to = state === "lost" ? between(from, aim, 0.8) : aim;
    const [line, head] = arrowParts(from, to, 5, kind.dashes);
    const place = labels.length < MOST_LABELS && labelPlace(view, from, to, taken);
    const style = `color: ${kind.colour}`;
    if (place) {
      taken.push(place);
      labels.push(svg("text", { class: "label", style, x: place.x, y: place.y + 4 }, kind.short));
    }
    const cross = state === "lost" && svg("path", { d: `M${to.x - 6} ${to.y - 6}l12 12m0 -12l-12 12` });
    return svg("g", { class: `arrow ${state}`, style }, line, cross || head, svg("title", {}, send.words));
  });
  return [...arrows.reverse(), ...labels];
}

/** @param {DiagramView} view */
function drawSteps(view) {
  const [lock] = view.run.locks;
  const ahead = lock?.family === "time" ? view.run.names.map((_, rank) => lock.values?.[rank] ?? 0) : undefined;
  return view.run.steps.flatMap(({ head, rest }, index) => {
    const [number, x] = [index + 1, stepX(view, index + 1)];
    const decision = rest.find((event) => event.event === "decide");
    if (ahead && decision) ahead[head.rank ?? 0] = Number(decision.value);
    if (!view.shown[index] || x < view.left || x > view.right || head.rank === undefined || ["drop", "duplicate"].includes(head.event)) return [];
    const [y, done] = [laneY(view, head.rank), number <= view.at];
    const look = !done ? "ahead" : number === view.at ? "current" : "";
    const clock = head.vector ? `[${head.vector}]` : ahead ? ahead[head.rank] + tickOf(view.run, head) : head.clock;
    return [
      svg("circle", { class: `dot ${look} ${number === view.selected ? "selected" : ""}`, "data-step": number, cx: x, cy: y,
        r: number === view.at || number === view.selected ? 6 : 4, click: () => view.select(number) }, done && svg("title", {}, head.words)),
      done && view.clocks && head.event !== "crash" && svg("text", { class: "clock", x: x + 4, y: y - 11 }, clock),
      done && head.event === "crash" && svg("text", { class: "sign crash", x, y: y + 8 }, "✕"),
      done && decision && svg("text", { class: "sign", x: x + 13, y: y + 17 }, "◆"),
    ];
  });
}

/** @param {DiagramView} view @param {number} height */
function drawPartitions(view, height) {
  return view.run.partitions.filter(({ from }) => from <= view.at).flatMap(({ from, to, words }) => {
    const [left, right] = [from, Math.min(to, view.at)].map((step) => stepX(view, step) + view.column / 2);
    return [svg("rect", { class: "split", x: left, width: right - left + 2, height }), svg("text", { class: "clock", x: left + 4, y: height - 3 }, `split: ${words}`)];
  });
}

/** @param {SVGSVGElement} picture @param {DiagramView} view */
export function sizeDiagram(picture, view) {
  const [width, height] = [stepX(view, Infinity) + 8, view.run.names.length * view.row];
  for (const [name, size] of Object.entries({ width, height })) {
    if (picture.getAttribute(name) !== String(size)) picture.setAttribute(name, String(size)); // either would lay out every label again
  }
  return { width, height };
}

/** @param {SVGSVGElement} picture @param {DiagramView} view */
export function drawDiagram(picture, view) {
  const { width, height } = sizeDiagram(picture, view);
  /** @type {DiagramPoint[]} */
  const taken = [];
  refill(picture, [
    svg("rect", { class: "now", x: stepX(view, view.at) - view.column / 2, width: view.column, height }),
    ...drawPartitions(view, height),
    ...drawShades(view),
    ...drawMarks(view),
    ...view.run.names.map((_, rank) => svg("path", { class: "lane", d: `M${view.left} ${laneY(view, rank)}H${Math.min(width, view.right)}` })),
    ...drawSpans(view, taken),
    ...drawMessages(view, taken),
    ...drawSteps(view),
  ]);
}
