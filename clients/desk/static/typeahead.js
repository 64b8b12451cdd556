// Moves of the cursor that need a reply. What is typed meanwhile waits, and goes where it arrives.

import { reasonOf } from "./api.js";
import { arrive, held, isAway, leave } from "./cursor.js";
import { begin, composed, field, write } from "./field.js";
import { drafts, keepDraft } from "./storage.js";
import { complain } from "./notices.js";

/** Each is a `text` or an `action`. */
let queue = [];
/** Where waiting text is kept, so that it shows as a stray if it never arrives. */
let stray = null;

/** Do it now, or in its turn once the cursor has arrived. */
export function act(action) {
  if (!isAway) return action();
  queueText();
  queue.push({ action });
}

/** `find` promises the slot to go to, or nothing for the page's first unconfirmed word. */
export async function moveTo(find) {
  const origin = held?.slot;
  stray ??= { target: crypto.randomUUID(), stray: true };
  leave();
  const found = await find().then((slot) => ({ slot }), (error) => complain(reasonOf(error)));
  await composed();
  queueText();
  if (found) drafts.delete(stray.target);
  else queue = [];
  arrive(found ? found.slot : origin);
  while (!isAway && queue.length && (held || queue[0].action)) {
    const { text, action = () => write(text) } = queue.shift();
    action();
  }
  if (queue.length) keep();
  if (!isAway) [queue, stray] = [[], null];
}

function queueText() {
  if (field.value) queue.push({ text: field.value });
  begin({}, "");
}

function keep() {
  const text = [...queue.map(({ text }) => text), isAway && field.value].filter(Boolean).join(" ");
  if (text) keepDraft(stray, text);
  else drafts.delete(stray.target);
}

field.addEventListener("input", () => isAway && keep());
