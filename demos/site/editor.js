// The playground's scenario as text and as a file.
import { html } from "../viewer/dom.js";

/** A run as the playground keeps it. Without `step`, it is shown at its end.
 * @typedef {{text: string, finished: boolean, step?: number}} Saved */

const MARK = /^# playground: at step (\d+)(, unfinished)?\s*$\n?/m;
const LARGEST_FILE = 16 << 20;

/** @param {Saved} saved */
function marked({ text, finished, step }) {
  return `${text.trimEnd()}\n# playground: at step ${step}${finished ? "" : ", unfinished"}\n`;
}

/** @param {string} text @returns {Saved} */
function unmarked(text) {
  const mark = MARK.exec(text);
  return { text: text.replace(MARK, ""), finished: !mark?.[2], step: mark ? Number(mark[1]) : undefined };
}

export class Editor {
  script = html("textarea", { "aria-label": "Scenario", rows: 9, spellcheck: "false", input: () => this.markEdited(true) });
  discard = html("button", { id: "discard", hidden: "", click: () => this.reset() }, "Discard my edits");
  picker = html("input", { type: "file", accept: ".scn,.txt", hidden: "", "aria-label": "File", change: () => this.openFile() });
  panel = html("div", { class: "bar", hidden: "" }, this.script, html("button", { id: "run-text", click: () => this.run() }, "Run this text"), this.discard);
  buttons = [
    html("button", { id: "edit", click: () => this.panel.toggleAttribute("hidden") }, "Text"),
    html("button", { id: "open", click: () => this.picker.click() }, "Open…"), this.picker,
    html("button", { id: "download", click: () => this.download() }, "Download"),
  ];

  /** @param {() => Saved} current @param {(saved: Saved) => string | undefined} open gives the error, if any @param {(words: string) => void} complain */
  constructor(current, open, complain) {
    this.current = current;
    this.open = open;
    this.complain = complain;
  }

  /** @param {boolean} edited */
  markEdited(edited) {
    this.discard.hidden = !edited;
  }

  /** Shows the run in view, unless that would overwrite what the user has typed. */
  follow() {
    const saved = this.current();
    if (this.discard.hidden) this.script.value = saved.finished ? saved.text : marked(saved);
  }

  reset() {
    this.markEdited(false);
    this.follow();
  }

  run() {
    const text = this.script.value;
    const error = this.open(unmarked(text));
    if (!error) return this.reset();
    const [, number, words] = /^scenario:(?:(\d+):)? (.*)$/s.exec(error) ?? ["", "", error];
    const lines = unmarked(text).text.split("\n");
    const line = lines[Number(number) - 1]?.trim();
    this.complain(line ? `In “${line}”: ${words}` : words);
    this.markEdited(true);
    this.panel.hidden = false;
    this.script.focus();
    const start = text.indexOf(line ?? "", lines.slice(0, Number(number) - 1).join("\n").length);
    return line && this.script.setSelectionRange(start, start + line.length);
  }

  async openFile() {
    const [file] = this.picker.files ?? [];
    if (!file) return;
    if (file.size > LARGEST_FILE) this.complain("A scenario has at most 16 MiB.");
    else {
      this.script.value = await file.text();
      this.run();
    }
    this.picker.value = "";
  }

  download() {
    const href = URL.createObjectURL(new Blob([marked(this.current())], { type: "text/plain" }));
    html("a", { href, download: "playground.scn" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  }
}
