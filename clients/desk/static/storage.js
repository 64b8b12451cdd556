// What the browser keeps for this hand. Each item has a key of its own, so tabs can share them.

import { get, ownToken, useToken } from "./api.js";

/** How long a tab's name may stay taken by the page that a reload replaces. */
const RELOAD_MILLISECONDS = 3000;

export const desk = await get("desk");

export class Kept {
  constructor(name, storage = localStorage) {
    this.prefix = `copista/${desk.key}/${name}/`;
    this.storage = storage;
    this.watchers = [];
  }

  get(key) {
    return JSON.parse(this.storage.getItem(this.prefix + key));
  }

  set(key, value) {
    this.storage.setItem(this.prefix + key, JSON.stringify(value));
    for (const watcher of this.watchers) watcher();
  }

  delete(key) {
    this.storage.removeItem(this.prefix + key);
    for (const watcher of this.watchers) watcher();
  }

  /** Call `watcher` whenever this tab or another changes an item. */
  watch(watcher) {
    this.watchers.push(watcher);
    addEventListener("storage", ({ key }) => key?.startsWith(this.prefix) && watcher());
  }

  keys() {
    return Object.keys(this.storage).filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }

  /** Oldest first, where items have a `time`. */
  values() {
    return this.keys().map((key) => this.get(key)).filter(Boolean).sort((one, other) => one.time - other.time);
  }
}

export const memory = new Kept("memory");
/** What is this tab's alone, and outlasts a reload. */
export const tab = new Kept("tab", sessionStorage);

/** Each run of the desk has its own token. The tabs of an earlier run get it from the first new one. */
export const access = new Kept("access");
access.set("token", ownToken());
access.watch(() => useToken(access.get("token") ?? ownToken()));

/** A tab holds a lock of its name for as long as it is open. */
export const tabName = await claim(tab.get("name") ?? crypto.randomUUID()).catch(() => {
  for (const key of tab.keys()) tab.delete(key); // It is a duplicate, with a copy of another's history.
  return claim(crypto.randomUUID());
});
export const openTabs = async () => (await navigator.locks.query()).held.map(({ name }) => name);
tab.set("name", tabName);

function claim(name) {
  return new Promise((claimed, failed) => {
    const hold = () => new Promise(() => claimed(name));
    navigator.locks.request(name, { signal: AbortSignal.timeout(RELOAD_MILLISECONDS) }, hold).catch(failed);
  });
}

/** Text that is typed in this tab and not confirmed, by its target. */
export const drafts = new Kept(`drafts/${tabName}`);
export const keepDraft = (slot, text) => drafts.set(slot.target, { slot, text, time: Date.now() });

// What was typed in a tab that is closed passes to the next one that opens.
const [everyDraft, open] = [new Kept("drafts"), await openTabs()];
for (const key of everyDraft.keys().filter((key) => !open.includes(key.split("/")[0]))) {
  const draft = everyDraft.get(key);
  if (drafts.get(draft.slot.target)) continue;
  drafts.set(draft.slot.target, draft);
  everyDraft.delete(key);
}
