// The playground's menus for the algorithm, its options and the number of processes.
import { fill, html, menu } from "../viewer/dom.js";

export class Setup {
  options = html("span", { id: "options" });
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  fields = new Map();

  /** @param {import("./gallery.js").Listed[]} catalogue @param {number} most processes @param {() => void} change */
  constructor(catalogue, most, change) {
    this.catalogue = catalogue;
    this.change = change;
    this.size = html("input", { type: "number", min: 1, max: most, value: 3, "aria-label": "Processes", change });
    this.algorithm = menu("Algorithm", catalogue.map(({ name }) => [name, name]), () => {
      this.offerOptions([]);
      change();
    });
    this.controls = [this.algorithm, this.options, html("label", {}, "N ", this.size)];
  }

  /** @param {string[][]} chosen names and values */
  offerOptions(chosen) {
    const listed = this.catalogue.find(({ name }) => name === this.algorithm.value)?.options?.match(/\w+=[\w|]+/g) ?? [];
    const options = listed.map((option) => option.split("=")).filter(([name]) => name !== "broadcast"); // that one is MPI's
    if (String([...this.fields.keys()]) !== String(options.map(([name]) => name)) || !chosen.length) {
      this.fields = new Map(options.map(([name, values]) => [name, values.includes("|")
        ? menu(name, values.split("|").map((value) => [value, value]), this.change)
        : html("input", { type: "number", min: 0, "aria-label": name, change: this.change })]));
      fill(this.options, [...this.fields].map(([name, field]) => html("label", {}, `${name} `, field)));
    }
    for (const [name, field] of this.fields) {
      field.value = chosen.find(([key]) => key === name)?.[1] ?? (field instanceof HTMLSelectElement ? field.options[0].value : "");
    }
  }

  /** Makes the menus say what this run is. @param {import("../viewer/run.js").Run} run */
  follow(run) {
    const words = run.locks[0].algorithm.split(" ").map((word) => word.split("="));
    this.algorithm.value = words[0][0];
    this.size.value = String(run.names.length);
    this.offerOptions(words);
  }

  /** A scenario with no steps. */
  scenario() {
    this.size.value = String(Math.min(Number(this.size.max), Math.max(1, Math.round(Number(this.size.value)))));
    const options = [...this.fields].filter(([, { value }]) => value).map(([name, { value }]) => ` ${name}=${value}`);
    return `title Playground\nalgorithm ${this.algorithm.value}${options.join("")}\nprocesses ${this.size.value}\n`;
  }
}
