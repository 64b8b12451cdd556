// Changes on their way to the daemon. Each is kept, and sent again with the same id, until answered.

import { Refused, ask } from "./api.js";
import { Kept, access, openTabs, tabName } from "./storage.js";

const kept = new Kept("outbox");
const listeners = [];
let sending = null;

export const waiting = () => kept.values();
export const watchWaiting = (watcher) => kept.watch(watcher);
export const isOwn = (entry) => entry.sender === tabName;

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

/** The same for every tab's entries. Their own tabs send them again, and so get the same answers. */
export async function allDelivered() {
  await delivered();
  for (const entry of waiting()) await answerTo(entry);
}

function answerTo({ type, id, fields }) {
  return ask(type, { id, ...fields }).catch((error) => {
    if (error instanceof Refused) return error;
    throw error;
  });
}

async function sendAll() {
  try {
    // An open tab sends its own entries, so that it gets their answers.
    const open = await openTabs();
    const next = () => waiting().find((entry) => isOwn(entry) || !open.includes(entry.sender));
    for (let entry; (entry = next()); kept.delete(entry.id)) {
      const answer = await answerTo(entry);
      for (const listener of listeners) await listener(entry, answer);
    }
  } catch (error) {
    // The next poll tries again.
    return error;
  } finally {
    sending = null;
  }
}

access.watch(flush);
