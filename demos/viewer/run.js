// A run's JSON objects, arranged into steps and messages. It knows no algorithm.
import { findSpans } from "./spans.js";

/** @typedef {string | number | boolean | null | (string | number)[]} Value */
/**
 * @typedef {object} RunEvent
 * @property {string} event @property {number} [rank] @property {number} [clock] @property {number} [lock]
 * @property {number} [peer] @property {string} [type] @property {number} [id] @property {number} [units]
 * @property {number[]} [vector] @property {boolean} [partial] @property {string} [text] @property {Value} [value]
 * @property {Record<string, Value>} [state] @property {Record<string, Value>} [payload]
 * @property {string} [mode] @property {number} [group] @property {string} [keys] @property {string} [for]
 * @property {number[]} [takes] @property {number[]} [gives]
 * @property {string} [site] @property {string} [caller] @property {string} [awaited] @property {number[]} [items]
 * @property {number} time @property {number} [about] the lock that a printed line is about
 * @property {number} [answers] the lock that an entry's request had named, if that is another
 * @property {number} column @property {string} words @property {string} [sends] @property {string} [decision]
 */
/**
 * @typedef {object} Lock
 * @property {number} id @property {string} name @property {string} algorithm @property {string} family
 * @property {string} [summary] @property {string} [theory] @property {string} [points_to]
 * @property {number} capacity @property {number[]} members @property {number[]} [traitors]
 * @property {boolean} [recorded] @property {number[]} [values] @property {boolean} [obeys_first]
 * @property {{shape: string, first: number, links: number[][]}} layout
 * @property {{name: string, meaning?: string, sets_up?: boolean}[]} types
 */
/** @typedef {{rank: number, on?: number, for?: string, inferred?: boolean}} Wait */
/** @typedef {{property: string, verdict: string, promised: boolean, untested?: boolean, text: string, witnesses: number[], cycle?: number[], waits?: Wait[]}} Finding */
/**
 * @typedef {object} Summary
 * @property {boolean} ok @property {boolean} interrupted @property {string} [doubt]
 * @property {{lock: number, messages: number, order: number[], by_type: Record<string, number>, findings: Finding[],
 *   outcome?: string, ranks?: {entries: number, longest_wait: number}[]}[]} locks
 * @property {{result: string, text: string, found?: string}[]} expectations
 */
/** @typedef {{name: string, short: string, meaning?: string, colour: string, dashes: string, lock: number, isToken?: boolean, isKept?: boolean}} Kind */
/** Steps count from 1; `ended` is Infinity for a message that never arrives.
 * @typedef {{send: RunEvent, kind: Kind, from: number, to: number, sent: number, ended: number, lost: boolean}} Message */
/** @typedef {{head: RunEvent, rest: RunEvent[], message?: Message}} Step */
/**
 * @typedef {object} Run
 * @property {string} title @property {string} mode @property {string[]} names @property {Lock[]} locks
 * @property {Step[]} steps @property {Message[]} messages @property {import("./spans.js").Span[]} spans
 * @property {number[]} stepOf the step of each event
 * @property {Map<string, Kind>} kinds by lock and name
 * @property {Summary} [summary]
 * @property {string} [warning] @property {boolean} couldNotGoOn @property {boolean} isCut
 * @property {Map<string, string>} sources the text of a recorded program's files, by name
 * @property {{from: number, to: number, words: string, sides: number[][]}[]} partitions
 * @property {number} start how many steps only set the processes up
 */

const LOCKS_A_BLOCK = 2 ** 24;
const FOLLOWERS = ["send", "enter", "refuse", "decide"];
const DASHES = ["none", "8 3", "2 3", "10 3 2 3", "4 4", "14 4"];

/** @param {Lock[]} locks @param {number[]} colours for each type of each lock */
function kindsOf(locks, colours) {
  /** @type {Map<string, Kind>} */
  const kinds = new Map();
  for (const { id, types } of locks) {
    types.forEach(({ name, meaning }, index) => {
      let length = name.includes(" ") ? name.length : name.length > 4 ? 3 : 4;
      while (length < name.length && types.some((other) => other.name !== name && other.name.startsWith(name.slice(0, length)))) length++;
      const [colour, dashes] = [`var(--type${colours[kinds.size]})`, DASHES[index % DASHES.length]];
      kinds.set(`${id} ${name}`, { name, meaning, short: name.slice(0, length), colour, dashes, lock: id });
    });
  }
  return kinds;
}

/** The token is what a process sends first in a step in which it gives the token up. @param {Run} run */
function findTokens(run) {
  const holders = new Set();
  for (const { head, rest } of run.steps) {
    const [key, holds] = [`${head.rank} ${head.lock}`, head.state?.holds_token];
    const kind = holds === false && holders.delete(key) && run.kinds.get(`${head.lock} ${rest.find(({ type }) => type)?.type}`);
    if (kind) kind.isToken = true;
    if (holds) holders.add(key);
    for (const name of [head.state?.keeps ?? []].flat()) Object.assign(run.kinds.get(`${head.lock} ${name}`) ?? {}, { isKept: true });
  }
}

/** @param {Run} run */
function findPartitions(run) {
  run.steps.forEach(({ head: { event, text = "" } }, index) => {
    const last = run.partitions.at(-1);
    if (last?.to === Infinity && ["partition", "heal"].includes(event)) last.to = index + 1;
    if (event !== "partition") return;
    const sides = text.split(" | ").map((side) => side.split(" ").map((name) => run.names.indexOf(name)));
    run.partitions.push({ from: index + 1, to: Infinity, words: text, sides });
  });
}

