// The playground's menus for the algorithm, its options and the number of processes.
import { fill, html, menu } from "../viewer/dom.js";

/** In the menu of quorums or trees, the scenario's own. */
const OWN = "as written";

export class Setup {
  options = html("span", { id: "options" });
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  fields = new Map();
  /** The options and values that those fields were made for. */
  offered = "";

  /** @param {import("./gallery.js").Listed[]} catalogue @param {number} most processes 
   * @param {() => boolean} change gives whether the menus now make a scenario */
  constructor(catalogue, most, change) {
    this.catalogue = catalogue;
    this.change = change;
    this.size = html("input", { type: "number", min: 1, max: most, value: 3, "aria-label": "Processes", change });
    this.algorithm = menu("Algorithm", catalogue.map(({ name }) => [name, name]), () => {
      const chosen = [...this.fields].map(([name, { value }]) => [name, value]);
      this.offerOptions(chosen);
      if (change()) return;
      this.offerOptions(chosen.filter(([, value]) => value === OWN));
      change();
    });
    this.controls = [this.algorithm, this.options, html("label", {}, "N ", this.size)];
  }

  /** @param {string[][]} chosen names and values */
  offerOptions(chosen) {
    const listed = this.catalogue.find(({ name }) => name === this.algorithm.value)?.options?.match(/\w+=[\w|]+/g) ?? [];
    const options = listed.map((option) => option.split("=")).filter(([name]) => name !== "broadcast"); // that one is MPI's
    for (const option of options) if (chosen.some(([name, value]) => name === option[0] && value === OWN)) option[1] += `|${OWN}`;
    if (this.offered !== String(options)) {
      this.offered = String(options);
      const focused = document.activeElement?.getAttribute("aria-label") ?? "";
      this.fields = new Map(options.map(([name, values]) => [name, values.includes("|")
        ? menu(name, values.split("|").map((value) => [value, value]), this.change)
        : html("input", { type: "number", min: 0, "aria-label": name, change: this.change })]));
      fill(this.options, [...this.fields].map(([name, field]) => html("label", {}, `${name} `, field)));
      this.fields.get(focused)?.focus();
    }
    for (const [name, field] of this.fields) {
      field.value = chosen.find(([key]) => key === name)?.[1] ?? "";
      if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.selectedIndex = 0;
    }
  }

  /** Makes the menus say what this run is. @param {import("../viewer/run.js").Run} run @param {string} ownLayout */
  follow(run, ownLayout) {
    const words = run.locks[0].algorithm.split(" ").map((word) => word.split("="));
    this.algorithm.value = words[0][0];
    this.size.value = String(run.names.length);
    this.offerOptions([[ownLayout, OWN], ...words]);
  }

  /** Whether the scenario's own quorums or tree are still chosen. */
  wantsOwnLayout() {
    return [...this.fields.values()].some(({ value }) => value === OWN);
  }

  /** A scenario with no steps. */
  scenario() {
    this.size.value = String(Math.min(Number(this.size.max), Math.max(1, Math.round(Number(this.size.value)))));
    const options = [...this.fields].filter(([, { value }]) => value && value !== OWN).map(([name, { value }]) => ` ${name}=${value}`);
    return `title Playground\nalgorithm ${this.algorithm.value}${options.join("")}\nprocesses ${this.size.value}\n`;
  }
}
