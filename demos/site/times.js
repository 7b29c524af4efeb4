// Turns what is typed in the playground's Times box into scenario lines.

/**
 * Words after a time complete its line, as in "P0@0 write P1@2 read". Gives undefined if the text does not start with a time.
 * @param {string} typed
 * @param {number} now the tick from which the times count
 * @param {string} input the lines' keyword
 * @param {string[]} usual what a request asks for. Typed words come after these, and so overrule them.
 */
export function timedLines(typed, now, input, usual) {
  /** @type {string[][]} */
  const lines = [];
  for (const word of typed.replace(/\s*@\s*/g, "@").split(/[\s,;]+/).filter(Boolean)) {
    const [, name, ticks] = /^(.+)@(\d+)$/.exec(word) ?? [];
    if (name) lines.push([`at ${now + Number(ticks)} ${input} ${name}`, ...usual]);
    else if (lines.length && !word.includes("@") && input !== "start") lines[lines.length - 1].push(word);
    else return undefined;
  }
  return lines.map((words) => words.join(" "));
}
