// Calls the C simulator.

/** @typedef {{rank: number, id: number, line: string}} Choice */
/** @typedef {{records: any[], setup: string, choices: Choice[]}} Answer */
/** Throws the simulator's own message if the scenario is wrong.
 * @typedef {(scenario: string, toTheEnd: boolean) => Answer} Engine */

/** @param {string} base64 @returns {Promise<Engine>} */
export async function loadEngine(base64) {
  const refuse = () => {
    throw new Error("the simulator has stopped; reload the page");
  };
  // The C library links these in, but calls them only to report a fatal error.
  const system = { fd_close: refuse, fd_seek: refuse, fd_write: refuse, proc_exit: refuse };
  const code = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const { instance } = await WebAssembly.instantiate(code, { wasi_snapshot_preview1: system });
  const c = /** @type {{memory: WebAssembly.Memory, _initialize(): void, engine_room(bytes: number): number, engine_play(bytes: number, toTheEnd: boolean): number}} */ (
    /** @type {unknown} */ (instance.exports));
  c._initialize();
  return (scenario, toTheEnd) => {
    const bytes = new TextEncoder().encode(scenario);
    const room = c.engine_room(bytes.length);
    new Uint8Array(c.memory.buffer).set(bytes, room);
    const start = c.engine_play(bytes.length, toTheEnd);
    const memory = new Uint8Array(c.memory.buffer);
    const answer = JSON.parse(new TextDecoder().decode(memory.subarray(start, memory.indexOf(0, start))));
    if (answer.error) throw new Error(answer.error);
    return answer;
  };
}
