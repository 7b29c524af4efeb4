// Each family's own picture of where things stand: who has which item, who is in the room, what the clocks read.
import { html, listed } from "./dom.js";
import { claimWords, lockFrame, readingOf } from "./frame.js";
import { inFlight, isPart, lockName } from "./run.js";

/** @typedef {{run: import("./run.js").Run, lock: import("./run.js").Lock, frame: import("./frame.js").Frame, parts: import("./frame.js").Part[]}} Scene */
/** @typedef {{name: string, claim: import("./frame.js").Claim}} Claimant */
/** @typedef {{title: string, cells?: Element[]}} Board */

const MOST_CELLS = 24;
const MOST_BOARDS = 4;

/** @param {string} label @param {string} words @param {string} look @param {string} [style] @param {string} [remark] */
function cell(label, words, look, style, remark) {
  return html("div", { class: `cell ${look}`, style }, html("small", {}, label), html("b", {}, words), remark && html("small", {}, remark));
}

/** @param {Scene} scene @param {"held" | "wanted"} which @returns {Claimant[]} */
function claimants({ run, parts }, which) {
  return parts.flatMap((part, rank) => part[which].map((claim) => ({ name: run.names[rank] + (part.phase === "crashed" ? " (crashed)" : ""), claim })));
}

/** @param {Claimant[]} some */
const namesOf = (some) => listed(some.map(({ name }) => name));

/** @param {Scene} scene */
function waiters(scene) {
  const all = claimants(scene, "wanted").map(({ name, claim }) => `${name} (${claimWords(claim, scene.lock)})`.replace(/ \(\)$/, ""));
  return all.length ? ` Waiting: ${listed(all, 6)}.` : "";
}

/** @param {Scene} scene @returns {Board} */
function mutexBoard(scene) {
  return { title: `Inside: ${namesOf(claimants(scene, "held")) || "nobody"}.${waiters(scene)}` };
}

/** A share as wide as its units for each holder, and one for what is free. @param {Claimant[]} holders @param {number} capacity */
function shares(holders, capacity) {
  const used = holders.reduce((sum, { claim }) => sum + claim.units, 0);
  const share = (/** @type {string} */ name, /** @type {number} */ units, /** @type {string} */ look) => cell(capacity ? String(units) : "", name, look, `flex-grow: ${units}`);
  return { used, cells: [...holders.slice(0, MOST_CELLS).map(({ name, claim }) => share(name, claim.units, "taken")), ...(used < capacity ? [share("free", capacity - used, "")] : [])] };
}

/** @param {Scene} scene @returns {Board} */
function semaphoreBoard(scene) {
  const { used, cells } = shares(claimants(scene, "held"), scene.lock.capacity);
  return { title: `${used} of ${scene.lock.capacity} units are in use.${waiters(scene)}`, cells };
}

/** @param {Scene} scene @returns {Board} */
function roomBoard(scene) {
  const [holders, { capacity }] = [claimants(scene, "held"), scene.lock];
  const groups = [...Map.groupBy(holders, ({ claim }) => claim.group)].map(([group, members]) => `group ${group}, with ${namesOf(members)}`);
  const { cells } = shares(holders, capacity);
  return { title: `${groups.length ? `In the room: ${groups.join("; ")}` : "The room is empty"}.${waiters(scene)}`, cells: cells.length ? cells : [cell("", "empty", "")] };
}

/** @param {Scene} scene @returns {Board} */
function poolBoard(scene) {
  const { capacity } = scene.lock;
  const owners = Map.groupBy(claimants(scene, "held").flatMap((holder) => holder.claim.items.map((item) => ({ ...holder, item }))), ({ item }) => item);
  const items = capacity <= MOST_CELLS ? Array.from({ length: capacity }, (_, item) => item) : [...owners.keys()].slice(0, MOST_CELLS);
  return { title: `${owners.size} of ${capacity} items are taken.${waiters(scene)}`,
    cells: items.map((item) => cell(`item ${item}`, namesOf(owners.get(item) ?? []) || "free", owners.has(item) ? "taken" : "")) };
}

