// The processes in the algorithm's own shape, with the messages in flight between them.
import { arrowParts, between, refill, svg } from "./dom.js";
import { linksOf, placesOf, spacingOf } from "./places.js";
import { inFlight } from "./run.js";
import { drawWaits } from "./waits.js";

/**
 * @typedef {object} NetworkView
 * @property {import("./run.js").Run} run @property {number} at @property {import("./run.js").Lock} lock
 * @property {import("./frame.js").ShownPart[]} parts @property {import("./waits.js").WaitArrow[]} waits
 * @property {number} [chosen] whose quorum is shown
 * @property {number} motion milliseconds for this step's animation; 0 for none
 * @property {(rank: number) => void} onProcess @property {(message: import("./run.js").Message) => void} onMessage
 */
/** @typedef {import("./places.js").Places} Places */

const MOST_PACKETS = 120;
/** The radius of a target for a finger. */
const FINGER = 22;
/** In ems, and on the wide side. */
const LETTER = 0.68;
const TAG = { size: 12, line: 13, letters: 18 };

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

/** Breaks at spaces, and within a word only if that is longer than a line. @param {string} text @param {number} letters */
function wrapped(text, letters) {
  return text.match(new RegExp(`\\S.{0,${letters - 1}}(?= |$)|\\S{${letters}}`, "gu")) ?? [];
}

/** A long name makes its process wider, and then its letters smaller. @param {string} name @param {number} radius @param {number} spacing */
function shapeOf(name, radius, spacing) {
  const widest = Math.max(radius, Math.min(54, 0.42 * spacing));
  const lines = wrapped(name, Math.max(14, Math.ceil([...name].length / 2)));
  const ems = LETTER * Math.max(...lines.map((line) => [...line].length));
  const size = Math.min(15, (1.6 * radius) / (lines.length + 0.7), (2 * widest - 4) / ems);
  return { lines, size, half: Math.max(radius, (size * ems) / 2 + 2) };
}

/** @param {NetworkView} view @param {number} rank @param {import("./dom.js").Point} at @param {number} radius @param {number} spacing */
function drawProcess(view, rank, at, radius, spacing) {
  const [part, name] = [view.parts[rank], view.run.names[rank]];
  const { lines, size, half } = shapeOf(name, radius, spacing);
  return svg("g", { class: `process ${part.look}`, "data-rank": rank, transform: `translate(${at.x} ${at.y})`, click: () => view.onProcess(rank) },
    svg("title", {}, `${name} ${part.status}`),
    svg("circle", { class: "reach", r: Math.min(FINGER, spacing / 2) }),
    svg("rect", { x: -half, y: -radius, width: 2 * half, height: 2 * radius, rx: part.look === "inside" ? 3 : radius }),
    ...lines.map((line, index) => svg("text", { class: "name", "font-size": size, y: (index - (lines.length - 1) / 2) * size }, line)));
}

/** The arrows already say what a process waits for. @param {NetworkView} view @param {number} rank */
function tagOf({ lock, parts, waits }, rank) {
  const own = waits.filter((wait) => wait.rank === rank && wait.for);
  if (lock.traitors?.includes(rank)) return "traitor";
  if (!own.length) return parts[rank].status;
  return [parts[rank].status.replace(/(^|; )wait.*/, ""), own[0].on === undefined && `waits for ${own[0].for}`].filter(Boolean).join("; ");
}

/** Its status, on the side away from the others, and the tokens that rest there.
 * @param {NetworkView} view @param {number} rank @param {import("./dom.js").Point} at @param {number} radius @param {number} spacing @param {DOMRect} room */
function drawBeside(view, rank, at, radius, spacing, room) {
  const { variables } = view.parts[rank];
  const { half } = shapeOf(view.run.names[rank], radius, spacing);
  const above = view.lock.layout.shape !== "tree" && at.y < room.height / 2 - radius;
  const lines = radius > 13 ? wrapped(tagOf(view, rank), Math.round(Math.max(TAG.letters, Math.min(30, spacing / 8)))) : [];
  const top = above ? at.y - radius - 9 - (lines.length - 1) * TAG.line : at.y + radius + 10;
  const within = (/** @type {number} */ x, /** @type {number} */ width) => Math.max(width / 2, Math.min(room.width - width / 2, x));
  const kept = [variables.get("keeps")?.value ?? []].flat().flatMap((name) => view.run.kinds.get(`${view.lock.id} ${name}`) ?? []);
  const inwards = at.x > room.width / 2 + 1 ? -1 : 1;
  return [
    ...lines.map((line, index) => svg("text", { class: "tag", x: within(at.x, 0.62 * TAG.size * line.length), y: top + index * TAG.line }, line)),
    ...kept.map((kind, index) => svg("g", { class: "kept", style: `color: ${kind.colour}`,
      transform: `translate(${at.x + inwards * (half + 22)} ${at.y + 18 * index - 9 * (kept.length - 1)})` }, ...pill(`${kind.isToken ? "★ " : ""}${kind.short}`).parts)),
    !kept.length && variables.get("holds_token")?.value === true &&
      svg("g", { class: "star", transform: `translate(${at.x + half - 2} ${at.y + radius * (above ? 0.75 : -0.75)})` }, svg("circle", { r: 9 }), svg("text", {}, "★")),
  ];
}

