// Elements are built from text nodes only, so a user's text can never become markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | undefined | ((event: Event) => void)>} Attributes */
/** @typedef {{x: number, y: number}} Point */

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * Replaces what the element holds.
 * @template {Element} E
 * @param {E} element @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) {
    if (child || child === 0) element.append(typeof child === "number" ? String(child) : child);
  }
  return element;
}

/** @type {WeakMap<Element, string>} */
const markupOf = new WeakMap();

/**
 * Like `fill`, but a child that is there already stays, with its listeners, and need not be laid out again.
 * @param {Element} element @param {(Element | false | undefined | "")[]} children
 */
export function refill(element, children) {
  const old = Map.groupBy(element.children, (child) => markupOf.get(child));
  const wanted = children.flatMap((child) => {
    if (!child) return [];
    const markup = child.outerHTML;
    markupOf.set(child, markup);
    return old.get(markup)?.shift() ?? child;
  });
  for (const gone of [...old.values()].flat()) gone.remove();
  let next = element.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = child.nextElementSibling;
    else element.insertBefore(child, next);
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The product's own text, in which `this` is code. @param {string | undefined} text */
export function prose(text = "") {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

/** "A, B and C" @param {string[]} words */
export function listed(words, most = 12) {
  const all = words.length > most + 1 ? [...words.slice(0, most), `${words.length - most} more`] : words;
  return [all.slice(0, -1).join(", "), all.at(-1)].filter(Boolean).join(" and ");
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** The JSON that the build has put in the page. */
export function pageData() {
  return JSON.parse(byId("data").textContent ?? "");
}

/** @param {string} name @param {string[][]} options values and words @param {() => void} change */
export function menu(name, options, change) {
  return html("select", { "aria-label": name, change }, ...options.map(([value, words]) => html("option", { value }, words)));
}

/** @param {Point} from @param {Point} to @param {number} share */
export function between(from, to, share) {
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/**
 * A line and its head, stopping `gap` short of each end.
 * @param {Point} from @param {Point} to @param {number} gap @param {string} dashes
 */
export function arrowParts(from, to, gap, dashes) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const start = between(from, to, gap / length);
  const tip = between(to, from, gap / length);
  const neck = between(to, from, (gap + 9) / length);
  const [dx, dy] = [(tip.y - neck.y) * 0.45, (neck.x - tip.x) * 0.45];
  return [
    svg("path", { d: `M${start.x} ${start.y}L${neck.x} ${neck.y}`, "stroke-dasharray": dashes }),
    svg("polygon", { points: `${tip.x},${tip.y} ${neck.x + dx},${neck.y + dy} ${neck.x - dx},${neck.y - dy}` }),
  ];
}
