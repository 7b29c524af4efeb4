// Calls the C simulator.

/** `id` is a message's, or 0. A request has no `line`, since the user chooses what it asks for.
 * @typedef {{rank: number, id: number, overtakes: boolean, line: string | null}} Choice */
/** @typedef {{step: number, from: number, to: number, type: string, older: string}} Overtaking */
/**
 * @typedef {object} Answer
 * @property {any[]} objects
 * @property {number} most processes that a page can show
 * @property {string} ownLayout "quorums" or "tree", if the scenario spells that out
 * @property {string} input the keyword that sets a process going
 * @property {string[][]} ways for each part of a request, the words to choose from
 * @property {Overtaking[]} overtakings none unless the algorithm needs FIFO
 */
/** A run up to some step. No line that is added to `text` can change those steps.
 * @typedef {{text: string, tick: number, crashed: number[], choices: Choice[], toCome: string[]}} Offers */
/**
 * Each throws the simulator's own message if the scenario is wrong.
 * @typedef {object} Engine
 * @property {(scenario: string, toTheEnd: boolean) => Answer} play
 * @property {(scenario: string, steps: number) => Offers} rewind
 * @property {(old: string, fresh: string, withLayout: boolean) => {text: string, kept: string, dropped: string}} inherit
 */

/** @param {string} base64 @returns {Promise<Engine>} */
export async function loadEngine(base64) {
  const refuse = () => {
    throw new Error("the simulator has stopped; reload the page");
  };
  // The C library links these in, but calls them only to report a fatal error.
  const system = { fd_close: refuse, fd_seek: refuse, fd_write: refuse, proc_exit: refuse };
  const code = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const { instance } = await WebAssembly.instantiate(code, { wasi_snapshot_preview1: system });
  const c = /** @type {{memory: WebAssembly.Memory, _initialize(): void, engine_room(bytes: number): number, engine_play(bytes: number, toTheEnd: boolean): number, engine_rewind(bytes: number, steps: number): number, engine_inherit(bytes: number, oldBytes: number, withLayout: boolean): number}} */ (
    /** @type {unknown} */ (instance.exports));
  c._initialize();
  /** @param {string} scenario @param {(bytes: number) => number} call */
  const ask = (scenario, call) => {
    const bytes = new TextEncoder().encode(scenario);
    const room = c.engine_room(bytes.length);
    new Uint8Array(c.memory.buffer).set(bytes, room);
    const start = call(bytes.length);
    const memory = new Uint8Array(c.memory.buffer);
    const answer = JSON.parse(new TextDecoder().decode(memory.subarray(start, memory.indexOf(0, start))));
    if (answer.error) throw new Error(answer.error);
    return answer;
  };
  return {
    play: (scenario, toTheEnd) => ask(scenario, (bytes) => c.engine_play(bytes, toTheEnd)),
    rewind: (scenario, steps) => ask(scenario, (bytes) => c.engine_rewind(bytes, steps)),
    inherit: (old, fresh, withLayout) => ask(old + fresh, (bytes) => c.engine_inherit(bytes, new TextEncoder().encode(old).length, withLayout)),
  };
}
