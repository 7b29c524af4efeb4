// The quorum explorer. The tables come from `lmx quorums`.
import { byId, fill, html, menu, pageData, svg } from "../viewer/dom.js";

/** @typedef {{rank: number, quorum: number[], row?: number, column?: number}} Member */

const BOARD = 560;

/** Evenly round a circle, from the top. @param {number} place @param {number} count @param {number} centre @param {number} radius */
function onCircle(place, count, centre, radius) {
  const angle = (2 * Math.PI * place) / count;
  return { x: centre + radius * Math.sin(angle), y: centre - radius * Math.cos(angle) };
}

/** @param {Member[]} members @param {number[]} picked @param {(rank: number) => void} pick */
function drawBoard(members, picked, pick) {
  const side = 1 + Math.max(...members.map(({ row, column }) => Math.max(row ?? 0, column ?? 0)));
  const round = members[0].row === undefined;
  const radius = Math.min(30, round ? 680 / members.length : (0.42 * BOARD) / side);
  const [first = [], second = []] = picked.map((rank) => members[rank].quorum);
  return svg("svg", { class: "board", viewBox: `0 0 ${BOARD} ${BOARD}` }, ...members.map(({ rank, row = 0, column = 0 }) => {
    const { x, y } = round ? onCircle(rank, members.length, BOARD / 2, BOARD / 2 - 36) : { x: ((column + 0.5) * BOARD) / side, y: ((row + 0.5) * BOARD) / side };
    const classes = ["member", first.includes(rank) && "first", second.includes(rank) && "second", picked.includes(rank) && "picked"];
    return svg("g", { class: classes.filter(Boolean).join(" "), "data-rank": rank, transform: `translate(${x} ${y})`, tabindex: 0, role: "button",
      click: () => pick(rank), keydown: (event) => /** @type {KeyboardEvent} */ (event).key === "Enter" && pick(rank) },
    second.includes(rank) && svg("rect", { x: -radius - 2, y: -radius - 2, width: 2 * radius + 4, height: 2 * radius + 4 }),
    svg("circle", { r: radius - 2 }), svg("text", { "font-size": Math.min(18, radius * 0.8) }, rank));
  }));
}

/** @param {Member[]} members @param {number[]} picked */
function explain(members, picked) {
  const [first, second] = picked.map((rank) => members[rank].quorum);
  const sizes = members.map(({ quorum }) => quorum.length);
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  return html("div", { id: "verdict" },
    html("p", {}, `A quorum has ${least < most ? `${least} to ${most}` : least} of the ${members.length} processes.`),
    html("p", {}, ["Click a process to see its quorum.", "Click a second to see where they meet.", "Click a third to start again."][picked.length]),
    first && html("p", {}, `● The quorum of ${picked[0]}: ${first.join(" ")}`),
    second && html("p", {}, `□ The quorum of ${picked[1]}: ${second.join(" ")}`),
    second && html("p", {}, html("b", {}, `They meet in ${first.filter((rank) => second.includes(rank)).join(" ")}.`),
      " A voter there has one vote, so the two cannot both be inside."));
}

export function startQuorums() {
  /** @type {Record<string, Member[][]>} */
  const tables = pageData();
  /** @type {number[]} */
  let picked = [];
  const kind = menu("Layout", Object.keys(tables).map((name) => [name, name]), listSizes);
  /** The size that was last chosen. A layout that lacks it shows its nearest. */
  let wanted = 12;
  const size = html("select", { "aria-label": "Processes", change: () => {
    wanted = tables[kind.value][Number(size.value)].length;
    show([]);
  } });
  function listSizes() {
    fill(size, tables[kind.value].map((table, index) => html("option", { value: index }, `${table.length} processes`)));
    const gaps = tables[kind.value].map(({ length }) => Math.abs(length - wanted));
    size.value = String(gaps.indexOf(Math.min(...gaps)));
    show([]);
  }
  /** @param {number[]} ranks */
  function show(ranks) {
    const members = tables[kind.value][Number(size.value)];
    picked = ranks;
    const pick = (/** @type {number} */ rank) => show(picked.length === 1 && picked[0] !== rank ? [...picked, rank] : [rank]);
    fill(byId("content"), [drawBoard(members, picked, pick), explain(members, picked)]);
    /** @type {SVGElement | null} */ (document.querySelector(`[data-rank="${picked.at(-1)}"]`))?.focus({ preventScroll: true });
  }
  fill(byId("tools"), [kind, size]);
  listSizes();
}
