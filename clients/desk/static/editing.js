// Confirming text, and taking it back.

import { whole } from "./cells.js";
import * as changes from "./changes.js";
import { cells, enter, goTo, held, isEdited, render, row, step, typed } from "./cursor.js";
import { $ } from "./dom.js";
import { completion, field, write } from "./field.js";
import { drafts, keepDraft } from "./storage.js";
import { tell } from "./notices.js";
import { delivered, flush, onAnswer, watchWaiting } from "./outbox.js";
import * as page from "./page.js";
import { isSeen } from "./text.js";
import { moveTo } from "./typeahead.js";
import { refresh } from "./volume.js";

const isMostlyUnsure = (cells) => 2 * cells.filter(page.isUnsure).length >= cells.length;
const isOnPage = ({ slot }) => slot.document === page.layout.document;

/** The text in the field, if nothing stands in the way of confirming it. */
function confirmable() {
  const text = changes.tidy(field.value);
  if (!text) return tell(held.slot.word ? "To drop a word, edit its whole line with F2." : "Type the line first.");
  if (isWholeLine(text)) editLine(text);
  return text;
}

export function confirmWord() {
  const text = confirmable();
  if (!text) return;
  const { slot } = held;
  if (!held.confirmed || text !== held.text || slot.rival) changes.label(slot, text);
  drafts.delete(slot.target);
  if (!step(1)) goTo(slot);
  else if (!slot.word && isMostlyUnsure(row().cells)) {
    // Someone who types line after line must not find the next one going into a single word.
    editLine();
    if (!typed()) field.select();
  }
}

/** Confirm the field, and the words after it for as long as they are sure and on the screen. */
export const confirmToDoubt = () => confirmUntil(page.isUnsure);

/** The same up to a later word, past the doubts, which whoever points there has read. */
export function confirmToWord(slot) {
  const isThere = (cell) => cell.slot.target === slot.target;
  if (cells().findIndex(isThere) <= cells().indexOf(held)) return goTo(slot);
  const stop = confirmUntil((cell) => cell.draft || !cell.text, isThere);
  if (stop && !isThere(stop)) tell("Confirmed up to the cursor. Its word was typed, or not on the screen.");
}

/** Returns the cell that it stopped at. */
function confirmUntil(isBarred, isGoal = () => false) {
  const text = confirmable();
  if (!text) return;
  const first = { ...held, text, confirmed: held.confirmed && text === held.text && !held.slot.rival };
  const rows = page.rows(first);
  const all = rows.flatMap(({ cells }) => cells);
  const following = all.slice(all.indexOf(first) + 1);
  const stop = following.find((cell) => isGoal(cell) || (!cell.confirmed && (isBarred(cell) || !isSeen(cell))));
  const run = [first, ...following.slice(0, stop && following.indexOf(stop))].filter((cell) => !cell.confirmed);
  const batch = crypto.randomUUID();
  drafts.delete(first.slot.target);
  for (const { line, cells } of rows) {
    const accepted = cells.filter((cell) => run.includes(cell));
    // One label for a whole line spares the hand from learning it again for each word.
    const isWhole = accepted.length > 1 && cells.every((cell) => cell.confirmed || run.includes(cell));
    for (const cell of isWhole ? [whole(line, cells)] : accepted) changes.label({ ...cell.slot, opened: false }, cell.text, batch);
  }
  goTo({ ...(stop ?? all.at(-1)).slot, opened: !!stop?.slot.opened });
  // The next run can be only as long as what is on the screen.
  const { top, height } = $("#lines").getBoundingClientRect();
  if (field.getBoundingClientRect().top > top + height / 2) field.scrollIntoView({ block: "start" });
  return stop;
}

/** Whether several words, typed over one, are far nearer in length to its line than to it. */
function isWholeLine(text) {
  const { word, seen } = held.slot;
  const distance = (other) => Math.abs(text.length - other.length);
  return word && text.includes(" ") && 3 * distance(row().line.text) < distance(seen);
}

export function confirmLine() {
  editLine(undefined, page.asSeen(row().line));
  confirmWord();
}

/** The line's draft takes the place of its words' drafts. */
export function editLine(text, line = row().line) {
  if (held.slot.opened) return;
  const [{ cells }] = page.rows({ ...held, text: field.value, draft: !!typed() }, [line]);
  const cell = whole(line, cells);
  const edited = changes.tidy(text ?? cell.text);
  for (const { slot, draft, text: own } of cells) {
    if (draft && !edited.includes(changes.tidy(own))) changes.dropDraft(slot, own);
    drafts.delete(slot.target);
  }
  if (cell.draft) keepDraft(cell.slot, edited);
  enter({ ...cell, text: edited, confirmed: cell.confirmed && !cell.draft });
  field.setSelectionRange(edited.length, edited.length);
}

export function completeOrSkip() {
  if (completion()) write(completion(), field.value.length, field.value.length);
  else toDoubt(1);
}

export function toDoubt(direction) {
  if (!step(direction, page.isUnsure, { around: true })) tell("There is no other doubt on this page.");
}

/** With nothing to go back from, it leaves the field, so that Tab can reach the rest of the page. */
export function revert() {
  const { slot } = held;
  if (isEdited()) dropTyped();
  else if (slot.opened) goTo({ ...slot, opened: false });
  else $("nav button").focus();
}

function dropTyped() {
  changes.dropDraft(held.slot, typed());
  goTo(held.slot);
}

export function undo() {
  if (isEdited()) return dropTyped();
  const step = changes.undo(isOnPage);
  if (step) visit(step, { ...step.slot, isUndone: !!step.text });
  else tell("This tab has nothing to undo on this page.", "history");
}

export function redo() {
  const step = changes.redo(isOnPage);
  if (step) visit(step, step.after ?? step.slot);
  else tell("This tab has nothing to redo on this page.", "history");
}

/** Go to a step's place once the daemon has answered. A label waits no longer if the daemon is away. */
function visit({ id, text }, slot) {
  const there = text && !slot.word ? { ...slot, opened: true } : slot;
  if (id) moveTo(() => (text ? flush() : delivered()).then(() => there));
  else if (!goTo(there)) render();
}

let rendering = null;
onAnswer(refresh);
// The screen shows what every tab has waiting, so it follows the outbox.
watchWaiting(() => {
  clearTimeout(rendering);
  rendering = setTimeout(render);
});
