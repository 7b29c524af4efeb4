// The stretches of a run in which a process waits, is inside or has crashed, or in which a token rests.

/** `track` keeps the spans of one process's locks apart. One of the phase "keeps" has the token's `kind`.
 * @typedef {{rank: number, lock: number, phase: string, from: number, to: number, track: number, kind?: import("./run.js").Kind}} Span */

const MOST_TRACKS = 6;

/** The phase that an event starts, or undefined if it changes none. @param {import("./run.js").RunEvent} event */
export function phaseAfter(event) {
  if (event.partial && event.event !== "crash") return undefined;
  return { request: "waiting", enter: "inside", exit: "idle", cancel: "idle", refuse: "idle", crash: "crashed", recover: "idle" }[event.event];
}

/** @param {import("./run.js").Run} run */
function findRests(run) {
  /** @type {Span[][]} */
  const open = run.names.map(() => []);
  return run.steps.flatMap(({ head: { state, rank = 0, lock = 0 } }, index) => {
    if (state?.keeps === undefined) return [];
    for (const span of open[rank].filter((each) => each.lock === lock)) span.to = index + 1;
    const begun = [state.keeps ?? []].flat()
      .map((name, track) => ({ rank, lock, phase: "keeps", from: index + 1, to: Infinity, track, kind: run.kinds.get(`${lock} ${name}`) }));
    open[rank] = [...open[rank].filter((each) => each.lock !== lock), ...begun];
    return begun;
  });
}

/** @param {import("./run.js").Run} run */
export function findSpans(run) {
  /** @type {Span[]} */
  const spans = [];
  /** @type {Map<number | undefined, Span>[]} */
  const open = run.names.map(() => new Map());
  run.steps.forEach((step, index) => {
    for (const event of [step.head, ...step.rest]) {
      const [phase, { rank = 0, lock = 0 }] = [phaseAfter(event), event];
      if (!phase) continue;
      const ended = [lock, event.answers].flatMap((id) => open[rank].get(id) ?? []);
      for (const before of ended) {
        before.to = index + 1;
        open[rank].delete(before.lock);
      }
      if (phase === "idle") continue;
      const taken = open[rank].size < MOST_TRACKS ? [...open[rank].values()].map(({ track }) => track) : [];
      let track = ended[0]?.track ?? 0;
      while (taken.includes(track)) track++;
      const span = { rank, lock, phase, from: index + 1, to: Infinity, track };
      open[rank].set(lock, span);
      spans.push(span);
    }
  });
  return spans.concat(findRests(run));
}
