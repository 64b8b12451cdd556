// A line's text on the screen. The page and the cards of Search and Review all take it from here.
//
// A slot is a place for text: a word, a run of words or a whole line, as it was when a person saw it.
// A cell is a slot with the text to show there. A line has the cells that the daemon's words give,
// with the user's own cells laid over them.

import { GAP } from "./dom.js";
import { bounds, boxOf, corners } from "./geometry.js";

export const spell = (cells) => cells.map((cell) => cell.text).join(" ").trim();
export const isLeftward = ({ words }) => words.length > 1 && words[0].box[0] > words.at(-1).box[0];
const around = (boxes) => (boxes[0] ? boxOf(boxes.flatMap(corners)) : null);

/** The slot of some neighbouring words of a line. With none, it is the whole line's. */
export function slotOf(line, words = []) {
  const shared = { document: line.document, line: line.id, changed: line.changed };
  if (!words.length) return { ...shared, target: line.id, seen: line.text, word: null, area: line.polygon && bounds(line) };
  const word = { box: around(words.map(({ box }) => box)), page_box: around(words.map(({ page_box: box }) => box)) };
  return { ...shared, target: words[0].id, through: words[1] && words.at(-1).id, seen: spell(words), word, area: word.page_box };
}

/** `own` has the user's cells of any lines, oldest first. */
export function cellsOf(line, own = []) {
  const cell = ({ text, confidence, confirmed }, slot) => ({ slot, text: text === GAP ? "" : text, confidence, confirmed });
  const given = line.words.length ? line.words.map((word) => cell(word, slotOf(line, [word]))) : [cell(line, slotOf(line))];
  return own.filter(({ slot }) => slot.line === line.id).reduce((cells, each) => lay(cells, each, line), given);
}

/** The cell of a label that the daemon's line does not have yet. */
export const labelled = ({ slot, text }) => ({ slot: { ...slot, seen: text, rival: undefined, refused: false }, text, confirmed: true });

/** One cell for all of a line's, which the person has `opened` to work on as a whole. */
export function whole(line, cells) {
  const changed = Math.min(...cells.map(({ slot }) => slot.changed ?? 0));
  const seen = cells.map(({ slot }) => slot.seen).join(" ");
  const slot = cells[0].slot.word ? { ...slotOf(line), seen, changed } : cells[0].slot;
  const confirmed = cells.every((cell) => cell.confirmed) && (line.confirmed || !cells[0].slot.word);
  const settled = spell(cells.filter((cell) => cell.confirmed));
  return { slot: { ...slot, opened: true }, text: spell(cells), confidence: 0, confirmed, settled, draft: cells.some((cell) => cell.draft) };
}

/** Whether two slots of one line cover the same ink. A typed word that has no ink has no width. */
export function overlap(one, other) {
  if (!one.word || !other.word) return true;
  const [[left, , right], [start, , end]] = [one.word.box, other.word.box];
  const isSame = left === start && right === end;
  return isSame || 2 * (Math.min(right, end) - Math.max(left, start)) > Math.min(right - left, end - start);
}

/** Put a cell in place of those that it covers. Their order is the text's, which may run either way. */
function lay(cells, cell, line) {
  const along = ({ slot }) => (slot.word.box[0] + slot.word.box[2]) * (isLeftward(line) ? -1 : 1);
  const covered = cells.findIndex(({ slot }) => overlap(slot, cell.slot));
  const at = covered >= 0 ? covered : cells.filter((other) => along(other) < along(cell)).length;
  return cells.filter(({ slot }) => !overlap(slot, cell.slot)).toSpliced(at, 0, cell);
}
