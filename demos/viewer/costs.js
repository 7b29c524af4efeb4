// What each lock of a trace has cost, and its waits and holds along a time axis.
import { fill, html, menu, svg } from "./dom.js";
import { lockName } from "./run.js";

/** @typedef {{row: number, lock: number, rank: number, holds: boolean, from: number, to: number}} CostSpan */
/** The table starts with its heading, and `rows` has the id of each further line.
 * @typedef {{table: string[][], rows: number[], spans: CostSpan[], caveat?: string}} Costs */

const AXIS = { lane: 22, left: 44, right: 36, top: 20, tick: 110 };
const ZOOMS = ["1", "4", "16", "64"];

/** @param {number} seconds @param {number} scale decides the unit */
function tellTime(seconds, scale = seconds) {
  const [unit, size] = scale >= 1 ? ["s", 1] : scale >= 1e-3 ? ["ms", 1e-3] : ["us", 1e-6];
  return `${Number((seconds / size).toPrecision(6))} ${unit}`;
}

/** Round times, at least `least` apart. @param {number} from @param {number} to @param {number} least */
function roundTimes(from, to, least) {
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(from / gap);
  return Array.from({ length: Math.floor(to / gap) - first + 1 }, (_, index) => (first + index) * gap);
}

/** @param {import("./run.js").Run} run @param {CostSpan[]} spans @param {number} width */
function timeAxis(run, spans, width) {
  if (!spans.length) return html("p", { class: "soft" }, "Nobody asked for this lock.");
  const from = spans.reduce((least, span) => Math.min(least, span.from), Infinity);
  const to = spans.reduce((most, span) => Math.max(most, span.to), from + 1e-6);
  const scale = (width - AXIS.left - AXIS.right) / (to - from);
  const x = (/** @type {number} */ time) => AXIS.left + (time - from) * scale;
  const y = (/** @type {number} */ rank) => AXIS.top + (rank + 0.5) * AXIS.lane;
  const height = AXIS.top + run.names.length * AXIS.lane;
  const names = new Map(run.locks.map((lock) => [lock.id, lockName(lock)]));
  const bar = (/** @type {CostSpan} */ span) => {
    const thickness = span.holds ? 14 : 6;
    return svg("rect", { class: span.holds ? "hold" : "wait", x: x(span.from), y: y(span.rank) - thickness / 2, width: Math.max(1, x(span.to) - x(span.from)), height: thickness },
      svg("title", {}, `${run.names[span.rank]} ${span.holds ? "holds" : "waits for"} ${names.get(span.lock)}: ${tellTime(span.to - span.from)}`));
  };
  return svg("svg", { width, height, role: "img", "aria-label": "Waits and holds along a time axis" },
    ...roundTimes(from, to, AXIS.tick / scale).flatMap((time) => [
      svg("path", { d: `M${x(time)} ${AXIS.top - 4}V${height}` }), svg("text", { x: x(time), y: 12, "text-anchor": "middle" }, tellTime(time, to))]),
    ...run.names.map((name, rank) => svg("text", { x: 0, y: y(rank) + 4 }, name)),
    fill(svg("g"), [...spans].sort((a, b) => Number(a.holds) - Number(b.holds)).map(bar)));
}

/** @param {import("./run.js").Run} run @param {Costs} costs */
export function costsPanel(run, { table: [heading, ...lines], rows, spans, caveat }) {
  const drawing = html("div", { class: "axis" });
  const lock = menu("Lock to draw", lines.map(([name], index) => [String(rows[index]), name]), draw);
  const zoom = menu("Zoom", ZOOMS.map((factor) => [factor, `zoom ${factor}×`]), draw);
  const most = lines[0][heading.indexOf("total wait")];
  const panel = html("details", { class: "costs", toggle: draw },
    html("summary", {}, "Waits and holds: ", ...(most === "0" ? ["nobody waited"] : [html("b", {}, lines[0][0]), ` has the most waiting, ${most}`])),
    html("div", { class: "figures" }, html("table", {},
      html("tr", {}, ...heading.map((cell) => html("th", { scope: "col" }, cell))),
      ...lines.map((line) => html("tr", {}, ...line.map((cell) => html("td", {}, cell)))))),
    caveat && html("p", { class: "soft" }, caveat),
    rows.length > lines.length && html("p", { class: "soft" }, `lmx show --report has the other ${rows.length - lines.length} locks.`),
    html("div", { class: "bar" }, lock, zoom, html("span", { class: "soft" }, "thin bar: waits · thick bar: holds")), drawing);

  function draw() {
    const width = Math.max(200, drawing.clientWidth) * Number(zoom.value);
    fill(drawing, [panel.open && timeAxis(run, spans.filter(({ row }) => row === Number(lock.value)), width)]);
  }

  addEventListener("resize", draw);
  return panel;
}
