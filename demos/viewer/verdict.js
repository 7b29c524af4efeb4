// What the verifier has found, in words. It says nothing that `lmx show` does not.
import { html, listed, prose } from "./dom.js";
import { lockName } from "./run.js";

/** `step` is where it shows best, which is Infinity if the page has been cut before that.
 * `shownBy` lists the steps that prove it.
 * @typedef {import("./run.js").Finding & {lock: import("./run.js").Lock, step: number, shownBy: number[]}} Failure */

const MOST_LISTED = 60;
const MOST_TOLD = 3;
const MOST_RANKS_TOLD = 12;
/** These fail by what never happens. */
const AT_THE_END = ["service", "termination"];

/** @param {import("./run.js").Finding} finding */
const fails = ({ verdict, promised }) => verdict === "violated" && promised;

/** What is promised and does not hold, each once. @param {import("./run.js").Run} run @returns {Failure[]} */
export function failuresOf(run) {
  const all = run.summary?.locks.flatMap(({ findings }, index) => findings.filter(fails).map((finding) => {
    const steps = finding.witnesses.map((event) => run.stepOf[event] ?? Infinity).sort((a, b) => a - b);
    const step = (!AT_THE_END.includes(finding.property) && steps.at(-1)) || (run.isCut ? Infinity : run.steps.length);
    return { ...finding, lock: run.locks[index], shownBy: steps.filter(Number.isFinite), step };
  })) ?? [];
  return [...new Map(all.map((failure) => [failure.text, failure])).values()].sort((a, b) => Math.sign(a.step - b.step) || 0);
}

/** The sections that should not have been together. @param {import("./run.js").Run} run */
export function sectionsAtFault(run) {
  return failuresOf(run).filter(({ property }) => ["exclusion", "capacity"].includes(property)).map(({ lock, shownBy, step }) => ({
    step, spans: shownBy.flatMap((entry) => run.spans.find((span) => span.lock === lock.id && span.phase === "inside"
      && span.rank === run.steps[entry - 1].head.rank && span.from <= entry && entry < span.to) ?? []) }));
}

/** The finding that says who is left waiting for whom. @param {import("./run.js").Run} run */
export function standstillOf(run) {
  const stuck = run.summary?.locks.flatMap(({ findings }) => findings).filter(({ waits }) => waits && !run.isCut) ?? [];
  return stuck.find(({ cycle }) => cycle) ?? stuck.at(0);
}

/** "P2 waits for tag 2 from P0 and P1". Unless an answer is missing, the fault may well be where another of its threads waits.
 * @param {import("./run.js").Run} run @param {import("./run.js").Wait[]} own @param {import("./run.js").RunEvent[]} threads */
function waitSentence(run, own, threads) {
  const [{ rank, inferred }] = own;
  const awaited = [...Map.groupBy(own, (wait) => wait.for)].map(([what, same]) => {
    const others = same.flatMap(({ on }) => run.names[on ?? -1] ?? []);
    return run.locks.some(({ name }) => name === what) ? `for ${what}, which ${others[0]} holds` : `for ${what} from ${listed(others) || "any rank"}`;
  });
  const elsewhere = inferred ? [] : threads.filter((wait) => wait.rank === rank && !wait.awaited).map(({ text }) => text);
  return `${run.names[rank]} ${inferred ? "seems to wait" : "waits"} ${[...elsewhere, ...awaited].join("; and ")}`;
}

/** A program's hang has a long line for each rank, which the summary keeps. @param {import("./run.js").Run} run @param {Failure} failure */
function detailsOf(run, { text, lock, waits, cycle, shownBy }) {
  const lines = text.split("\n").slice(1);
  if (!lock.recorded || !waits) return lines;
  const threads = shownBy.map((step) => run.steps[step - 1].head);
  const byRank = Map.groupBy(waits, ({ rank }) => rank);
  const sentences = [...byRank].filter(([rank]) => !cycle?.includes(rank)).map(([, own]) => waitSentence(run, own, threads));
  const others = threads.filter(({ rank = 0 }) => !byRank.has(rank)).map(({ rank = 0, text: where }) => `${run.names[rank]} waits ${where}`);
  return [...lines.filter((line) => line.startsWith("the cycle")), ...[...sentences, ...others].slice(0, MOST_RANKS_TOLD), ...lines.filter((line) => line.startsWith("sent and never"))];
}