/** @param {Scene} scene @returns {Board} */
function readersBoard(scene) {
  const byMode = Map.groupBy(claimants(scene, "held"), ({ claim }) => claim.mode);
  return { title: waiters(scene) || "Nobody waits.", cells: [["read", "reading"], ["write", "writing"]].map(([mode, label]) =>
    cell(label, namesOf(byMode.get(mode) ?? []) || "nobody", byMode.has(mode) ? "taken" : "")) };
}

/** The keys are in order, but not to scale. @param {Scene} scene @returns {Board} */
function rangesBoard(scene) {
  const rows = /** @type {const} */ (["held", "wanted"]).flatMap((which) => claimants(scene, which).map((each) => ({ ...each, which }))).slice(0, MOST_CELLS);
  const ends = rows.map(({ claim }) => claim.keys.split("-").map((key, isLast) => BigInt(key) + BigInt(isLast)));
  const cuts = [...new Set(ends.flat())].sort((a, b) => (a < b ? -1 : 1));
  return { title: rows.length ? "The keys, from low to high:" : "Nobody has or wants a key.", cells: rows.map(({ name, claim, which }, row) => {
    const [from, to] = ends[row].map((key) => (100 * cuts.indexOf(key)) / (cuts.length - 1));
    return html("div", { class: "range" }, html("span", {}, html("b", {}, name), ` ${which === "held" ? "holds" : "wants"}: ${claimWords(claim, scene.lock)}`),
      html("div", {}, html("div", { class: which === "held" ? "cell taken" : "cell", style: `margin: 0 ${100 - to}% 0 ${from}%` })));
  }) };
}

/** @param {Scene} scene @returns {Board} */
function tokensBoard({ run, lock, frame, parts }) {
  const flying = inFlight(run, frame.at);
  return { title: "The tokens:", cells: [...run.kinds.values()].filter((kind) => kind.lock === lock.id && kind.isKept).map((kind) => {
    const places = [
      ...parts.flatMap(({ variables, phase }, rank) => ([variables.get("keeps")?.value].flat().includes(kind.name) ? `at ${run.names[rank]}${phase === "crashed" ? " (crashed)" : ""}` : [])),
      ...flying.filter((message) => message.kind === kind).map(({ from, to }) => `${run.names[from]} → ${run.names[to]}`)];
    return cell(kind.name, listed(places) || "lost", places.length ? "" : "gone", `border-color: ${kind.colour}`);
  }) };
}

/** A cell for each process. @param {Scene} scene @param {(part: import("./frame.js").Part, rank: number, name: string) => Element} draw */
function eachProcess({ run, parts }, draw) {
  return parts.slice(0, MOST_CELLS).map((part, rank) => draw(part, rank, run.names[rank] + (part.phase === "crashed" ? " (crashed)" : "")));
}

/** @param {Scene} scene @returns {Board} */
function clocksBoard(scene) {
  const { lock, frame, parts } = scene;
  const readings = parts.map((part, rank) => readingOf(lock, part, rank, frame.tick));
  const [slowest, fastest] = [Math.min(...(lock.values ?? [0])), Math.max(...(lock.values ?? [0]))];
  return { title: `The clocks are ${Math.max(...readings) - Math.min(...readings)} apart.`, cells: eachProcess(scene, (part, rank, name) => {
    const level = 20 + (70 * (readings[rank] - frame.tick - slowest)) / (fastest - slowest || 1);
    return cell(name, String(readings[rank]), "gauge", `--level: ${level}%`, part.decision ?? "not set yet");
  }) };
}

/** @param {Scene} scene @returns {Board} */
function logicalBoard(scene) {
  const latest = Math.max(1, ...scene.parts.map(({ clock }) => clock));
  return { title: "The Lamport clocks:", cells: eachProcess(scene, ({ clock }, _, name) => cell(name, String(clock), "gauge", `--level: ${(90 * clock) / latest}%`)) };
}

