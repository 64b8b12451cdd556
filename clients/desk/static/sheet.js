// The open page: the daemon's lines, with the user's own text laid over them.

import { Refused, get } from "./api.js";
import { drafts } from "./kept.js";
import { waiting } from "./outbox.js";

const SURE = 0.9;
let wanted = null;
let asked = 0;
let shown = 0;

export let layout = null;

export async function load(document = wanted) {
  wanted = document;
  const turn = ++asked;
  const fetched = document && await get("layout", { document }).catch((error) => {
    if (error instanceof Refused) return null; // It was removed.
    throw error;
  });
  if (turn > shown) [layout, shown] = [fetched, turn];
}

export const lines = () => layout?.blocks.flatMap((block) => block.lines).filter((line) => line.legible) ?? [];
export const isUnsure = (cell) => !cell.confirmed && cell.confidence < SURE;
export const spell = (cells) => cells.map((cell) => cell.text).join(" ").trim();

export function bounds(line) {
  const points = line.polygon.length ? line.polygon : line.baseline;
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** A slot is a place for text: one word, or a whole line. */
export function slotOf(line, word = null) {
  return { target: (word ?? line).id, document: layout.document, line: line.id, word };
}

/** The daemon's cells of a line: its words if they spell it, or else the whole. */
export function readCells(line) {
  const spelled = line.words.every((word) => word.text) && spell(line.words) === line.text;
  const cell = ({ text, confidence, confirmed }, slot) => ({ slot, text: text.trim(), confidence, confirmed });
  if (spelled && line.text) return line.words.map((word) => cell(word, slotOf(line, word)));
  return [cell(line, slotOf(line))];
}

/** Each line with its cells. `held` is the cell being edited, which no reading may replace. */
export function rows(held) {
  const entries = waiting();
  const undone = entries.map((entry) => entry.fields.target);
  const own = [
    ...entries
      .filter((entry) => entry.type === "correct" && !undone.includes(entry.id))
      .map(({ slot, fields }) => ({ slot, text: fields.text, confirmed: true, waiting: true })),
    ...drafts.values().map(({ slot, text }) => ({ slot, text, confidence: 0, draft: true })),
    ...(held ? [held] : []),
  ];
  return lines().map((line) => ({
    line,
    cells: own.filter((cell) => cell.slot.line === line.id).reduce(lay, readCells(line)),
  }));
}

export function overlap(one, other) {
  if (!one.word || !other.word) return true;
  const [[left, , right], [start, , end]] = [one.word.box, other.word.box];
  return 2 * (Math.min(right, end) - Math.max(left, start)) > Math.min(right - left, end - start);
}

function lay(cells, cell) {
  const middle = ({ slot }) => slot.word.box[0] + slot.word.box[2];
  return [...cells.filter(({ slot }) => !overlap(slot, cell.slot)), cell].sort((a, b) => middle(a) - middle(b));
}
