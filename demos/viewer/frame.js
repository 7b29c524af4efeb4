// What every process knows after a given step.
import { lockName } from "./run.js";
import { phaseAfter } from "./spans.js";

/** @typedef {{value: import("./run.js").Value, served: string[], changed: number}} Variable */
/** What a process holds of a lock, or has asked for.
 * @typedef {{units: number, mode?: string, group: number, keys: string, items: number[]}} Claim */
/** `decision` is in words, and `clock` is the logical one.
 * @typedef {{phase: string, variables: Map<string, Variable>, held: Claim[], wanted: Claim[], clock: number, decision?: string, decided?: import("./run.js").Value}} Part */
/** A part as it is shown. `status` and `look` take in all the locks of its process.
 * @typedef {Part & {status: string, look: string}} ShownPart */
/** @typedef {{token: Map<string, Variable>, parts: Part[]}} LockFrame */
/** @typedef {{at: number, tick: number, locks: Map<number | undefined, LockFrame>, waits: Map<number | undefined, string>, lock?: number, narration?: number}} Frame */

const TOKEN_PREFIX = "token.";
/** @type {Record<string, string>} */
const WAITS = { signal: "a signal", ranks: "other ranks", mpi: "a message", poll: "a message", thread: "a thread", doze: "a thread" };

/** @returns {Frame} */
export function emptyFrame() {
  return { at: 0, tick: 0, locks: new Map(), waits: new Map() };
}

