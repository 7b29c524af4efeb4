// Calls the C simulator.

/** @typedef {{rank: number, id: number, line: string}} Choice */
/** @typedef {{objects: any[], choices: Choice[], most: number}} Answer */
/** Both throw the simulator's own message if the scenario is wrong.
 * @typedef {{play(scenario: string, toTheEnd: boolean): Answer, rewind(scenario: string, steps: number): string}} Engine */

/** @param {string} base64 @returns {Promise<Engine>} */
export async function loadEngine(base64) {
  const refuse = () => {
    throw new Error("the simulator has stopped; reload the page");
  };
  // The C library links these in, but calls them only to report a fatal error.
  const system = { fd_close: refuse, fd_seek: refuse, fd_write: refuse, proc_exit: refuse };
  const code = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const { instance } = await WebAssembly.instantiate(code, { wasi_snapshot_preview1: system });
  const c = /** @type {{memory: WebAssembly.Memory, _initialize(): void, engine_room(bytes: number): number, engine_play(bytes: number, toTheEnd: boolean): number, engine_rewind(bytes: number, steps: number): number}} */ (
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
    rewind: (scenario, steps) => ask(scenario, (bytes) => c.engine_rewind(bytes, steps)).text,
  };
}
