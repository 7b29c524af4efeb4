// The wait-for graph, in the network picture.
import { between, svg } from "./dom.js";
import { standstillOf } from "./verdict.js";

/** @typedef {import("./run.js").Wait & {onCycle: boolean}} WaitArrow */

const MOST_LABELLED = 12;

/** @param {import("./run.js").Wait[]} waits @param {number | undefined} start */
function reachedFrom(waits, start) {
  const reached = new Set([start]);
  for (const rank of reached) waits.forEach((wait) => wait.rank === rank && reached.add(wait.on));
  return reached;
}

/**
 * Those that are left at the end of a run that is stuck. Deadlock detection shows them at every step, but a cycle there
 * may be a phantom, so it counts only once it is announced.
 * @param {import("./run.js").Run} run @param {number} at @param {import("./run.js").Lock | undefined} lock @param {import("./frame.js").Part[]} parts
 * @returns {WaitArrow[]}
 */
export function waitsAt(run, at, lock, parts) {
  const { waits = [], cycle = [] } = (at === run.steps.length && standstillOf(run)) || {};
  const round = cycle.map((rank, place) => ({ rank, on: cycle[(place + 1) % cycle.length] }));
  const same = (/** @type {import("./run.js").Wait} */ a) => (/** @type {import("./run.js").Wait} */ b) => a.rank === b.rank && a.on === b.on;
  if (waits.length || lock?.family !== "deadlock") return [...waits, ...round.filter((wait) => !waits.some(same(wait)))].map((wait) => ({ ...wait, onCycle: round.some(same(wait)) }));
  const live = parts.flatMap(({ variables, phase }, rank) => (phase === "crashed" ? [] : [variables.get("waits_for")?.value ?? []].flat().map((on) => ({ rank, on: Number(on) }))));
  const announced = parts.flatMap(({ decision }, rank) => (decision ? [{ rank, reached: reachedFrom(live, rank) }] : []));
  return live.map((wait) => ({ ...wait, onCycle: announced.some(({ rank, reached }) => reached.has(wait.rank) && reachedFrom(live, wait.on).has(rank)) }));
}

/** Each bends outwards, to keep off the algorithm's own links. Two that go both ways each keep to their right.
 * @param {WaitArrow[]} waits @param {import("./places.js").Places} places @param {(rank: number) => number} clearance */
export function drawWaits(waits, places, clearance) {
  const centre = [...places.values()].reduce((mean, place, index) => between(mean, place, 1 / (index + 1)), { x: 0, y: 0 });
  const drawn = waits.flatMap(({ rank, on = rank, for: what, inferred, onCycle }) => {
    const [from, to] = [places.get(rank), places.get(on)];
    if (!from || !to || from === to) return [];
    /** @param {import("./dom.js").Point} a @param {import("./dom.js").Point} b @param {number} distance */
    const towards = (a, b, distance) => between(a, b, distance / Math.hypot(b.x - a.x, b.y - a.y));
    const isCentreRight = (to.x - from.x) * (centre.y - from.y) - (to.y - from.y) * (centre.x - from.x) > 1;
    const curve = waits.some((back) => back.rank === on && back.on === rank) ? 0.25 : isCentreRight ? -0.16 : 0.16;
    const bend = { x: (from.x + to.x) / 2 - (to.y - from.y) * curve, y: (from.y + to.y) / 2 + (to.x - from.x) * curve };
    const [start, tip, neck] = [towards(from, bend, clearance(rank) + 2), towards(to, bend, clearance(on) + 2), towards(to, bend, clearance(on) + 14)];
    const [dx, dy] = [(tip.y - neck.y) / 2, (neck.x - tip.x) / 2];
    const middle = between(between(start, bend, 0.4), between(bend, neck, 0.4), 0.4);
    const look = onCycle ? "cycle" : "awaits";
    return [{ middle, arrow: svg("g", { class: `arrow ${look}`, "data-from": rank, "data-to": on },
      svg("path", { d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${neck.x} ${neck.y}`, "stroke-dasharray": inferred ? "7 4" : "none" }),
      svg("polygon", { points: `${tip.x},${tip.y} ${neck.x + dx},${neck.y + dy} ${neck.x - dx},${neck.y - dy}` })),
    label: what && waits.length <= MOST_LABELLED && svg("text", { class: "tag awaited", x: middle.x, y: middle.y }, what) }];
  });
  return { arrows: drawn.map(({ arrow }) => arrow), labels: drawn.map(({ label }) => label), taken: drawn.filter(({ label }) => label).map(({ middle }) => middle) };
}
