// The processes in the algorithm's own shape, with the messages in flight between them.
import { arrowParts, between, fill, onCircle, svg } from "./dom.js";
import { failuresOf, inFlight } from "./run.js";

/**
 * @typedef {object} NetworkView
 * @property {import("./run.js").Run} run @property {number} at @property {import("./run.js").Lock} lock
 * @property {import("./frame.js").Part[]} parts @property {number} [chosen] whose quorum is shown
 * @property {number} motion milliseconds for this step's animation; 0 for none
 * @property {(rank: number) => void} onProcess @property {(message: import("./run.js").Message) => void} onMessage
 */
/** @typedef {Map<number, import("./dom.js").Point>} Places */

const SIDE = 420;
const MOST_PACKETS = 120;
/** A circle of this radius is 44 pixels wide on a phone. */
const FINGER = 33;

/** @param {import("./run.js").Lock} lock @param {number} rank */
function linksOf(lock, rank) {
  return lock.layout.links[lock.members.indexOf(rank)] ?? [];
}

/** Leaves side by side, and each parent above the middle of its children. @param {import("./run.js").Lock} lock */
function treePlaces(lock) {
  /** @type {Places} */
  const cells = new Map();
  let leaves = 0;
  /** @param {number} rank @param {number} y @returns {number} */
  const place = (rank, y) => {
    cells.set(rank, { x: 0, y });
    const below = linksOf(lock, rank).flatMap((next) => (cells.has(next) ? [] : [place(next, y + 1)]));
    const x = below.length ? (below[0] + below[below.length - 1]) / 2 : leaves++;
    cells.set(rank, { x, y });
    return x;
  };
  place(lock.layout.first, 0);
  const levels = 1 + Math.max(...[...cells.values()].map(({ y }) => y));
  const fits = lock.members.every((rank) => cells.has(rank)) && leaves <= 12 && levels <= 6;
  return fits ? new Map([...cells].map(([rank, { x, y }]) => [rank, { x: ((x + 0.5) * SIDE) / leaves, y: ((y + 0.45) * SIDE) / levels }])) : undefined;
}

/** @param {import("./run.js").Lock} lock @returns {Places} */
function placesOf(lock) {
  const order = new Set(lock.layout.shape === "ring" ? lock.members.slice(0, 1) : []);
  for (const rank of order) linksOf(lock, rank).forEach((next) => order.add(next));
  for (const rank of lock.members) order.add(rank);
  const tree = lock.layout.shape === "tree" && treePlaces(lock);
  return tree || new Map([...order].map((rank, place) => [rank, onCircle(place, order.size, SIDE / 2, SIDE / 2 - 50)]));
}

/** @param {Places} places */
function nodeRadius(places) {
  const all = [...places.values()];
  const gaps = all.flatMap((a, index) => all.slice(0, index).map((b) => Math.hypot(a.x - b.x, a.y - b.y)));
  return Math.min(24, 0.4 * Math.min(...gaps));
}

/** @param {NetworkView} view @param {Places} places @param {number} radius */
function drawLinks({ lock, parts, chosen }, places, radius) {
  const quorum = lock.layout.shape === "quorums";
  const edges = [...places].flatMap(([rank, here]) => (quorum && rank !== chosen ? [] : linksOf(lock, rank)).flatMap((other) => {
    const there = places.get(other);
    if (!there) return [];
    return [
      svg("path", { class: quorum ? "edge quorum" : "edge", d: `M${here.x} ${here.y}L${there.x} ${there.y}` }),
      quorum && svg("circle", { class: "halo", cx: there.x, cy: there.y, r: radius * 1.28 }),
      lock.layout.shape === "ring" && svg("g", { class: "arrow pointer" }, arrowParts(here, there, radius + 2, "none")[1]),
    ];
  }));
  const pointers = [...places].map(([rank, here]) => {
    const target = places.get(Number(parts[rank].variables.get("points_to")?.value ?? -1));
    return target && target !== here && svg("g", { class: "arrow pointer", "data-from": rank }, ...arrowParts(here, target, radius + 3, "none"));
  });
  return [...edges, ...pointers];
}

/** @param {import("./frame.js").Part} part @param {import("./run.js").Lock} lock */
export function statusOf(part, lock) {
  if (part.blockedBy) return `${part.phase === "inside" ? "holds, but " : ""}waits for ${part.blockedBy}`;
  if (part.phase === "idle") return part.decision === undefined ? "" : `◆ ${part.decision}`;
  if (part.phase === "crashed" && part.decision) return `crashed ◆ ${part.decision}`;
  return part.phase === "inside" && ["termination", "deadlock"].includes(lock.family) ? "active" : [part.phase, part.phase !== "crashed" && part.wish].filter(Boolean).join(": ");
}

/** @param {NetworkView} view @param {number} rank @param {import("./dom.js").Point} at @param {number} radius */
function drawProcess(view, rank, at, radius) {
  const [part, name] = [view.parts[rank], view.run.names[rank]];
  const label = [...name].length > 8 ? `${[...name].slice(0, 7).join("")}…` : name;
  const size = Math.min(16, (2.7 * radius) / Math.max(3, label.length));
  const above = view.lock.layout.shape !== "tree" && at.y < SIDE / 2 - 1;
  const status = view.lock.traitors?.includes(rank) ? "traitor" : statusOf(part, view.lock);
  const tag = part.blockedBy ? "blocked" : status;
  return svg("g", { class: `process ${part.blockedBy ? "waiting" : part.phase}`, "data-rank": rank, transform: `translate(${at.x} ${at.y})`, click: () => view.onProcess(rank) },
    svg("title", {}, `${name} ${status}`),
    svg("circle", { class: "reach", r: Math.min(FINGER, radius * 1.4) }),
    svg("rect", { x: -radius, y: -radius, width: 2 * radius, height: 2 * radius, rx: part.phase === "inside" && !part.blockedBy ? 3 : radius }),
    svg("text", { class: "name", "font-size": size }, label),
    radius > 15 && svg("text", { class: "tag", y: (radius + 13) * (above ? -1 : 1) }, tag.length > 16 ? `${tag.slice(0, 15)}…` : tag),
    part.variables.get("holds_token")?.value === true &&
      svg("g", { class: "star", transform: `translate(${radius * 0.9} ${radius * (above ? 0.75 : -0.75)})` }, svg("circle", { r: 9 }), svg("text", {}, "★")));
}

