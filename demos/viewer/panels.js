// The parts of the page that tell of one step: variables, the program's source, the step's story and the legend.
import { html, prose, svg } from "./dom.js";
import { computes } from "./frame.js";
import { inFlight } from "./run.js";

const ROLES = ["holds_token", "points_to", "waits_for", "keeps"];
const MOST_SERVED = 8;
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

/** @param {string} name @param {import("./frame.js").ShownPart} part @param {number} at @param {boolean} current */
export function card(name, part, at, current) {
  const star = part.variables.get("holds_token")?.value === true ? " ★" : "";
  return html("div", { class: current ? "card current" : "card" },
    html("div", { class: "who" }, html("b", {}, name + star), html("span", { class: part.look }, part.status)),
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
    return html("div", {}, html("b", {}, depth ? `called from ${place}` : place),
      ...lines.map((line, index) => html("pre", { class: first + index === own ? "here" : "" }, html("i", {}, `${first + index} `), line.slice(indent))));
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

/** @param {import("./run.js").Run} run @param {import("./frame.js").Frame} frame */
export function story(run, frame) {
  const { at, narration } = frame;
  if (at <= run.start) {
    const reasons = run.steps.slice(0, at).filter(({ head }) => head.text).slice(0, 2).map(({ head }) => `${head.words}: ${head.text}.`);
    return [html("div", {}, ...prose(run.locks[0]?.summary)), html("div", { class: "narration" }, [...reasons, "Press → for the next step."].join(" "))];
  }
  const { head, rest, message } = run.steps[at - 1];
  const outcomes = rest.filter(({ event }) => event !== "send").map(({ words }) => ` ${words}.`).join("");
  return [
    head.event !== "say" && html("div", { class: "step" }, html("b", {}, head.words), ...(!head.text ? ["."] : head.lock === undefined ? [`: ${head.text}.`] : prose(`: ${head.text}.`)),
      head.sends && ` It sends ${head.sends}.`, html("b", {}, outcomes)),
    (losesToken(run, frame) || (message?.lost && message.kind.isKept)) &&
      html("div", { class: "verdict broken" }, html("b", {}, `${message?.kind.isKept ? message.kind.name : "The token"} is lost.`)),
    narration !== undefined && html("div", { class: narration === at ? "narration fresh" : "narration" },
      narration === at ? "» " : `» At step ${narration - run.start}: `, run.steps[narration - 1].head.text),
  ];
}

/** @param {import("./run.js").Run} run @param {import("./run.js").Lock | undefined} lock @param {{marks: boolean, waits: boolean}} drawn */
export function legend(run, lock, drawn) {
  const signs = [
    run.spans.some(({ phase }) => phase === "inside") && `red bar, square: ${computes(lock) ? "active" : "inside"}`,
    run.spans.some(({ phase }) => phase === "waiting") && "dotted: waiting",
    drawn.marks && "outlined: the sections at fault",
    drawn.waits && `curved arrow from A to B: A waits for B${lock?.recorded ? " (dashed: as far as the run shows)" : ""}`,
    `numbers: ${run.steps[0]?.head.vector ? "vector clocks" : lock?.family === "time" ? "what the clocks read" : "Lamport clocks"}`,
    run.steps.some(({ head }) => head.state?.holds_token) && "★ has the token",
    !lock?.recorded && "✕ lost or crashed",
    run.steps.some(({ rest }) => rest.some(({ event }) => event === "decide")) && "◆ decides",
    lock?.points_to && `grey arrow from A to B: A ${lock.points_to} B`,
    lock?.layout.shape === "quorums" && "ringed: the quorum of the process that you click",
    run.partitions.length > 0 && "tinted: the sides of a partition",
    lock?.traitors && "a traitor's messages show their value",
    "click a dot: its causal past (left) and future (right)",
  ];
  return [
    ...[...run.kinds.values()].filter((kind) => kind.lock === lock?.id || (lock?.recorded && kind.lock === run.locks.find(({ recorded }) => recorded)?.id)).map((kind) => html("span", { class: "kind" },
      svg("svg", { style: `color: ${kind.colour}` }, svg("path", { d: "M0 5H34", "stroke-dasharray": kind.dashes })),
      html("b", { style: `color: ${kind.colour}` }, kind.short), kind.short === kind.name ? "" : ` ${kind.name}`, ...prose(kind.meaning && `: ${kind.meaning}`))),
    html("span", { class: "soft" }, signs.filter(Boolean).join(" · ")),
  ];
}
