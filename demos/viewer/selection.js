// Which steps of a long run the page stops at and draws, and the controls that choose them.
import { html, menu } from "./dom.js";

/** @typedef {{only?: string, ranks?: string, lock?: string}} Chosen */

/** @type {Record<string, string[]>} */
const EVENTS_OF = {
  notes: ["note", "say"],
  sections: ["request", "enter", "exit", "cancel", "refuse", "wait"],
  messages: ["send", "receive", "drop", "duplicate", "call", "return", "own note"],
};

/** A lock's own notes tell how it works, as its messages do. @param {{event: string, lock?: number}} event */
const kindOf = ({ event, lock }) => (event === "note" && lock !== undefined ? "own note" : event);

/** A list such as "0,2-3". A part that makes no sense is skipped. @param {string} list @param {string[]} names */
function ranksIn(list, names) {
  /** @param {string} word */
  const rankOf = (word) => (/^\d+$/.test(word) ? Number(word) : names.findIndex((name) => name.toLowerCase() === word.toLowerCase()));
  const ranges = list.split(/[\s,]+/).filter(Boolean).map((part) => (rankOf(part) >= 0 ? [part] : part.split("-")).map(rankOf));
  return names.map((_, rank) => !ranges.length || ranges.some(([first, last = first]) => first >= 0 && first <= rank && rank <= last));
}

export class Selector {
  /** @param {() => void} change */
  constructor(change) {
    this.only = menu("Show", [["", "Every step"], ...Object.keys(EVENTS_OF).map((kind) => [kind, `Only ${kind}`])], change);
    this.ranks = html("input", { "aria-label": "Ranks", placeholder: "Ranks, as in 0,2-3", size: 16, input: change });
  }

  /** @param {Chosen} chosen */
  choose({ only = "", ranks = "" }) {
    const kinds = only.toLowerCase();
    if (![...this.only.options].some(({ value }) => value === kinds)) this.only.append(html("option", { value: kinds }, `Only ${kinds}`));
    this.only.value = kinds;
    this.ranks.value = ranks;
  }

  /** For each step, whether it is shown. @param {import("./run.js").Run} run @param {Set<number> | undefined} locks */
  shown(run, locks) {
    const kinds = this.only.value.split(/[\s,]+/).flatMap((kind) => EVENTS_OF[kind] ?? []);
    const ranks = ranksIn(this.ranks.value, run.names);
    // A line that is about no lock is shown with one lock only if notes are asked for.
    const isChosen = (/** @type {number | undefined} */ lock) => !locks || (lock === undefined ? kinds.includes("note") : locks.has(lock));
    return run.steps.map(({ head, rest }) => (head.rank === undefined || ranks[head.rank])
      && [head, ...rest].some((event) => (!kinds.length || kinds.includes(kindOf(event))) && isChosen(event.about ?? event.lock)));
  }
}
