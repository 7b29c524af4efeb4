// The site's menu: algorithms, and their examples by number of processes.
import { Address } from "../viewer/address.js";
import { byId, fill, html, menu, pageData } from "../viewer/dom.js";

/** @typedef {{name: string, title: string, processes: number, text: string}} Example */
/**
 * @typedef {object} Listed
 * @property {string} name @property {string} family @property {string} summary @property {string} theory
 * @property {string} [options] @property {string} [assumes] @property {boolean} needs_fifo @property {boolean} promises_order
 * @property {{name: string, meaning: string}[]} types @property {Example[]} scenarios
 */

/** @param {Listed} algorithm @param {Example[]} examples */
function section(algorithm, examples) {
  const { name, family, summary, theory, types } = algorithm;
  const facts = [`Messages: ${theory}.`, algorithm.assumes && `Assumes: ${algorithm.assumes}`, algorithm.needs_fifo && "Needs FIFO channels.", algorithm.promises_order && "Serves in timestamp order."];
  return html("section", { id: name },
    html("h2", {}, name, " ", html("small", { class: "soft" }, family)),
    html("p", {}, summary, " ", facts.filter(Boolean).join(" ")),
    html("p", { class: "soft" }, types.map((type) => `${type.name} ${type.meaning}`).join(" · ")),
    html("ul", {}, ...examples.map((example) => html("li", {},
      html("span", { class: "soft" }, `N = ${example.processes}`),
      html("a", { href: `runs/${example.name}.html` }, example.title),
      html("a", { class: "soft", href: `playground.html?example=${example.name}`, title: "Open it in the playground" }, "play")))));
}

export function startGallery() {
  /** @type {Listed[]} */
  const catalogue = pageData().catalogue;
  const sizes = [...new Set(catalogue.flatMap(({ scenarios }) => scenarios.map(({ processes }) => processes)))].sort((a, b) => a - b);
  const choices = (/** @type {string} */ all, /** @type {(string | number)[]} */ values) =>
    /** @type {[string, string][]} */ ([["", all], ...values.map((value) => [String(value), String(value)])]);
  const algorithm = menu("Algorithm", choices("every algorithm", catalogue.map(({ name }) => name)), show);
  const size = menu("Processes", choices("any number of processes", sizes), show);
  const address = new Address(restore);
  function show() {
    history.replaceState(null, "", Address.hashOf({ algorithm: algorithm.value, processes: size.value }));
    const sections = catalogue.filter(({ name }) => !algorithm.value || name === algorithm.value).flatMap((listed) => {
      const examples = listed.scenarios.filter(({ processes }) => !size.value || processes === Number(size.value));
      return examples.length ? [section(listed, examples.sort((a, b) => a.processes - b.processes))] : [];
    });
    fill(byId("content"), sections.length ? sections : ["No example has both of those."]);
  }
  function restore() {
    algorithm.value = address.read().get("algorithm") ?? "";
    size.value = address.read().get("processes") ?? "";
    show();
  }
  fill(byId("tools"), [algorithm, size]);
  restore();
  addEventListener("pageshow", restore); // the browser puts back its own memory of the menus before this
}
