// The parts of the page that are words: variables, the step's story, the legend and the summary.
import { html, svg } from "./dom.js";
import { statusOf } from "./network.js";
import { failuresOf, inFlight, lockName } from "./run.js";

const ROLES = ["holds_token", "points_to", "waits_for"];
const MOST_SERVED = 8;
const MOST_LISTED = 60;
const LINES_AROUND = 3;

/** @param {import("./frame.js").Variable} variable @returns {import("./dom.js").Child[]} */
function valueParts({ value, served }) {
  if (typeof value === "boolean") return [value ? "yes" : "no"];
  if (!Array.isArray(value)) return [typeof value === "object" ? JSON.stringify(value) : String(value)];
  const struck = served.slice(-MOST_SERVED).flatMap((item) => [html("s", {}, item), " "]);
  return [served.length > MOST_SERVED && "… ", ...struck, value.join(" ") || (!served.length && "none")];
}

/** @param {Map<string, import("./frame.js").Variable>} variables @param {number} at 0 to mark no changes */
export function variableList(variables, at) {
  const shown = [...variables].filter(([name]) => !ROLES.includes(name));
  return html("div", { class: "variables" }, ...shown.map(([name, variable]) =>
    html("span", { class: variable.changed === at ? "variable changed" : "variable", "data-name": name }, html("i", {}, `${name} `), ...valueParts(variable))));
}

/**
 * @param {string} name @param {import("./frame.js").Part} part @param {import("./run.js").Lock | undefined} lock
 * @param {number} at @param {boolean} current
 */
export function card(name, part, lock, at, current) {
  const star = part.variables.get("holds_token")?.value === true ? " ★" : "";
  return html("div", { class: current ? "card current" : "card" },
    html("div", { class: "who" }, html("b", {}, name + star), html("span", { class: part.blockedBy ? "waiting" : part.phase }, lock && statusOf(part, lock))),
    variableList(part.variables, at));
}

/** The program's lines round the step's own. @param {import("./run.js").Run} run @param {number} at */
export function sourceOf(run, at) {
  const step = run.steps[at - 1];
  const { site, caller } = [step?.head, ...(step?.rest ?? [])].find((event) => event?.site) ?? {};
  return [site, caller].flatMap((place, depth) => {
    if (!place) return [];
    const [, name, number] = /^(.*):(\d+)$/.exec(place) ?? [];
    const [own, around] = [Number(number), depth ? 0 : LINES_AROUND];
    const first = Math.max(1, own - around);
    const lines = (run.sources.get(name) || undefined)?.split(/\r?\n/).slice(first - 1, own + around) ?? [];
    const indent = Math.min(...lines.map((line) => line.search(/\S/)).filter((width) => width >= 0));
    return [html("b", {}, depth ? `called from ${place}` : place),
      ...lines.map((line, index) => html("pre", { class: first + index === own ? "here" : "" }, html("i", {}, `${first + index} `), line.slice(indent)))];
  });
}

/** Whether this step loses the only token. @param {import("./run.js").Run} run @param {import("./frame.js").Frame} frame */
function losesToken(run, { at, locks }) {
  const { head, message } = run.steps[at - 1];
  const parts = locks.get(head.lock)?.parts ?? [];
  const holders = parts.filter(({ variables }) => variables.get("holds_token")?.value === true);
  const isGone = holders.every(({ phase }) => phase === "crashed") && !inFlight(run, at).some(({ kind }) => kind.isToken);
  return isGone && (message ? message.lost && message.kind.isToken : head.event === "crash" && holders.some((part) => part === parts[head.rank ?? 0]));
}

/** The outcome in a line or two; the summary has the rest. @param {import("./run.js").Run} run */
export function verdictLines(run) {
  const failures = failuresOf(run);
  const gist = (/** @type {string} */ text) => text.split("\n").filter((line, index) => !index || line.startsWith("the cycle")).join("; ");
  if (failures.length) return failures.slice(0, 2).map(({ property, text }) => html("div", { class: "verdict broken" }, html("b", {}, `${property} VIOLATED: `), `${gist(text)}.`));
  const held = new Set(run.summary?.locks.flatMap(({ findings }) => findings.filter(({ verdict }) => verdict === "held").map(({ property }) => property)));
  const doubt = run.summary?.doubt ?? (run.summary?.interrupted ? "the trace ends before the program did" : undefined);
  return [html("div", { class: doubt || !held.size ? "verdict" : "verdict held" }, html("b", {}, "The end. "),
    doubt ? `The verdict is incomplete: ${doubt}.` : held.size ? `These held: ${[...held].join(", ")}.` : "There was nothing to check.")];
}

