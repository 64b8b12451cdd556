// What the browser keeps for this hand. Each item has a key of its own, so tabs can share them.

import { get } from "./api.js";

export const desk = await get("desk");

export class Kept {
  constructor(name) {
    this.prefix = `copista/${desk.key}/${name}/`;
  }

  get(key) {
    return JSON.parse(localStorage.getItem(this.prefix + key));
  }

  set(key, value) {
    localStorage.setItem(this.prefix + key, JSON.stringify(value));
  }

  delete(key) {
    localStorage.removeItem(this.prefix + key);
  }

  /** Oldest first, where items have a `time`. */
  values() {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(this.prefix))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .sort((one, other) => one.time - other.time);
  }
}

/** Text that is typed and not confirmed, by its target. */
export const drafts = new Kept("drafts");
export const memory = new Kept("memory");