/** @param {import("./run.js").Run} run @param {Frame} frame @param {number | undefined} lock */
export function lockFrame(run, frame, lock) {
  const known = frame.locks.get(lock) ?? { token: new Map(), parts: run.names.map(() => ({ phase: "idle", variables: new Map(), held: [], wanted: [], clock: 0 })) };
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

/** @param {Claim[]} claims @param {string} keys */
function without(claims, keys) {
  const place = claims.findIndex((claim) => claim.keys === keys);
  return claims.filter((_, index) => index !== place);
}

/** @param {Part} part @param {import("./run.js").RunEvent} event @param {string | undefined} family */
function followClaims(part, { event, units = 1, mode, group = 0, keys = "0-0", value, items, partial }, family) {
  const claim = { units, mode, group, keys, items: Array.isArray(value) ? value.map(Number) : [] };
  const several = family === "ranges";
  if (event === "request") part.wanted = [...(several ? part.wanted : []), claim];
  if (["enter", "cancel", "refuse", "crash"].includes(event)) part.wanted = several && event !== "crash" ? without(part.wanted, keys) : [];
  const [before = { units: 0, items: [] }] = part.held;
  if (event === "enter") part.held = several ? [...part.held, claim] : [{ ...claim, units: before.units + units, items: [...before.items, ...claim.items] }];
  if (event === "exit" && several) part.held = without(part.held, keys);
  else if (event === "exit" && partial) part.held = part.held.map((own) => ({ ...own, units: own.units - units, items: own.items.filter((item) => !items?.includes(item)) }));
  else if (event === "exit" || (event === "recover" && !partial)) part.held = [];
  if (several && part.phase !== "crashed") part.phase = part.held.length ? "inside" : part.wanted.length ? "waiting" : "idle";
}

/** @param {LockFrame} lock @param {import("./run.js").RunEvent} event @param {number} at @param {string | undefined} family */
function applyEvent(lock, event, at, family) {
  const part = lock.parts[event.rank ?? 0];
  part.phase = phaseAfter(event) ?? part.phase;
  part.clock = event.clock ?? part.clock;
  if (event.event !== "send") followClaims(part, event, family);
  if (event.event === "crash" && event.units) part.held = []; // the survivors have them back
  if (event.event === "crash" && family === "election") part.decision = undefined;
  if (event.event === "decide") Object.assign(part, { decision: event.decision, decided: event.value });
  for (const [name, value] of Object.entries({ ...event.state, ...event.payload })) {
    if (name.startsWith(TOKEN_PREFIX)) {
      if (value !== null) assign(lock.token, name.slice(TOKEN_PREFIX.length), value, at);
    } else if (value === null) part.variables.delete(name);
    else if (event.state) assign(part.variables, name, value, at);
  }
}

/** Under real timing, the processes' own clocks stand still. @param {import("./run.js").Run} run @param {import("./run.js").RunEvent} event */
export function tickOf(run, event) {
  return ["sim", "paced"].includes(run.mode) ? event.time : 0;
}

/** Moves on from `frame`, or starts again if that is further ahead. @param {import("./run.js").Run} run @param {Frame} frame @param {number} at */
export function frameAt(run, frame, at) {
  const next = frame.at <= at ? frame : emptyFrame();
  while (next.at < at) {
    const { head, rest } = run.steps[next.at++];
    if (head.event === "say") next.narration = next.at;
    next.waits.delete(head.event === "wait" ? undefined : head.rank);
    if (head.event === "wait" && WAITS[head.for ?? ""]) next.waits.set(head.rank, head.awaited ?? next.waits.get(head.rank) ?? WAITS[head.for ?? ""]);
    if (head.rank !== undefined) next.tick = tickOf(run, head);
    for (const event of [head, ...rest].filter(({ lock }) => lock !== undefined)) {
      next.lock = event.lock;
      if (event.answers !== undefined) Object.assign(lockFrame(run, next, event.answers).parts[event.rank ?? 0], { phase: "idle", wanted: [] });
      applyEvent(lockFrame(run, next, event.lock), event, next.at, run.locks.find(({ id }) => id === event.lock)?.family);
    }
  }
  return next;
}

/** What a physical clock reads. @param {import("./run.js").Lock} lock @param {Part} part @param {number} rank @param {number} tick */
export function readingOf(lock, part, rank, tick) {
  return tick + Number(part.decided ?? lock.values?.[rank] ?? 0);
}

/** What a claim is for, where that is more than the lock. @param {Claim | undefined} claim @param {import("./run.js").Lock} lock */
export function claimWords(claim, { family, recorded }) {
  if (!claim) return "";
  const { units, mode = "", group, keys, items } = claim;
  if (family === "ranges") return `${mode} ${keys}`.replace(/ (\d+)-\1$/, " $1");
  if (family === "room") return `group ${group}`;
  if (items.length) return `item${items.length > 1 ? "s" : ""} ${items.join(" ")}`;
  const noun = { semaphore: "unit", pool: "item" }[family];
  return noun && (units > 1 || !recorded) ? `${units} ${noun}${units > 1 ? "s" : ""}` : mode;
}

/** Whether "inside" means active there. @param {import("./run.js").Lock | undefined} lock */
export function computes(lock) {
  return ["termination", "deadlock"].includes(lock?.family ?? "");
}

/** @param {Part} part @param {import("./run.js").Lock} lock */
function statusOf({ phase, decision, held, wanted, variables }, lock) {
  const decided = decision !== undefined && `◆ ${decision}`;
  const isBlocked = computes(lock) && phase === "idle" && String(variables.get("waits_for")?.value ?? "") !== "";
  if (phase === "idle" || phase === "crashed") return [phase === "crashed" ? phase : isBlocked && "blocked", decided].filter(Boolean).join(" ");
  return computes(lock) ? "active" : [phase, claimWords(phase === "inside" ? held[0] : wanted[0], lock)].filter(Boolean).join(": ");
}

/** The parts of one lock. @param {import("./run.js").Run} run @param {Frame} frame @param {import("./run.js").Lock | undefined} lock @returns {ShownPart[]} */
export function partsOf(run, frame, lock) {
  const { parts } = lockFrame(run, frame, lock?.id);
  const used = run.locks.length > 1 ? run.locks.filter(({ id }) => frame.locks.has(id)) : [];
  return parts.map((part, rank) => {
    const named = (/** @type {string} */ phase) => used.filter(({ id }) => frame.locks.get(id)?.parts[rank].phase === phase).map((each) => lockName(each));
    const [holds, awaited] = [named("inside"), named("waiting")[0] ?? (part.phase === "waiting" && !lock?.recorded ? undefined : frame.waits.get(rank))];
    if (!lock || part.phase === "crashed" || (!holds.length && !awaited)) return { ...part, look: part.phase, status: lock ? statusOf(part, lock) : "" };
    const holding = holds.length > 2 ? `holds ${holds[0]} and ${holds.length - 1} more` : holds.length ? `holds ${holds.join(" and ")}` : part.phase === "inside" && "inside";
    return { ...part, look: awaited ? "waiting" : "inside", status: [holding, awaited && `waits for ${awaited}`].filter(Boolean).join("; ") };
  });
}