/** Others quote the program's own lines. @param {import("./run.js").Finding} finding @param {string} text */
function findingWords({ property }, text) {
  return property === "service" ? prose(text) : [text];
}

/** @param {import("./run.js").Run} run @param {Failure} failure @param {((step: number, words: string) => Element) | undefined} link */
function failureLine(run, failure, link) {
  const [first, ...rest] = failure.text.split("\n");
  const where = run.locks.length > 1 && failure.lock.name ? `[${failure.lock.name}] ` : "";
  const gist = [first, ...(link ? [] : rest.filter((line) => line.startsWith("the cycle")))].join("; ");
  const line = html("div", { class: "verdict broken" }, html("b", {}, `${where}${failure.property} VIOLATED: `), ...findingWords(failure, `${gist}. `));
  if (!link) return [line];
  const earlier = AT_THE_END.includes(failure.property) && failure.waits ? [] : [...new Set(failure.shownBy)].filter((step) => step !== failure.step).slice(0, MOST_TOLD);
  const told = (/** @type {number} */ step) => run.steps[step - 1].rest.find(({ event }) => event !== "send")?.words ?? run.steps[step - 1].head.words;
  line.append(failure.step < Infinity ? link(failure.step, `Go to step ${failure.step - run.start}`) : "The page ends before that. ",
    ...earlier.map((step) => link(step, `step ${step - run.start}: ${told(step)}`)));
  return [line, html("ul", { class: "evidence" }, ...detailsOf(run, failure).map((detail) => html("li", {}, ...findingWords(failure, detail))))];
}

/** A property counts only as far as it has held: for every lock, or for so many. @param {import("./run.js").Summary} summary */
function heldWords(summary) {
  const byProperty = [...Map.groupBy(summary.locks.flatMap(({ findings }) => findings), ({ property }) => property)]
    .map(([property, all]) => ({ property, all: all.length, held: all.filter(({ verdict }) => verdict === "held").length }));
  const everywhere = byProperty.filter(({ all, held }) => held === all).map(({ property }) => property);
  const partly = byProperty.filter(({ all, held }) => held && held < all).map(({ property, all, held }) => `${property} for ${held} of ${all}`);
  return [everywhere.length && `These held: ${everywhere.join(", ")}.`, partly.length && `Only for some locks: ${partly.join(", ")}.`].filter(Boolean).join(" ");
}

/** The properties in a line or two; the summary has the rest. With `link`, a failure gets its evidence.
 * @param {import("./run.js").Run} run @param {import("./run.js").Summary} summary @param {(step: number, words: string) => Element} [link] */
export function verdictLines(run, summary, link) {
  const failures = failuresOf(run);
  const broken = [
    ...failures.slice(0, MOST_TOLD).flatMap((failure) => failureLine(run, failure, link)),
    ...(failures.length > MOST_TOLD ? [html("div", { class: "verdict broken" }, `The summary has ${failures.length - MOST_TOLD} more.`)] : []),
    ...summary.expectations.filter(({ result }) => result === "failed").slice(0, MOST_TOLD)
      .map(({ text, found }) => html("div", { class: "verdict broken" }, html("b", {}, "NOT MET: "), `${text}, but ${found}.`)),
  ];
  if (broken.length) return broken;
  const held = heldWords(summary);
  if (summary.doubt) return [html("div", { class: "verdict" }, `The verdict is incomplete: ${summary.doubt}.`)];
  if (summary.interrupted) return [html("div", { class: "verdict" }, `The trace ends before the program did, and is judged as far as it goes. ${held}`)];
  if (standstillOf(run)) return [html("div", { class: "verdict soft" }, `The algorithm has done its job. ${held}`)];
  return [html("div", { class: held ? "verdict held" : "verdict" }, held || "There was nothing to check.")];
}

