// Where the processes stand in the network picture, in pixels.

/** @typedef {Map<number, import("./dom.js").Point>} Places */
/** @typedef {{width: number, height: number}} Room */

/** Leaves room for a process and its status. */
const MARGIN = { x: 58, y: 52 };

/** @param {import("./run.js").Lock} lock @param {number} rank */
export function linksOf(lock, rank) {
  return lock.layout.links[lock.members.indexOf(rank)] ?? [];
}

/** Leaves side by side, and each parent above the middle of its children. @param {import("./run.js").Lock} lock @param {Room} room */
function treePlaces(lock, { width, height }) {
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
  return fits ? new Map([...cells].map(([rank, { x, y }]) => [rank, { x: ((x + 0.5) * width) / leaves, y: ((y + 0.45) * height) / levels }])) : undefined;
}

/** @param {import("./run.js").Lock} lock @param {Room} room @returns {Places} */
export function placesOf(lock, room) {
  const order = new Set(lock.layout.shape === "ring" ? lock.members.slice(0, 1) : []);
  for (const rank of order) linksOf(lock, rank).forEach((next) => order.add(next));
  for (const rank of lock.members) order.add(rank);
  // Two stand side by side, and three use the whole height.
  const angles = [...order].map((_, place) => (2 * Math.PI * place) / order.size - (order.size === 2 ? Math.PI / 2 : 0));
  const lowest = order.size > 2 ? Math.max(...angles.map((angle) => -Math.cos(angle))) : 1;
  const wide = room.width / 2 - MARGIN.x;
  const tall = Math.min(wide * 1.1, (room.height - 2 * MARGIN.y) / (1 + lowest));
  const middle = (room.height + tall * (1 - lowest)) / 2;
  return (lock.layout.shape === "tree" && treePlaces(lock, room)) || new Map([...order].map((rank, place) =>
    [rank, { x: room.width / 2 + Math.min(wide, 2 * tall) * Math.sin(angles[place]), y: middle - tall * Math.cos(angles[place]) }]));
}

/** The least distance between two of them. @param {Places} places */
export function spacingOf(places) {
  const all = [...places.values()];
  return Math.min(...all.flatMap((a, index) => all.slice(0, index).map((b) => Math.hypot(a.x - b.x, a.y - b.y))));
}
