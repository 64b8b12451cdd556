// Changes on their way to the daemon. Each is kept, and sent again with the same id, until answered.

import { Refused, ask } from "./api.js";
import { Kept, openTabs, tabName } from "./storage.js";

const POLL_MILLISECONDS = 50;
const kept = new Kept("outbox");
const listeners = [];
let sending = null;

export const waiting = () => kept.values();
export const isOwn = (entry) => entry.sender === tabName;

export async function allSent() {
  while (waiting().length) await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
}

/**
 * A listener gets an entry, and its reply or its `Refused`.
 * The entry leaves once they are all done, so that its text never flickers back.
 */
export const onAnswer = (listener) => listeners.push(listener);

/** `about` has the `slot` that the message bears on, and whatever else listeners need. */
export function send(type, fields, about) {
  const time = Math.max(Date.now(), (waiting().at(-1)?.time ?? 0) + 1);
  const entry = { ...about, id: crypto.randomUUID(), time, sender: tabName, type, fields };
  kept.set(entry.id, entry);
  flush();
  return entry.id;
}

/** Send this tab's entries. It promises the error that held them up, if any. */
export const flush = () => (sending ??= sendAll());

export async function delivered() {
  const error = await flush();
  if (error) throw error;
}

async function sendAll() {
  try {
    // An open tab sends its own entries, so that it gets their answers.
    const open = await openTabs();
    const next = () => waiting().find((entry) => isOwn(entry) || !open.includes(entry.sender));
    for (let entry; (entry = next()); kept.delete(entry.id)) {
      const answer = await ask(entry.type, { id: entry.id, ...entry.fields }).catch((error) => {
        if (error instanceof Refused) return error;
        throw error;
      });
      for (const listener of listeners) await listener(entry, answer);
    }
  } catch (error) {
    // The next poll tries again.
    return error;
  } finally {
    sending = null;
  }
}
