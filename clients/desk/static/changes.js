// The changes that this tab makes, and taking them back or making them again, page by page.

import { Refused } from "./api.js";
import { drafts, keepDraft, tab } from "./kept.js";
import { complain, tell } from "./notices.js";
import { isOwn, onAnswer, send } from "./outbox.js";

const DEPTH = 200;

const steps = (pile) => tab.get(pile) ?? [];
const push = (pile, step) => tab.set(pile, [...steps(pile), step].slice(-DEPTH));

function pop(pile, isWanted) {
  const all = steps(pile);
  const at = all.findLastIndex(isWanted);
  if (at >= 0) tab.set(pile, all.toSpliced(at, 1));
  return all[at];
}

export const tidy = (text) => text.normalize().replace(/\s+/g, " ").trim();

/** The daemon refuses a label that would replace text which the slot has not `seen`. */
export function label(slot, text) {
  // The marks that came with the page stay in its file, and are gaps to the hand.
  const taught = Object.entries(slot.marks ?? {})
    .reduce((rest, [mark, word]) => rest.split(` ${mark} `).join(` ${word} `), ` ${text} `);
  const fields = { target: slot.target, text: tidy(taught), if_seq: slot.changed, seen: slot.seen };
  const id = send("correct", fields, { slot, text });
  drafts.delete(slot.target);
  push("done", { slot, text, id });
  return id;
}

export function removeLine(slot) {
  push("done", toggleLine({ slot }));
}

export function noteDrawing(slot) {
  push("done", { slot });
}

/** Typed text that is dropped waits for a redo. */
export function dropDraft(slot, text) {
  drafts.delete(slot.target);
  push("undone", { slot, text });
  tell(`Dropped “${text}”. Ctrl+Y brings it back.`, "history");
}

/** Take back the latest step that is wanted, and return it. */
export function undo(isWanted) {
  const step = pop("done", isWanted);
  if (step?.id) send("undo", { target: step.id }, step);
  if (step) push("undone", step.id ? step : toggleLine(step));
  return step;
}

/** New work leaves what was undone in reach, since it may be typed text. */
export function redo(isWanted) {
  const step = pop("undone", isWanted);
  if (step?.id) send("redo", { target: step.id }, step);
  else if (step?.text) return retype(step);
  if (step) push("done", step.id ? step : toggleLine(step));
  return step;
}

function retype(step) {
  const draft = drafts.get(step.slot.target);
  if (draft) dropDraft(draft.slot, draft.text);
  keepDraft(step.slot, step.text);
  return step;
}

/** Remove a line, or bring it back if the step holds its `removal`. */
function toggleLine({ slot, removal }) {
  if (!removal) return { slot, removal: send("discard", { target: slot.line }, { slot }) };
  send("undo", { target: removal }, { slot });
  return { slot };
}

/** The slot, once a person has been shown the newer `text` at its place. */
export const challenged = (slot, { text, seq, seen = text }) => ({ ...slot, seen, changed: seq, rival: text });

function giveBack({ id, slot, fields, text = fields.text }, { message, clash }) {
  pop("done", (step) => step.id === id);
  // What was typed there since is newer, and was typed over this.
  const typed = drafts.get(slot.target)?.text;
  if (typed) push("undone", { slot, text });
  keepDraft(clash ? challenged(slot, clash) : slot, typed ?? text);
  complain(`“${text}” was not saved: ${clash ? `it was changed elsewhere, to “${clash.text}”.` : message}`);
}

function outcome({ type, text }, { changed }) {
  if (type === "discard") return "Removed the line. You can undo that.";
  if (!text) return changed ? "The line is back." : "Nothing changed: the line is back already.";
  if (changed) return `${type === "undo" ? "Took" : "Put"} back “${text}”.`;
  return `Nothing changed: since “${text}”, its place was changed or removed.`;
}

onAnswer((entry, answer) => {
  if (!(answer instanceof Refused)) {
    if (entry.type !== "correct" && isOwn(entry)) tell(outcome(entry, answer), "history");
  } else if (entry.type === "correct") giveBack(entry, answer);
  else complain(`Nothing changed: ${answer.message}`);
});
