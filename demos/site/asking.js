// The playground's buttons for what a request asks for: a mode, a group, units or keys.
import { fill, html } from "../viewer/dom.js";

export class Asking {
  element = html("div", { class: "bar asking", hidden: "" });
  /** @type {string[][]} */
  ways = [];
  /** One for each part of a request. @type {string[]} */
  chosen = [];

  /** @param {() => void} change */
  constructor(change) {
    this.change = change;
  }

  /** What was chosen stays so, if it is still on offer. @param {string[][]} ways */
  show(ways) {
    if (JSON.stringify(ways) === JSON.stringify(this.ways)) return;
    this.ways = ways;
    this.chosen = ways.map((values) => values.find((words) => this.chosen.includes(words)) ?? values[0]);
    const groups = ways.map((values, part) => html("span", { role: "group" }, ...values.map((words) => html("button", { click: () => this.choose(part, words) }, words))));
    fill(this.element, [html("span", { class: "soft" }, "Ask for"), ...groups]).hidden = !ways.length;
    this.mark();
  }

  /** @param {number} part @param {string} words */
  choose(part, words) {
    this.chosen[part] = words;
    this.mark();
    this.change();
  }

  mark() {
    for (const button of this.element.querySelectorAll("button")) button.setAttribute("aria-pressed", String(this.chosen.includes(button.textContent ?? "")));
  }

  /** @param {string} name */
  request(name) {
    return ["request", name, ...this.chosen].join(" ");
  }

  /** The requests that differ from the chosen one in their first part. @param {string} name */
  otherRequests(name) {
    const [first, ...rest] = this.chosen;
    return (this.ways[0] ?? []).filter((words) => words !== first).map((words) => ["request", name, words, ...rest].join(" "));
  }
}