/** @param {import("./run.js").Run} run @param {import("./run.js").Summary} summary */
function outcomeOf(run, { locks }) {
  const [own, order] = [locks.find(({ outcome }) => outcome)?.outcome, locks.flatMap((lock) => lock.order)];
  if (own || failuresOf(run).length) return own;
  if (order.length > 12 || (order.length > 1 && locks.length > 1)) return `there were ${order.length} entries`;
  if (order.length) return `${listed(order.map((rank) => run.names[rank]))} entered${order.length > 1 ? ", in that order" : ""}`;
  const clockOf = (/** @type {number} */ rank) => run.steps.findLast(({ head }) => head.rank === rank)?.head.clock ?? 0;
  return run.locks[0]?.family === "clocks" && !run.locks[0].recorded ? `the clocks stand at ${listed(run.names.map((name, rank) => `${clockOf(rank)} (${name})`))}` : undefined;
}

/** What came of the run, right or not. @param {import("./run.js").Run} run @param {import("./run.js").Summary} summary */
export function outcomeLine(run, summary) {
  const outcome = outcomeOf(run, summary);
  return html("div", { class: outcome && standstillOf(run)?.cycle ? "outcome broken" : "outcome" }, html("b", {}, outcome ? "The end: " : "The end"), outcome, ". ");
}

/** @param {string} label @param {import("./dom.js").Child[]} words */
function summaryLine(label, ...words) {
  return html("div", {}, html("b", {}, `${label} `), ...words);
}

/** @param {import("./run.js").Finding} finding */
function findingLine(finding) {
  const { property, verdict, promised, text } = finding;
  const [word, look] = verdict !== "violated" ? [verdict, verdict === "held" ? "held" : "soft"] : promised ? ["VIOLATED", "broken"] : ["not promised", "soft"];
  return summaryLine(property, html("b", { class: look }, word), ...findingWords(finding, `: ${text}`));
}

/** @param {import("./run.js").Run} run @param {import("./run.js").Summary} summary */
export function summaryOf(run, summary) {
  const locks = summary.locks.flatMap(({ order, messages, by_type: counts, findings, ranks, outcome }, index) => {
    const lock = run.locks[index];
    if (index >= MOST_LISTED ? !findings.some(fails) : lock.recorded && !findings.length) return [];
    const entrants = order.slice(0, MOST_LISTED).map((rank) => run.names[rank]).join(" ") + (order.length > MOST_LISTED ? " …" : "");
    const setUp = lock.types.filter((type) => type.sets_up && counts[type.name]).map(({ name }) => name);
    const once = setUp.reduce((sum, type) => sum + counts[type], 0);
    const types = Object.entries(counts).filter(([type, count]) => count && !setUp.includes(type)).map(([type, count]) => `${count} ${type}`).join(", ");
    return [
      run.locks.length > 1 && summaryLine(`[${lockName(lock)}]`, lock.algorithm),
      order.length > 0 && summaryLine("order", entrants),
      outcome && summaryLine("outcome", outcome),
      (lock.types.length > 0 || !lock.recorded) && summaryLine("messages", String(messages - once), types && ` (${types})`, lock.theory && `; theory: ${lock.theory}`),
      once > 0 && summaryLine("set-up", `${once} more, sent only once (${setUp.join(", ")})`),
      ranks && summaryLine("entries", ranks.map(({ entries }, rank) => `${run.names[rank]}: ${entries}`).join(", ")),
      ...findings.map(findingLine),
    ];
  });
  const unmet = summary.expectations.filter(({ result }) => result === "failed");
  return [
    ...locks,
    summary.locks.length > MOST_LISTED && html("div", { class: "soft" }, "Of the other locks, only those that failed are listed."),
    ...unmet.map(({ text, found }) => summaryLine("NOT MET", `${text}, but ${found}`)),
    run.warning && summaryLine("warning", run.warning),
    summary.interrupted && !run.couldNotGoOn && summaryLine("interrupted", "the trace ends before the program did"),
    summary.doubt && summaryLine(failuresOf(run).length ? "also" : "INCOMPLETE", summary.doubt),
  ];
}
