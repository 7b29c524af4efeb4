// Writes the first steps of a run as scenario lines, so that a branch can start from any of them.

/** @param {import("../viewer/run.js").Run} run @param {import("../viewer/run.js").Step} step @param {number} number */
function messageWords(run, { head, message }, number) {
  const own = message ?? run.messages.find(({ send, ended }) => send.id === head.id && ended > number);
  const alike = run.messages.filter(({ send, sent, ended }) =>
    sent < number && ended >= number && send.rank === head.peer && send.peer === head.rank && send.type === head.type);
  const nth = own ? alike.indexOf(own) + 1 : 1;
  return `${run.names[head.peer ?? 0]} ${run.names[head.rank ?? 0]} ${head.type}${nth > 1 ? ` ${nth}` : ""}`;
}

/** @param {import("../viewer/run.js").Run} run @param {import("../viewer/run.js").Step} step @param {number} number */
function lineFor(run, step, number) {
  const { event, rank, peer, type, text, units, partial, clock } = step.head;
  if (rank === undefined) return `${event} ${text ?? ""}`.trim();
  if (type) return `${event === "receive" ? "deliver" : event} ${messageWords(run, step, number)}`;
  if (peer !== undefined) return `send ${run.names[rank]} ${run.names[peer]}`;
  const counted = partial || (event === "request" && units !== 1);
  return `${event} ${run.names[rank]}${counted ? ` units ${units}` : ""}${event === "clock" ? ` ${clock}` : ""}`;
}

/** @param {import("../viewer/run.js").Run} run @param {number} at */
export function transcript(run, at) {
  /** @type {string[][]} */
  let sides = [];
  const sideOf = (/** @type {number | undefined} */ rank) => sides.findIndex((side) => side.includes(run.names[rank ?? 0]));
  return run.steps.slice(0, at).flatMap((step, index) => {
    const { event, text, rank, peer } = step.head;
    if (event === "partition" || event === "heal") sides = (text ?? "").split(" | ").map((side) => side.split(" "));
    // A partition loses messages by itself.
    const implied = event === "init" || (event === "drop" && sideOf(rank) !== sideOf(peer));
    if (implied || (event === "crash" && step.head.partial)) return [];
    const next = run.steps[index + 1]?.head;
    const sends = step.rest.filter((follower) => follower.event === "send").length;
    const fuse = next?.event === "crash" && next.partial ? [`crash ${run.names[rank ?? 0]} after ${sends}`] : [];
    return [...fuse, lineFor(run, step, index + 1)];
  });
}