/** @param {import("./run.js").Run} run @param {import("./frame.js").Frame} frame */
export function story(run, frame) {
  const { at, narration } = frame;
  if (at <= run.start) {
    const reasons = run.steps.slice(0, at).filter(({ head }) => head.text).slice(0, 2).map(({ head }) => `${head.words}: ${head.text}.`);
    return [html("div", {}, run.locks[0]?.summary), html("div", { class: "narration" }, [...reasons, "Press → for the next step."].join(" "))];
  }
  const { head, rest } = run.steps[at - 1];
  const outcomes = rest.filter(({ event }) => event !== "send").map(({ words }) => ` ${words}.`).join("");
  return [
    head.event !== "say" && html("div", { class: "step" }, html("b", {}, head.words), head.text ? `: ${head.text}.` : ".",
      head.sends && ` It sends ${head.sends}.`, html("b", {}, outcomes)),
    losesToken(run, frame) && html("div", { class: "verdict broken" }, html("b", {}, "The token is lost.")),
    narration !== undefined && html("div", { class: narration === at ? "narration fresh" : "narration" },
      narration === at ? "» " : `» At step ${narration - run.start}: `, run.steps[narration - 1].head.text),
  ];
}

/** @param {import("./run.js").Run} run @param {import("./run.js").Lock | undefined} lock */
export function legend(run, lock) {
  const signs = [
    run.spans.some(({ phase }) => phase === "inside") && `red bar, square: ${["termination", "deadlock"].includes(lock?.family ?? "") ? "active" : "inside"}`,
    run.spans.some(({ phase }) => phase === "waiting") && "dotted: waiting",
    `numbers: ${run.steps[0]?.head.vector ? "vector" : "Lamport"} clocks`,
    run.steps.some(({ head }) => head.state?.holds_token) && "★ has the token",
    "✕ lost or crashed",
    run.steps.some(({ rest }) => rest.some(({ event }) => event === "decide")) && "◆ decides",
    lock?.points_to && `grey arrow from A to B: A ${lock.points_to} B`,
    lock?.layout.shape === "quorums" && "ringed: the quorum of the process that you click",
    run.partitions.length > 0 && "tinted: the sides of a partition",
    lock?.traitors && "a traitor's messages show their value",
    "click a dot: its causal past (left) and future (right)",
  ];
  return [
    ...[...run.kinds.values()].filter((kind) => kind.lock === lock?.id).map((kind) => html("span", { class: "kind" },
      svg("svg", { style: `color: ${kind.colour}` }, svg("path", { d: "M0 5H34", "stroke-dasharray": kind.dashes })),
      html("b", { style: `color: ${kind.colour}` }, kind.short), kind.short === kind.name ? "" : ` ${kind.name}`, kind.meaning && `: ${kind.meaning}`)),
    html("span", { class: "soft" }, signs.filter(Boolean).join(" · ")),
  ];
}

/** @param {string} label @param {import("./dom.js").Child[]} words */
function summaryLine(label, ...words) {
  return html("div", {}, html("b", {}, `${label} `), ...words);
}

/** @param {import("./run.js").Finding} finding */
function findingLine({ property, verdict, promised, text }) {
  const [word, look] = verdict !== "violated" ? [verdict, verdict === "held" ? "held" : "soft"] : promised ? ["VIOLATED", "broken"] : ["not promised", "soft"];
  return summaryLine(property, html("b", { class: look }, word), `: ${text}`);
}

/** @param {import("./run.js").Run} run @param {import("./run.js").Summary} summary */
export function summaryOf(run, summary) {
  const locks = summary.locks.slice(0, MOST_LISTED).flatMap(({ order, messages, by_type: counts, findings, ranks, decisions }, index) => {
    const lock = run.locks[index];
    const entrants = order.slice(0, MOST_LISTED).map((rank) => run.names[rank]).join(" ") + (order.length > MOST_LISTED ? " …" : "");
    const setUp = lock.types.filter((type) => type.sets_up && counts[type.name]).map(({ name }) => name);
    const once = setUp.reduce((sum, type) => sum + counts[type], 0);
    const types = Object.entries(counts).filter(([type, count]) => count && !setUp.includes(type)).map(([type, count]) => `${count} ${type}`).join(", ");
    return [
      run.locks.length > 1 && summaryLine(`[${lockName(run, lock)}]`, lock.algorithm),
      order.length > 0 && summaryLine("order", entrants),
      decisions && summaryLine("last decisions", decisions.flatMap((value, rank) =>
        (value === null ? [] : [`${run.names[rank]}: ${lock.family === "election" ? run.names[Number(value)] : [value].flat().join(" ")}`])).join(", ") || "none"),
      summaryLine("messages", String(messages - once), types && ` (${types})`, lock.theory && `; theory: ${lock.theory}`),
      once > 0 && summaryLine("set-up", `${once} more, sent only once (${setUp.join(", ")})`),
      ranks && summaryLine("entries", ranks.map(({ entries }, rank) => `${run.names[rank]}: ${entries}`).join(", ")),
      ...findings.map(findingLine),
    ];
  });
  const unmet = summary.expectations.filter(({ result }) => result === "failed");
  return [
    ...locks,
    ...unmet.map(({ text, found }) => summaryLine("NOT MET", `${text}, but ${found}`)),
    run.warning && summaryLine("warning", run.warning),
    summary.interrupted && summaryLine("interrupted", "the trace ends before the program did"),
    summary.doubt && summaryLine("INCOMPLETE", summary.doubt),
  ];
}
