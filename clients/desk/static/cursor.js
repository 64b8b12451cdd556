// Where the user is on the page, and moving from there.

import { overlap, spell, whole } from "./cells.js";
import { dropDraft } from "./changes.js";
import { $, element, fill, isWritingElsewhere } from "./dom.js";
import { begin, editor, field, isAllSelected, suggest, write } from "./field.js";
import { centre, isAlike } from "./geometry.js";
import { showGrid } from "./grid.js";
import { drafts, keepDraft, memory, tab } from "./storage.js";
import { reveal, showScan } from "./scan.js";
import * as page from "./page.js";
import { showHistory, showStrays, showText } from "./text.js";

/** The cell being edited, as it was when the cursor came to it. */
export let held = null;
/** Whether the cursor waits for a reply, and so is nowhere on the page. */
export let isAway = false;
let touched = false;
let lineNumber = 0;

export const row = () => page.rows(held).find(({ line }) => line.id === held?.slot.line);
/** Whether a person has changed the field, if only by emptying it, and has not confirmed that. */
export const isEdited = () => !!held && (touched || !!held.draft);
export const typed = () => (isEdited() ? field.value : "");
export const lastSlot = () => tab.get("slot") ?? memory.get("slot");
export const cells = (kept = held) => page.rows(kept).flatMap((each) => each.cells);
const middle = ({ slot }) => (slot.word ? centre(page.uprightBox(slot.word.page_box))[0] : 0);
const settled = (cell) => cell.settled ?? (cell.confirmed ? cell.text : "");

export function render() {
  if (!page.layout) return;
  if (row()) follow();
  else if (!isAway) {
    const first = (held && (carried() ?? successor())) ?? cells(null).find((cell) => !cell.confirmed) ?? cells(null)[0];
    if (first) return enter(first);
    release();
  }
  if (held) lineNumber = page.lines().findIndex(({ id }) => id === held.slot.line);
  showText(page.rows(held), held, enter);
  showStrays(isAway ? [] : page.strays(), ({ slot, text }) => {
    dropDraft(slot, text);
    render();
  });
  showScan(held?.slot);
  showGrid();
  showHistory(held && page.lineOf(held.slot));
  if (held && !field.value) suggest(readings().find(Boolean) ?? "");
  fill($("#alternatives"), held ? readings().filter(Boolean) : [], alternative);
  markAlternative();
}

/** The draft that the cursor was in, if it has gone to another line with its ink. */
const carried = () => cells(null).find(({ draft, slot }) => draft && held.slot.area && slot.area && isAlike(slot.area, held.slot.area));

/** The first cell of the line that now stands where the cursor's did. */
function successor() {
  const rows = page.rows(null);
  return (rows[lineNumber] ?? rows.at(-1))?.cells[0];
}

/** Until it is typed in, the field shows what people confirm at its place, and a first reading. */
function follow() {
  if (touched) {
    const draft = drafts.get(held.slot.target);
    if (draft?.slot.rival) held.slot = draft.slot;
    return;
  }
  const now = cellAt(held.slot);
  const isFirstReading = now.text && !held.text;
  if (!isFirstReading && settled(now) === settled(held) && now.slot.rival === held.slot.rival) return;
  const replaces = isAllSelected();
  hold(now);
  if (replaces && !now.draft) field.setSelectionRange(0, now.text.length);
}

function release() {
  [held, touched] = [null, false];
}

export function leave() {
  release();
  isAway = $("#spread").ariaBusy = true;
  begin({}, "");
  $("#ahead").append(editor);
  takeFocus();
}

export function arrive(slot) {
  isAway = $("#spread").ariaBusy = false;
  editor.remove();
  const cell = page.layout && slot && (cellAt(slot) ?? successor());
  if (cell) enter(slot.isUndone ? recalled(cell, slot) : cell);
  else render();
}

/** After an undo, the hand may still read what was typed. The field gets back what it held before. */
function recalled(cell, slot) {
  if (cell.confirmed || cell.draft || cell.slot.line !== slot.line || !cell.slot.word !== !slot.word) return cell;
  return { ...cell, slot: { ...slot, isUndone: false, rival: undefined, refused: false }, text: slot.seen };
}

function takeFocus() {
  if (!isWritingElsewhere()) field.focus({ preventScroll: true });
}

function hold(cell) {
  release();
  held = cell;
  begin(cell.slot, cell.text);
  for (const kept of [tab, memory]) kept.set("slot", cell.slot);
}

export function enter(cell) {
  hold(cell);
  render();
  editor.scrollIntoView({ block: "nearest", inline: "nearest" });
  reveal();
  takeFocus();
  if (!held.draft) field.setSelectionRange(0, field.value.length);
}

function cellAt(slot) {
  const there = page.rows(null).find(({ line }) => line.id === slot.line);
  if (!there) return null;
  if (slot.opened && !there.cells.some((cell) => cell.draft && cell.slot.word)) return whole(there.line, there.cells);
  return there.cells.find((each) => each.slot.target === slot.target)
    ?? there.cells.find((each) => overlap(each.slot, slot))
    ?? there.cells[0];
}

/** Go to what is now at a slot's place, and say whether its line is still there. */
export function goTo(slot) {
  const cell = cellAt(slot);
  if (cell) enter(cell);
  return !!cell;
}

export function goNear(line, x) {
  const there = cells().filter((cell) => cell.slot.line === line);
  enter(there.sort((a, b) => Math.abs(middle(a) - x) - Math.abs(middle(b) - x))[0]);
}

/** Go to the nearest wanted cell in a direction, and say whether there was one. */
export function step(direction, isWanted = () => true, { around = false } = {}) {
  const all = direction > 0 ? cells() : cells().reverse();
  const at = all.indexOf(held);
  const next = [...all.slice(at + 1), ...(around ? all.slice(0, at) : [])].find(isWanted);
  if (next) enter(next);
  return !!next;
}

export function stepLine(direction) {
  const lines = page.lines();
  const line = lines[lines.findIndex(({ id }) => id === held.slot.line) + direction];
  if (line) goNear(line.id, middle(held));
}

export function stepReading(direction) {
  const texts = readings().filter(Boolean);
  const at = Math.max(texts.indexOf(field.value), direction > 0 ? -1 : 0);
  if (texts.length) pick(texts.at((at + direction) % texts.length));
}

/** What the cell said, then what the hand reads there now, then its other guesses. */
function readings() {
  const { line } = row();
  const words = held.slot.word ? line.words.filter((word) => overlap({ word }, held.slot)) : [line];
  const others = words.length === 1 ? words[0].alternatives ?? [] : [];
  return [...new Set([held.draft ? "" : held.text, spell(words), ...others.map(({ text }) => text)])];
}

function pick(text) {
  if (typed() && !readings().includes(typed())) dropDraft(held.slot, typed());
  write(text, 0, field.value.length);
}

function alternative(text) {
  return element("button", { dir: "auto", onclick: () => pick(text) }, text);
}

function markAlternative() {
  for (const button of $("#alternatives").children) button.ariaCurrent = button.textContent === field.value;
}

// No reply takes a line away from under someone who is typing in it.
page.pin(() => touched && document.activeElement === field && field.checkVisibility() && held.slot.line);

field.addEventListener("input", () => {
  if (!held) return;
  touched = true;
  if (field.value) keepDraft(held.slot, field.value);
  else drafts.delete(held.slot.target);
  markAlternative();
});