/** @param {import("./dom.js").Point} point */
function shiftTo({ x, y }) {
  return `translate(${x}px, ${y}px)`;
}

/** @param {import("./run.js").Message} message @param {import("./run.js").Lock} lock */
function packetWords({ kind, from, send }, lock) {
  const value = lock.traitors?.includes(from) ? [Object.values(send.payload ?? {})[0] ?? []].flat().join(" ") : "";
  return `${kind.isToken ? "★ " : ""}${kind.short}${value && ` ${value.length > 12 ? `${value.slice(0, 11)}…` : value}`}`;
}

/**
 * Each waits beside its way, clear of the processes and of other messages if there is room.
 * @param {NetworkView} view @param {Places} places @param {number} radius
 */
function drawPackets(view, places, radius) {
  const arriving = view.motion ? view.run.steps[view.at - 1]?.message : undefined;
  const flying = inFlight(view.run, view.at).filter(({ send }) => send.lock === view.lock.id).slice(0, MOST_PACKETS);
  /** @type {import("./dom.js").Point[]} */
  const taken = [];
  return [...flying, ...(arriving ? [arriving] : [])].map((message) => {
    const [from, to] = [places.get(message.from), places.get(message.to)];
    if (!from || !to) return undefined;
    const aside = 10 / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
    const spots = [1, -1, 2.4, -2.4].flatMap((side) => [0.56, 0.44, 0.68, 0.32, 0.25, 0.75].map((share) => between(from, to, share))
      .map(({ x, y }) => ({ x: x - (to.y - from.y) * aside * side * 1.6, y: y + (to.x - from.x) * aside * side })));
    const spot = spots.find((free) => taken.every(({ x, y }) => Math.abs(x - free.x) > 32 || Math.abs(y - free.y) > 16) &&
      [...places.values()].every(({ x, y }) => Math.hypot((x - free.x) * 0.8, y - free.y) > radius + 10)) ?? spots[0];
    taken.push(spot);
    const words = packetWords(message, view.lock);
    const width = 9 + 7.5 * words.length;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const rim = Math.min(width / 2 / Math.abs(Math.cos(angle)), 8 / Math.abs(Math.sin(angle)));
    const packet = svg("g", { class: message === arriving ? "packet arriving" : "packet", "data-id": message.send.id,
      style: `color: ${message.kind.colour}; transform: ${shiftTo(spot)}`, click: () => view.onMessage(message) },
    svg("title", {}, message.send.words),
    svg("polygon", { points: `${rim - 3},-6 ${rim + 9},0 ${rim - 3},6`, transform: `rotate(${(angle * 180) / Math.PI})` }),
    svg("rect", { x: -width / 2, y: -8, width, height: 16, rx: 8 }), svg("text", {}, words));
    if (message === arriving) {
      const end = { transform: shiftTo(message.lost ? spot : to), opacity: 0 };
      packet.animate([{ opacity: 1, offset: 0.7 }, end], view.motion).onfinish = () => packet.remove();
    } else if (message.sent === view.at && view.motion) {
      packet.animate([{ transform: shiftTo(from), offset: 0 }], { duration: view.motion, easing: "ease-out" });
    }
    return packet;
  });
}

/** @param {NetworkView} view @param {Places} places @param {number} radius */
function drawSides({ run, at }, places, radius) {
  const { sides = [] } = run.partitions.find(({ from, to }) => from <= at && at < to) ?? {};
  return sides.map((side, index) => svg("polygon", { class: "side-of", style: `color: var(--type${index % 10})`, "stroke-width": 2 * radius + 18,
    points: [...side, side[0]].flatMap((rank) => places.get(rank) ?? []).map(({ x, y }) => `${x},${y}`).join(" ") }));
}

/** @param {number[]} cycle @param {Places} places @param {number} radius */
function drawCycle(cycle, places, radius) {
  return cycle.map((rank, index) => {
    const [from, to] = [places.get(rank), places.get(cycle[(index + 1) % cycle.length])];
    return from && to && from !== to && svg("g", { class: "arrow cycle" }, ...arrowParts(from, to, radius + 3, "none"));
  });
}

/** @param {SVGSVGElement} picture @param {NetworkView} view */
export function drawNetwork(picture, view) {
  const cycle = (view.at === view.run.steps.length && failuresOf(view.run).find((finding) => finding.cycle)?.cycle) || [];
  const places = placesOf({ ...view.lock, members: [...new Set([...view.lock.members, ...cycle])] });
  const radius = nodeRadius(places);
  picture.setAttribute("viewBox", `0 0 ${SIDE} ${SIDE}`);
  fill(picture, [
    ...drawSides(view, places, radius),
    ...drawLinks(view, places, radius),
    ...drawCycle(cycle, places, radius),
    ...[...places].map(([rank, at]) => drawProcess(view, rank, at, radius)),
    ...drawPackets(view, places, radius),
  ]);
}
