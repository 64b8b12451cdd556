// The changes that this tab makes, and taking them back or making them again, page by page.
//
// A step has the `slot` where it was made, and the `id` of its message or else the typed `text` that
// was dropped. Steps of one `batch` are undone together.

import { Refused } from "./api.js";
import { counted } from "./dom.js";
import { complain, tell } from "./notices.js";
import { isOwn, onAnswer, send } from "./outbox.js";
import { desk, drafts, keepDraft, tab } from "./storage.js";

const DEPTH = 500;

const steps = (pile) => tab.get(pile) ?? [];
const push = (pile, ...added) => tab.set(pile, [...steps(pile), ...added].slice(-DEPTH));

function take(pile, isWanted) {
  const all = steps(pile);
  tab.set(pile, all.filter((step) => !isWanted(step)));
  return all.filter(isWanted);
}

export const tidy = (text) => text.normalize().replace(/\s+/g, " ").trim();

/** The marks that came with the page stay in its file, and are gaps to the hand. */
export function asTaught(text, marks = {}) {
  return tidy(Object.entries(marks).reduce((rest, [mark, word]) => rest.split(` ${mark} `).join(` ${word} `), ` ${text} `));
}

/** The daemon refuses a label that would replace text which the slot has not `seen`. */
export function label(slot, text, batch = crypto.randomUUID()) {
  const fields = { target: slot.target, text: asTaught(text, slot.marks), author: desk.author, if_seq: slot.changed, seen: slot.seen };
  const id = send("correct", fields, { slot, text });
  drafts.delete(slot.target);
  push("done", { slot, text, id, batch });
  return batch;
}

/** Change a page's lines. The function that it returns gives the step, with the slot `after` it. */
export function rearrange(type, fields, slot) {
  const id = send(type, fields, { slot });
  push("done", { slot, id, batch: id });
  return () => steps("done").find((step) => step.id === id);
}

/** Typed text that is dropped waits for a redo. */
export function dropDraft(slot, text) {
  drafts.delete(slot.target);
  push("undone", { slot, text, batch: crypto.randomUUID() });
  tell(`Dropped “${text}”. Ctrl+Y brings it back.`, "history");
}

/** Take back the batch of the latest step that is wanted, and return its first step. */
export function undo(isWanted) {
  const batch = takeBatch("done", isWanted);
  for (const step of batch.toReversed()) send("undo", { target: step.id }, { ...step, count: batch.length });
  push("undone", ...batch);
  return batch[0];
}

/** New work leaves what was undone in reach, since it may be typed text. */
export function redo(isWanted) {
  const batch = takeBatch("undone", isWanted);
  if (batch[0] && !batch[0].id) return retype(batch[0]);
  for (const step of batch) send("redo", { target: step.id }, { ...step, count: batch.length });
  push("done", ...batch);
  return batch.at(-1);
}

function takeBatch(pile, isWanted) {
  const latest = steps(pile).findLast(isWanted);
  return latest ? take(pile, (step) => step.batch === latest.batch) : [];
}

function retype(step) {
  const draft = drafts.get(step.slot.target);
  if (draft) dropDraft(draft.slot, draft.text);
  keepDraft(step.slot, step.text);
  return step;
}

/** The slot, once a person has been shown the newer `text` at its place. */
export const challenged = (slot, { text, seq, seen = text }) => ({ ...slot, seen, changed: seq, rival: text });

function giveBack({ id, slot, fields, text = fields.text }, { message, clash }) {
  // What was typed there since is newer, and was typed over this.
  const typed = drafts.get(slot.target)?.text;
  if (typed) push("undone", { slot, text, batch: id });
  keepDraft(clash ? challenged(slot, clash) : slot, typed ?? text);
  const cause = clash ? `${clash.author ?? "someone"} changed it to “${clash.text}”.` : message;
  complain(`“${text}” was not saved: ${cause}`);
}

/** The cursor goes to a drawn line, opened whole, or to the last part of one that was redrawn. */
function noteLines({ id, type, slot }, { name, lines = [name] }) {
  const after = { document: slot.document, line: lines.at(-1), opened: type === "draw" };
  if (after.line && after.line !== slot.line) tab.set("done", steps("done").map((step) => (step.id === id ? { ...step, after } : step)));
}

function outcome({ type, text, count }, { changed }) {
  const did = type === "undo" ? "Took back" : "Put back";
  if (!text) return changed ? `${did} the change to the lines.` : "Nothing changed: the lines are so already.";
  if (changed) return `${did} ${count > 1 ? counted(count, "label") : `“${text}”`}.`;
  return `Nothing changed: since “${text}”, its place was changed or removed.`;
}

onAnswer((entry, answer) => {
  const { id, type, fields } = entry;
  if (answer instanceof Refused) {
    take("done", (step) => step.id === id);
    if (type === "correct") giveBack(entry, answer);
    else complain(`Nothing changed: ${answer.message}`);
  } else if (isOwn(entry) && type !== "correct") {
    if (type === "undo" || type === "redo") tell(outcome(entry, answer), "history");
    else if (fields.lines?.length === 0) tell("Removed the line. You can undo that.", "history");
    else noteLines(entry, answer);
  }
});
