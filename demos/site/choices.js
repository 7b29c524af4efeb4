// The playground's row of buttons, one for each thing that can happen next.
import { fill, html } from "../viewer/dom.js";

const CHOICES_AT_A_TIME = 200;

export class ChoiceBar {
  element = html("div", { class: "bar choices" });

  /** @param {(line: string) => void} choose */
  constructor(choose) {
    this.choose = choose;
  }

  /** The keyboard's focus stays at its place in the row. @param {string} label @param {{line: string, overtakes?: boolean}[]} lines @param {number} count */
  show(label, lines, count = CHOICES_AT_A_TIME) {
    const focused = [...this.element.querySelectorAll("button")].findIndex((button) => button === document.activeElement);
    const buttons = lines.slice(0, count).map(({ line, overtakes }) => html("button", { click: () => this.choose(line) },
      line.replace(/^((?:deliver|drop|send) \S+) /, "$1 → "), overtakes && html("span", { class: "soft" }, " (overtakes)")));
    if (lines.length > count) buttons.push(html("button", { click: () => this.show(label, lines, count + CHOICES_AT_A_TIME) }, `${lines.length - count} more…`));
    fill(this.element, [html("span", { class: "soft" }, label), ...buttons]);
    if (focused >= 0) buttons[Math.min(focused, buttons.length - 1)]?.focus({ preventScroll: true });
  }
}
