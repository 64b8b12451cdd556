// Confirming text, and taking it back.

import { enter, goTo, held, isDrafted, render, row, step } from "./cursor.js";
import { completion, field, write } from "./field.js";
import { drafts } from "./kept.js";
import { tell } from "./notices.js";
import * as outbox from "./outbox.js";
import * as sheet from "./sheet.js";

const tidy = (text) => text.replace(/\s+/g, " ").trim();
const isMostlyUnsure = (cells) => 2 * cells.filter(sheet.isUnsure).length >= cells.length;

export function confirmWord() {
  const { slot } = held;
  const text = tidy(field.value);
  if (!text) return tell(slot.word ? "To drop a word, edit its whole line with F2." : "Type the line first.");
  if (!held.confirmed || text !== held.text) outbox.label(slot, text);
  drafts.delete(slot.target);
  if (!step(1)) goTo(slot);
  else if (!slot.word && isMostlyUnsure(row().cells)) {
    // Someone who types line after line must not find the next one going into a single word.
    editLine();
    if (!isDrafted()) field.select();
  }
}

export function confirmLine() {
  editLine();
  confirmWord();
}

/** The line's draft takes the place of its words' drafts. */
export function editLine() {
  if (!held.slot.word) return;
  const { line, cells } = row();
  const text = tidy(sheet.spell(cells.map((cell) => (cell === held ? { text: field.value } : cell))));
  const slot = sheet.slotOf(line);
  const typed = drafts.values().filter((draft) => draft.slot.line === line.id);
  if (typed.length) drafts.set(slot.target, { slot, text, time: Date.now() });
  for (const draft of typed) if (draft.slot.word) drafts.delete(draft.slot.target);
  enter({ slot, text, confidence: 0, draft: true });
}

export function completeOrSkip() {
  if (completion()) write(completion(), field.value.length, field.value.length);
  else toDoubt(1);
}

export function toDoubt(direction) {
  if (!step(direction, sheet.isUnsure, { around: true })) tell("There is no other doubt on this page.");
}

/** With nothing typed, it leaves the field, so that Tab can reach the rest of the page. */
export function revert() {
  const isEdited = isDrafted() || held.draft || field.value !== held.text;
  drafts.delete(held.slot.target);
  if (isEdited) goTo(held.slot);
  else document.querySelector("nav button").focus();
}

export function undo() {
  if (isDrafted()) return revert();
  const entry = outbox.undo();
  tell(entry ? `Took back “${entry.fields.text}”.` : "There is nothing to undo.");
  if (entry) goTo(entry.slot);
}

outbox.onAnswer(async ({ type, slot }) => {
  await sheet.load();
  if (type === "undo" && held?.slot.line === slot.line && !isDrafted()) goTo(held.slot);
  setTimeout(render); // By then the entry has left the outbox.
});
