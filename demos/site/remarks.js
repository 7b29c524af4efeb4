// What the playground says beside the viewer's own story.

const MOST_TO_COME = 4;

/** @param {import("./engine.js").Offers} offers */
export function outlookWords({ tick, toCome }) {
  const more = toCome.length > MOST_TO_COME ? `; and ${toCome.length - MOST_TO_COME} more` : "";
  return [tick > 0 && `It is tick ${tick}, and new times count from here.`,
    toCome.length > 0 && `Still to come: ${toCome.slice(0, MOST_TO_COME).join("; ")}${more}`].filter(Boolean).join(" ");
}

/**
 * It is told at its step, and recalled afterwards, since the harm may show much later.
 * @param {import("../viewer/run.js").Run} run @param {import("./engine.js").Overtaking[]} overtakings @param {number} at
 */
export function overtakingWords({ names, locks, start }, overtakings, at) {
  const latest = overtakings.filter(({ step }) => step <= at).at(-1);
  if (!latest) return "";
  const { step, from, to, type, older } = latest;
  const what = `${type} overtook an older ${older} from ${names[from]} to ${names[to]}`;
  return `${step === at ? "This" : `At step ${step - start},`} ${what}. ${locks[0].algorithm.split(" ")[0]} needs FIFO channels, so its promises no longer apply.`;
}

/** @param {{kept: string, dropped: string}} parts of a set-up, after a menu has changed */
export function inheritanceWords({ kept, dropped }) {
  return [kept && `Kept from the last set-up: ${kept}.`, dropped && `Left behind: ${dropped}.`].filter(Boolean).join(" ");
}
