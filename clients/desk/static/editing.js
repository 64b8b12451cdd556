// Confirming text, and taking it back.

import * as changes from "./changes.js";
import { enter, goTo, held, render, row, step, typed } from "./cursor.js";
import { $ } from "./dom.js";
import { completion, field, write } from "./field.js";
import { drafts, keepDraft } from "./kept.js";
import { tell } from "./notices.js";
import { delivered, onAnswer } from "./outbox.js";
import * as sheet from "./sheet.js";
import { act, moveTo } from "./typeahead.js";

const isMostlyUnsure = (cells) => 2 * cells.filter(sheet.isUnsure).length >= cells.length;
const isOnPage = ({ slot }) => slot.document === sheet.layout.document;

export function confirmWord() {
  const text = changes.tidy(field.value);
  if (!text) return tell(held.slot.word ? "To drop a word, edit its whole line with F2." : "Type the line first.");
  if (isWholeLine(text)) editLine(text);
  const { slot } = held;
  const rival = sheet.newer(slot, text);
  if (rival) {
    keepDraft(changes.challenged(slot, rival), text);
    return goTo(slot);
  }
  if (!held.confirmed || text !== held.text || slot.rival) changes.label(slot, text);
  drafts.delete(slot.target);
  if (!step(1)) goTo(slot);
  else if (!slot.word && isMostlyUnsure(row().cells)) {
    // Someone who types line after line must not find the next one going into a single word.
    editLine();
    if (!typed()) field.select();
  }
}

/** Whether several words, typed over one, are far nearer in length to its line than to it. */
function isWholeLine(text) {
  const { word } = held.slot;
  const distance = (other) => Math.abs(text.length - other.length);
  return word && text.includes(" ") && 3 * distance(row().line.text) < distance(word.text);
}

export function confirmLine() {
  editLine(undefined, sheet.asSeen(row().line));
  confirmWord();
}

/** The line's draft takes the place of its words' drafts. */
export function editLine(text, line = row().line) {
  if (held.slot.opened) return;
  const [{ cells }] = sheet.rows({ ...held, text: field.value, draft: !!typed() }, [line]);
  const cell = sheet.whole(line, cells);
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
  if (!step(direction, sheet.isUnsure, { around: true })) tell("There is no other doubt on this page.");
}

/** With nothing to go back from, it leaves the field, so that Tab can reach the rest of the page. */
export function revert() {
  const { slot, text } = held;
  if (typed()) dropTyped();
  else if (slot.opened || field.value !== text) goTo({ ...slot, opened: false });
  else $("nav button").focus();
}

function dropTyped() {
  changes.dropDraft(held.slot, typed());
  goTo(held.slot);
}

export function undo() {
  if (typed()) dropTyped();
  else visit(changes.undo(isOnPage), "This tab has nothing to undo on this page.");
}

export function redo() {
  visit(changes.redo(isOnPage), "This tab has nothing to redo on this page.");
}

function visit(taken, otherwise) {
  if (!taken) return tell(otherwise, "history");
  const slot = sheet.placed(taken.slot);
  if (taken.removal) moveTo(() => delivered().then(() => slot)); // The line is coming back.
  else if (!goTo(taken.text && !slot.word ? { ...slot, opened: true } : slot)) render();
}

onAnswer(async () => {
  await sheet.load();
  render();
  setTimeout(render); // By then the entry has left the outbox.
});

$("#undo").onclick = () => act(undo);
$("#redo").onclick = () => act(redo);
