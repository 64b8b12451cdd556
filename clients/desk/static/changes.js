// The changes that this tab makes, and taking them back or making them again, page by page.
//
// A step has the `slot` where it was made, and the `id` of its message or else the typed `text` that
// was dropped. Steps of one `batch` are undone together.

import { Refused } from "./api.js";
import { counted } from "./dom.js";
import { complain, dismiss, tell } from "./notices.js";
import { isOwn, onAnswer, send } from "./outbox.js";
import { desk, drafts, keepDraft, tab } from "./storage.js";

/** How many batches are kept. */
const DEPTH = 500;
/** How many changes of a table are among them, since each holds a whole page's blocks. */
const REGROUPINGS = 30;

/** A pile is `done` or `undone`. */
export const steps = (pile) => tab.get(pile) ?? [];

function push(pile, ...added) {
  const all = [...steps(pile), ...added];
  const kept = new Set([...new Set(all.map(({ batch }) => batch))].slice(-DEPTH));
  tab.set(pile, all.filter(({ batch }) => kept.has(batch)));
}

function take(pile, isWanted) {
  const all = steps(pile);
  tab.set(pile, all.filter((step) => !isWanted(step)));
  return all.filter(isWanted);
}

export const tidy = (text) => text.normalize().replace(/\s+/g, " ").trim();

/** The daemon refuses a label that would replace text which is neither `seen` nor this tab's own. */
export function label(slot, text, batch = crypto.randomUUID()) {
  const { target, through, changed, seen } = slot;
  const known = steps("done").filter((step) => step.text && step.slot.line === slot.line).map(({ id }) => id);
  const id = send("correct", { target, through, text, author: desk.author, if_seq: changed, seen, known }, { slot, text });
  forgetDraft(slot);
  push("done", { slot, text, id, batch });
}

function forgetDraft({ target }) {
  drafts.delete(target);
  dismiss(target);
}

/** Change a page's lines. The function that it returns gives the step, with the slot `after` it. */
export function rearrange(type, fields, slot) {
  const id = send(type, fields, { slot });
  push("done", { slot, id, batch: id });
  return () => steps("done").find((step) => step.id === id);
}

/** Put a page's lines into the blocks `after`. The daemon has no undo for that, so the step keeps both. */
export function regroup({ document: target, seq }, before, after, slot) {
  const id = send("regroup", { target, blocks: after, if_seq: seq }, { slot });
  const forgotten = steps("done").filter((step) => step.blocks).slice(0, 1 - REGROUPINGS).map((step) => step.id);
  take("done", (step) => forgotten.includes(step.id));
  push("done", { slot, id, batch: id, blocks: { undo: before, redo: after } });
}

/** Typed text that is dropped waits for a redo. */
export function dropDraft(slot, text) {
  forgetDraft(slot);
  if (!text) return;
  push("undone", { slot, text, batch: crypto.randomUUID() });
  tell(`Dropped “${text}”. Ctrl+Y brings it back.`, "history");
}

/** Take back the batch of the latest step that is wanted, and return its first step. */
export function undo(isWanted) {
  const batch = takeBatch("done", isWanted);
  sendEach("undo", batch.toReversed());
  push("undone", ...batch);
  return batch[0];
}

/** New work leaves what was undone in reach, since it may be typed text. */
export function redo(isWanted) {
  const batch = takeBatch("undone", isWanted);
  if (batch[0] && !batch[0].id) return retype(batch[0]);
  sendEach("redo", batch);
  push("done", ...batch);
  return batch.at(-1);
}

/** `way` is `undo` or `redo`. */
function sendEach(way, batch) {
  batch.forEach(({ id, slot, text, blocks }, index) => {
    const message = blocks ? ["regroup", { target: slot.document, blocks: blocks[way] }] : [way, { target: id }];
    send(...message, { slot, text, way, left: batch.length - 1 - index });
  });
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

/** A label that was refused becomes typed text again. Its slot has now `seen` any rival text. */
function giveBack({ id, slot, text }, { message, clash }) {
  // What was typed there since is newer, and was typed over this.
  const typed = drafts.get(slot.target)?.text;
  if (typed) push("undone", { slot, text, batch: id });
  const challenge = clash && { seen: clash.text, changed: clash.seq, rival: clash.text };
  keepDraft({ ...slot, ...challenge, refused: true }, typed ?? text);
  const cause = clash ? `${clash.author ?? "someone"} changed it to “${clash.text}”.` : message;
  complain(`“${text}” was not saved: ${cause}`, slot.target);
}

/** The cursor goes to a drawn line, opened whole, or to the last part of one that was redrawn. */
function noteLines({ id, type, slot }, { name, lines = [name] }) {
  const after = { document: slot.document, line: lines.at(-1), opened: type === "draw" };
  if (after.line && after.line !== slot.line) tab.set("done", steps("done").map((step) => (step.id === id ? { ...step, after } : step)));
}

/** The texts that the batch now being undone or redone has changed so far. */
const changedTexts = [];

function tellOutcome({ type, way, text, left }, { changed }) {
  if (changed) changedTexts.push(text);
  if (left) return;
  const [did, texts] = [way === "undo" ? "Took back" : "Put back", changedTexts.splice(0)];
  if (type === "regroup") tell(`${did} the change to the table.`, "history");
  else if (!text) tell(changed ? `${did} the change to the lines.` : "Nothing changed: the lines are so already.", "history");
  else if (texts.length) tell(`${did} ${texts[1] ? counted(texts.length, "label") : `“${texts[0]}”`}.`, "history");
  else tell(`Nothing changed: “${text}” stood there before, or its place was changed since.`, "history");
}

onAnswer((entry, answer) => {
  const { id, type, fields } = entry;
  if (answer instanceof Refused) {
    take("done", (step) => step.id === id);
    if (type === "correct") giveBack(entry, answer);
    else complain(`Nothing changed: ${answer.message}`);
    if (entry.left === 0) changedTexts.length = 0;
  } else if (isOwn(entry) && type !== "correct") {
    if (entry.way) tellOutcome(entry, answer);
    else if (fields.lines?.length === 0) tell("Removed the line. You can undo that.", "history");
    else noteLines(entry, answer);
  }
});