/** @param {Run} run */
function linkMessages(run) {
  /** @type {Map<number | undefined, Message[]>} */
  const flying = new Map();
  /** @param {Message} message */
  const launch = (message) => {
    run.messages.push(message);
    flying.set(message.send.id, [...(flying.get(message.send.id) ?? []), message]);
  };
  run.steps.forEach((step, index) => {
    const { head } = step;
    const copies = flying.get(head.id);
    if (copies?.length && head.event === "duplicate") launch({ ...copies[0], sent: index + 1 });
    else if (copies?.length && head.id) {
      step.message = Object.assign(copies[0], { ended: index + 1, lost: head.event === "drop", to: head.rank });
      copies.shift();
    }
    for (const send of step.rest) {
      const kind = run.kinds.get(`${send.lock} ${send.type}`);
      if (kind) launch({ send, kind, from: send.rank ?? 0, to: send.peer ?? 0, sent: index + 1, ended: Infinity, lost: false });
    }
  });
}

/** Whether a recorded lock is that one, or one of its resources. @param {Lock} part @param {Lock} whole */
export function isPart(part, whole) {
  return part === whole || Boolean(part.recorded && whole.recorded && part.name.startsWith(`${whole.name} `));
}

/** A program may ask for any dock, and then enter dock 2. @param {Run} run */
function findAnswers(run) {
  const locks = new Map(run.locks.filter(({ recorded }) => recorded).map((lock) => [lock.id, lock]));
  /** @type {Map<number | undefined, Lock>} */
  const asked = new Map();
  for (const event of run.steps.flatMap(({ head, rest }) => [head, ...rest])) {
    const [lock, wanted] = [locks.get(event.lock ?? -1), asked.get(event.rank)];
    if (lock && event.event === "request") asked.set(event.rank, lock);
    if (lock && wanted && lock !== wanted && event.event === "enter" && (!wanted.name || isPart(lock, wanted))) event.answers = wanted.id;
  }
}

/** @param {any[]} objects @returns {Run} */
export function readRun([begin, ...objects]) {
  const summary = objects.at(-1)?.event === "summary" ? objects.pop() : undefined;
  /** @type {Step[]} */
  const steps = [];
  const stepOf = objects.map((event) => {
    if (FOLLOWERS.includes(event.event)) steps.at(-1)?.rest.push(event);
    else steps.push({ head: event, rest: [] });
    return steps.length;
  });
  const start = [...steps, undefined].findIndex((step) => step?.head.event !== "init");
  const { title, mode, processes: names, locks, warning } = begin;
  /** @type {Run} */
  const run = { title, mode, names, locks, warning, steps, stepOf, summary, start, kinds: kindsOf(locks, begin.colours), messages: [], spans: [], partitions: [],
    sources: new Map(begin.sources), couldNotGoOn: Boolean(begin.stuck || begin.failure), isCut: Boolean(begin.cut) };
  linkMessages(run);
  findAnswers(run);
  findTokens(run);
  run.spans = findSpans(run);
  findPartitions(run);
  return run;
}

/** The number is that of lmx_lock_number. @param {Lock} lock */
export function lockName(lock) {
  const block = Math.floor(lock.id / LOCKS_A_BLOCK);
  return lock.name || (lock.recorded && "MPI") || `${lock.family} #${block ? `${block}.` : ""}${(lock.id % LOCKS_A_BLOCK) + 1}`;
}

/** @param {Run} run @param {number} at */
export function inFlight(run, at) {
  return run.messages.filter((message) => message.sent <= at && at < message.ended);
}

/**
 * For each process, its last step that happened before this one, and its first that happened after.
 * @param {Run} run @param {number} selected
 */
export function causalCone(run, selected) {
  const past = run.names.map(() => 0);
  const future = run.names.map(() => Infinity);
  const origin = run.steps[selected - 1].head.rank ?? 0;
  past[origin] = future[origin] = selected;
  const [taken, given] = [new Set(), new Set()];
  for (let number = selected; number > 0; number--) {
    const { head, rest, message } = run.steps[number - 1];
    const rank = head.rank ?? 0;
    if ([head, ...rest].some(({ gives }) => gives?.some((key) => taken.has(key)))) past[rank] = Math.max(past[rank], number);
    if (number <= past[rank]) head.takes?.forEach((key) => taken.add(key));
    if (message && !message.lost && number <= past[message.to]) {
      past[message.from] = Math.max(past[message.from], sendingStep(run, message));
    }
  }
  for (let number = selected; number <= run.steps.length; number++) {
    const { head, rest, message } = run.steps[number - 1];
    const rank = head.rank ?? 0;
    if (head.takes?.some((key) => given.has(key))) future[rank] = Math.min(future[rank], number);
    if (message && !message.lost && sendingStep(run, message) >= future[message.from]) {
      future[message.to] = Math.min(future[message.to], number);
    }
    if (number >= future[rank]) [head, ...rest].forEach(({ gives }) => gives?.forEach((key) => given.add(key)));
  }
  return { past, future };
}

/** A duplicate is in flight from a later step than the one that sent it. @param {Run} run @param {Message} message */
function sendingStep(run, message) {
  let number = message.sent;
  while (!run.steps[number - 1].rest.includes(message.send)) number--;
  return number;
}