/** @param {string} words */
function pill(words) {
  const width = 9 + 7.5 * words.length;
  return { width, parts: [svg("rect", { x: -width / 2, y: -8, width, height: 16, rx: 8 }), svg("text", {}, words)] };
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
 * @param {NetworkView} view @param {Places} places @param {number} radius @param {import("./dom.js").Point[]} taken by labels
 */
function drawPackets(view, places, radius, taken) {
  const arriving = view.motion ? view.run.steps[view.at - 1]?.message : undefined;
  const flying = inFlight(view.run, view.at).filter(({ send }) => send.lock === view.lock.id || (view.lock.recorded && !view.lock.types.length)).slice(0, MOST_PACKETS);
  return [...flying, ...(arriving ? [arriving] : [])].map((message) => {
    const [sender, to] = [places.get(message.from), places.get(message.to)];
    if (!sender || !to) return undefined;
    const from = sender === to ? { x: to.x + (to.x > 5 * radius ? -5 : 5) * radius, y: to.y } : sender; // one to itself waits beside it
    const aside = 10 / (Math.hypot(to.x - from.x, to.y - from.y) || 1);
    const spots = [1, -1, 2.4, -2.4].flatMap((side) => [0.56, 0.44, 0.68, 0.32, 0.25, 0.75].map((share) => between(from, to, share))
      .map(({ x, y }) => ({ x: x - (to.y - from.y) * aside * side * 1.6, y: y + (to.x - from.x) * aside * side })));
    const clear = spots.filter((free) => [...places.values()].every(({ x, y }) => Math.hypot((x - free.x) * 0.8, y - free.y) > radius + 12));
    const apart = (/** @type {number} */ wide, /** @type {number} */ tall) => clear.find((free) => taken.every(({ x, y }) => Math.abs(x - free.x) > wide || Math.abs(y - free.y) > tall));
    const spot = apart(2 * FINGER, 2 * FINGER) ?? apart(2 * FINGER, FINGER + 2) ?? apart(32, 16) ?? spots[0];
    taken.push(spot);
    const { width, parts } = pill(packetWords(message, view.lock));
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const rim = Math.min(width / 2 / Math.abs(Math.cos(angle)), 8 / Math.abs(Math.sin(angle)));
    const packet = svg("g", { class: message === arriving ? "packet arriving" : "packet", "data-id": message.send.id,
      style: `color: ${message.kind.colour}; transform: ${shiftTo(spot)}`, click: () => view.onMessage(message) },
    svg("title", {}, message.send.words), svg("circle", { class: "reach", r: FINGER }),
    svg("polygon", { points: `${rim - 3},-6 ${rim + 9},0 ${rim - 3},6`, transform: `rotate(${(angle * 180) / Math.PI})` }),
    ...parts);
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

/** It is drawn to its size on the screen, so that its words stay easy to read. @param {SVGSVGElement} picture @param {NetworkView} view */
export function drawNetwork(picture, view) {
  const room = picture.getBoundingClientRect();
  const members = [...new Set([...view.lock.members, ...view.waits.flatMap(({ rank, on = rank }) => [rank, on])])];
  const places = placesOf({ ...view.lock, members }, room);
  const spacing = spacingOf(places);
  const radius = Math.min(FINGER, 0.38 * spacing);
  const waits = drawWaits(view.waits, places, (rank) => shapeOf(view.run.names[rank], radius, spacing).half);
  refill(picture, [
    ...drawSides(view, places, radius),
    ...drawLinks(view, places, radius),
    ...waits.arrows,
    ...[...places].map(([rank, at]) => drawProcess(view, rank, at, radius, spacing)),
    ...[...places].flatMap(([rank, at]) => drawBeside(view, rank, at, radius, spacing, room)),
    ...waits.labels,
    ...drawPackets(view, places, radius, waits.taken),
  ]);
}
