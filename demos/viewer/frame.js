// What every process knows after a given step.
import { lockName, phaseAfter } from "./run.js";

/** @typedef {{value: import("./run.js").Value, served: string[], changed: number}} Variable */
/** @typedef {{phase: string, variables: Map<string, Variable>, decision?: string, wish?: string, blockedBy?: string}} Part */
/** @typedef {{token: Map<string, Variable>, parts: Part[]}} LockFrame */
/** @typedef {{at: number, locks: Map<number | undefined, LockFrame>, waits: Map<number | undefined, string>, lock?: number, narration?: number}} Frame */

const TOKEN_PREFIX = "token.";
/** @type {Record<string, string>} */
const WAITS = { signal: "a signal", ranks: "other ranks", mpi: "a message", poll: "a message", thread: "a thread", doze: "a thread" };

/** @returns {Frame} */
export function emptyFrame() {
  return { at: 0, locks: new Map(), waits: new Map() };
}

/** @param {import("./run.js").Run} run @param {Frame} frame @param {number | undefined} lock */
export function lockFrame(run, frame, lock) {
  const known = frame.locks.get(lock) ?? { token: new Map(), parts: run.names.map(() => ({ phase: "idle", variables: new Map() })) };
  frame.locks.set(lock, known);
  return known;
}

/** @param {Map<string, Variable>} variables @param {string} name @param {import("./run.js").Value} value @param {number} at */
function assign(variables, name, value, at) {
  const before = variables.get(name);
  if (String(before?.value) === String(value)) return;
  const served = before?.served ?? [];
  if (Array.isArray(before?.value) && Array.isArray(value) && /queue|deferred/i.test(name)) {
    served.push(...before.value.filter((item) => !value.includes(item)).map(String));
  }
  variables.set(name, { value, served, changed: at });
}

/** What it asks for or holds, where that is more than the lock. @param {import("./run.js").RunEvent} event @param {string | undefined} family */
function wishOf({ mode, group, value, keys }, family) {
  if (family === "ranges") return `${mode} ${keys ?? "0-0"}`.replace(/ (\d+)-\1$/, " $1");
  if (family === "room") return `group ${group ?? 0}`;
  return Array.isArray(value) ? `items ${value.join(" ")}` : mode;
}

/** @param {LockFrame} lock @param {import("./run.js").RunEvent} event @param {number} at @param {string | undefined} family */
function applyEvent(lock, event, at, family) {
  const part = lock.parts[event.rank ?? 0];
  part.phase = phaseAfter(event) ?? part.phase;
  if (["request", "enter"].includes(event.event)) part.wish = wishOf(event, family);
  if (event.event === "crash" && family === "election") part.decision = undefined;
  if (event.event === "decide") part.decision = event.words.slice(event.words.lastIndexOf("DECIDES ") + "DECIDES ".length);
  for (const [name, value] of Object.entries({ ...event.state, ...event.payload })) {
    if (name.startsWith(TOKEN_PREFIX)) {
      if (value !== null) assign(lock.token, name.slice(TOKEN_PREFIX.length), value, at);
    } else if (value === null) part.variables.delete(name);
    else if (event.state) assign(part.variables, name, value, at);
  }
}

/** Moves on from `frame`, or starts again if that is further ahead. @param {import("./run.js").Run} run @param {Frame} frame @param {number} at */
export function frameAt(run, frame, at) {
  const next = frame.at <= at ? frame : emptyFrame();
  while (next.at < at) {
    const { head, rest } = run.steps[next.at++];
    if (head.event === "say") next.narration = next.at;
    next.waits.delete(head.event === "wait" ? undefined : head.rank);
    if (head.event === "wait" && WAITS[head.for ?? ""]) next.waits.set(head.rank, WAITS[head.for ?? ""]);
    for (const event of [head, ...rest].filter(({ lock }) => lock !== undefined)) {
      next.lock = event.lock;
      applyEvent(lockFrame(run, next, event.lock), event, next.at, run.locks.find(({ id }) => id === event.lock)?.family);
    }
  }
  return next;
}

/**
 * The parts of one lock, each with what else holds its process up.
 * @param {import("./run.js").Run} run @param {Frame} frame @param {number | undefined} id
 */
export function partsOf(run, frame, id) {
  return lockFrame(run, frame, id).parts.map((part, rank) => {
    const other = run.locks.find((lock) => lock.id !== id && frame.locks.get(lock.id)?.parts[rank].phase === "waiting");
    return { ...part, blockedBy: part.phase === "waiting" ? undefined : other ? lockName(run, other) : frame.waits.get(rank) };
  });
}