/** Equal decisions have the same colour. @param {string} title @param {(value: number) => string} [input] @returns {(scene: Scene) => Board} */
function decisionsBoard(title, input) {
  return (scene) => {
    const { values, traitors, layout, obeys_first: obeysFirst } = scene.lock;
    const decisions = [...new Set(scene.parts.flatMap(({ decision }) => decision ?? []))];
    return { title, cells: eachProcess(scene, ({ decision, phase }, rank, name) => {
      const isTraitor = traitors?.includes(rank);
      const counts = decision !== undefined && !isTraitor;
      return cell(name, isTraitor ? "traitor" : (decision?.replace(/^leader /, "") ?? "–"), counts ? "decided" : isTraitor || phase === "crashed" ? "soft" : "",
        counts ? `color: var(--type${decisions.indexOf(decision) % 10})` : undefined, values && (!obeysFirst || rank === layout.first) ? input?.(values[rank]) : undefined);
    }) };
  };
}

/** @param {Scene} scene @returns {Board} */
function activityBoard(scene) {
  const { run, frame, parts } = scene;
  const work = inFlight(run, frame.at).filter(({ sent }) => run.steps[sent - 1].head.event === "work").length;
  const active = parts.filter(({ phase }) => phase === "inside").length;
  return { title: `Active: ${active}. Work on its way: ${work}. The end ${parts.some(({ decision }) => decision) ? "is" : "is not"} announced.`,
    cells: eachProcess(scene, ({ phase }, _, name) => cell(name, phase === "inside" ? "active" : "passive", phase === "inside" ? "taken" : "")) };
}

/** @param {Scene} scene @returns {Board} */
function waitsBoard({ run, parts }) {
  const waits = parts.flatMap(({ variables, phase }, rank) => {
    const others = phase === "crashed" ? [] : [variables.get("waits_for")?.value ?? []].flat().map((other) => run.names[Number(other)]);
    return others.length ? `${run.names[rank]} waits for ${listed(others)}.` : [];
  });
  return { title: waits.slice(0, MOST_CELLS).join(" ") || "Nobody waits." };
}

/** @type {Record<string, (scene: Scene) => Board>} */
const BOARDS = {
  mutex: mutexBoard, semaphore: semaphoreBoard, room: roomBoard, pool: poolBoard, rwlock: readersBoard, ranges: rangesBoard,
  time: clocksBoard, clocks: logicalBoard, termination: activityBoard, deadlock: waitsBoard,
  election: decisionsBoard("Whom each takes for the leader:"),
  commit: decisionsBoard("What each has decided:", (vote) => (vote ? "votes yes" : "votes no")),
  agreement: decisionsBoard("What each has decided:", (value) => `began with ${value}`),
};

/** Of all the locks if they are few, and otherwise of the one in view.
 * @param {import("./run.js").Run} run @param {import("./frame.js").Frame} frame @param {import("./run.js").Lock | undefined} inView @param {boolean} isChosen */
export function boardsOf(run, frame, inView, isChosen) {
  const real = run.locks.filter((lock) => BOARDS[lock.family] && !(lock.recorded && lock.family === "clocks"));
  const shown = !isChosen && real.length <= MOST_BOARDS ? real : real.filter((lock) => inView && isPart(lock, inView)).slice(0, MOST_BOARDS);
  return shown.map((lock) => {
    const hasTokens = lock.types.some(({ name }) => run.kinds.get(`${lock.id} ${name}`)?.isKept);
    const { title, cells = [] } = (hasTokens ? tokensBoard : BOARDS[lock.family])({ run, lock, frame, parts: lockFrame(run, frame, lock.id).parts });
    return html("div", { class: "standing" }, html("div", {}, run.locks.length > 1 && html("b", {}, `[${lockName(lock)}] `), title), html("div", { class: "cells" }, ...cells));
  });
}
