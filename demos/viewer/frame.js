// What every process knows after a given step.
import { phaseAfter } from "./run.js";

/** @typedef {{value: import("./run.js").Value, served: string[], changed: number}} Variable */
/** @typedef {{phase: string, variables: Map<string, Variable>, decision?: string, wish?: string}} Part */
/** @typedef {{token: Map<string, Variable>, parts: Part[]}} LockFrame */
/** @typedef {{at: number, locks: Map<number | undefined, LockFrame>, lock?: number, narration?: number}} Frame */

const TOKEN_PREFIX = "token.";

/** @returns {Frame} */
export function emptyFrame() {
  return { at: 0, locks: new Map() };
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
function wishOf({ mode, group, value }, family) {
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
        for (const event of [head, ...rest].filter(({ lock }) => lock !== undefined)) {
      next.lock = event.lock;
      applyEvent(lockFrame(run, next, event.lock), event, next.at, run.locks.find(({ id }) => id === event.lock)?.family);
    }
}
  return next;
}
