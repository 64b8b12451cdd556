// Labels on their way to the daemon. Each is kept, and sent again with the same id, until answered.

import { Refused, ask } from "./api.js";
import { Kept, drafts, memory } from "./kept.js";
import { complain } from "./notices.js";

const UNDO_DEPTH = 100;
const kept = new Kept("outbox");
const listeners = [];
let sending = false;

export const waiting = () => kept.values();
export const history = () => memory.get("history") ?? [];

/** An entry leaves once its listeners are done, so that its text never flickers back. */
export const onAnswer = (listener) => listeners.push(listener);

/** `slot` is {target}, with {document, line, word} if it is on a page. */
export function label(slot, text) {
  const entry = add(slot, "correct", { target: slot.target, text });
  drafts.delete(slot.target);
  memory.set("history", [...history(), entry].slice(-UNDO_DEPTH));
}

/** Take back the latest label, and return its entry. */
export function undo() {
  const last = history().at(-1);
  if (last) add(last.slot, "undo", { target: last.id });
  if (last) forget(last);
  return last;
}

export async function flush() {
  if (sending) return;
  sending = true;
  try {
    for (let entry; (entry = waiting()[0]); kept.delete(entry.id)) {
      await ask(entry.type, { id: entry.id, ...entry.fields }).catch((error) => giveBack(entry, error));
      for (const listener of listeners) await listener(entry);
    }
  } catch (error) {
    // The next pulse tries again.
    return error;
  } finally {
    sending = false;
  }
}

function add(slot, type, fields) {
  const time = Math.max(Date.now(), (waiting().at(-1)?.time ?? 0) + 1);
  const entry = { id: crypto.randomUUID(), time, slot, type, fields };
  kept.set(entry.id, entry);
  flush();
  return entry;
}

function forget(entry) {
  memory.set("history", history().filter(({ id }) => id !== entry.id));
}

function giveBack(entry, error) {
  if (!(error instanceof Refused)) throw error;
  const { slot, time, fields: { text } } = entry;
  if (text) drafts.set(slot.target, { slot, text, time });
  forget(entry);
  complain(`${text ? `“${text}” was not saved` : "Nothing was undone"}: ${error.message}`);
}
