// What is in view, kept in the page's address after its "#".

/** Browsers limit how often the address may change. */
const ADDRESS_MILLISECONDS = 100;

export class Address {
  timer = 0;
  /** @type {{url: string, isNew: boolean} | undefined} */
  pending = undefined;

  /** @param {() => void} changed by the user, with the address bar or with Back */
  constructor(changed) {
    addEventListener("popstate", () => {
      this.pending = undefined;
      changed();
    });
  }

  read() {
    return new URLSearchParams(location.hash.slice(1));
  }

  /** @param {Record<string, string | number | false | undefined>} fields those that are false or missing are left out */
  static hashOf(fields) {
    return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0).map(([name, value]) => [name, String(value)]))}`;
  }

  /** @param {string} url @param {boolean} isNew whether Back should lead to the present one */
  write(url, isNew = false) {
    this.pending = { url, isNew: isNew || Boolean(this.pending?.isNew) };
    if (!this.timer) this.flush();
  }

  flush() {
    const { pending } = this;
    this.pending = undefined;
    this.timer = pending ? setTimeout(() => this.flush(), ADDRESS_MILLISECONDS) : 0;
    if (pending) history[pending.isNew ? "pushState" : "replaceState"](null, "", pending.url);
  }
}
