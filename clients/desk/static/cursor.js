// Where the user is on the page, and moving from there.

import { $, element } from "./dom.js";
import { begin, editor, field, suggest, write } from "./field.js";
import { drafts, memory } from "./kept.js";
import { reveal, showScan } from "./scan.js";
import * as sheet from "./sheet.js";
import { showText } from "./text.js";

/** The cell being edited, as it was when the cursor came to it. */
export let held = null;

export const row = () => sheet.rows(held).find(({ line }) => line.id === held?.slot.line);
export const isDrafted = () => drafts.get(held.slot.target) !== null;
const cells = (kept = held) => sheet.rows(kept).flatMap((each) => each.cells);
const middle = ({ slot }) => (slot.word ? (slot.word.page_box[0] + slot.word.page_box[2]) / 2 : 0);

export function render() {
  if (!sheet.layout) return;
  if (!row()) {
    const first = cells(null).find((cell) => !cell.confirmed) ?? cells(null)[0];
    if (first) return enter(first);
    held = null;
  }
  showText(sheet.rows(held), held, enter);
  showScan(held?.slot);
  if (held && !field.value) suggest(readings().find(Boolean) ?? "");
  $("#alternatives").replaceChildren(...(held ? readings().filter(Boolean).map(alternative) : []));
}

export function enter(cell) {
  held = cell;
  begin(cell.slot, cell.text);
  memory.set("slot", cell.slot);
  render();
  editor.scrollIntoView({ block: "nearest" });
  reveal();
  field.focus({ preventScroll: true });
  if (!cell.draft) field.select();
}

/** Go to what is now at a slot's place. */
export function goTo(slot) {
  const there = cells(null).filter((cell) => cell.slot.line === slot.line);
  const cell = there.find((each) => each.slot.target === slot.target)
    ?? there.find((each) => sheet.overlap(each.slot, slot))
    ?? there[0];
  if (cell) enter(cell);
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
  const lines = sheet.lines();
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
  const words = held.slot.word ? line.words.filter((word) => sheet.overlap({ word }, held.slot)) : [line];
  const others = words.length === 1 ? words[0].alternatives ?? [] : [];
  return [...new Set([held.text, sheet.spell(words), ...others.map(({ text }) => text)])];
}

function pick(text) {
  write(text, 0, field.value.length);
}

function alternative(text) {
  return element("button", { ariaCurrent: text === field.value, onclick: () => pick(text) }, text);
}

field.addEventListener("input", () => {
  const { slot } = held;
  if (field.value) drafts.set(slot.target, { slot, text: field.value, time: Date.now() });
  else drafts.delete(slot.target);
  for (const button of $("#alternatives").children) button.ariaCurrent = button.textContent === field.value;
});
