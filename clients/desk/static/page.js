// The open page: the daemon's lines, with the user's own text laid over them.

import { Refused, get } from "./api.js";
import { asTaught } from "./changes.js";
import { boxOf, corners, mapped, mappedShape, turning } from "./geometry.js";
import { drafts } from "./storage.js";
import { waiting } from "./outbox.js";

/** The confidence below which a word is a doubt. On training pages, it took the fewest keys. */
const DOUBT = 0.6;
/** Below this a word is marked, to draw the eye, though it stops no key. */
const SURE = 0.9;
/** How long text must be on the screen before it counts as seen. */
export const GLANCE_MILLISECONDS = 400;
let wanted = null;
let asked = 0;
let shown = 0;
let glanced = [];
let pinned = null;

export let layout = null;
/** Whether a newer layout waits, because it lacks the line that is being typed in. */
export let isBehind = false;

export const pin = (line) => (pinned = line);

export async function load(document = wanted) {
  wanted = document;
  const turn = ++asked;
  const fetched = document && await get("layout", { document }).catch((error) => {
    if (error instanceof Refused) return null; // It was removed.
    if (turn === asked) wanted = layout?.document; // So that it does not open later, unasked.
    throw error;
  });
  if (turn < shown) return;
  isBehind = !!pinned && !fetched?.blocks.some(({ lines }) => lines.some(({ id }) => id === pinned));
  shown = turn;
  if (isBehind) return;
  layout = fetched;
  setTimeout((seen) => (glanced = seen), GLANCE_MILLISECONDS, lines());
}

export function lines() {
  const leaving = waiting().filter(({ type, fields }) => type === "redraw" && !fields.lines.length).flatMap(({ fields }) => fields.targets);
  const all = layout?.blocks.flatMap((block) => block.lines) ?? [];
  return all.filter((line) => line.legible && !leaving.includes(line.id));
}

/** A line without a reading that came too lately for anyone to have seen it. */
export function asSeen(line) {
  return glanced.find(({ id, changed, text }) => id === line.id && changed === line.changed && text) ?? line;
}

export const isUnsure = (cell) => !cell.confirmed && cell.confidence < DOUBT;
export const isShaky = (cell) => !cell.confirmed && cell.confidence < SURE;
export const spell = (cells) => cells.map((cell) => cell.text).join(" ").trim();
const spellSeen = (cells) => cells.map((cell) => cell.slot.seen).join(" ").trim();

export const lineOf = (slot) => lines().find(({ id }) => id === slot.line);
export const isLeftward = ({ words }) => words.length > 1 && words[0].box[0] > words.at(-1).box[0];

/** The daemon's points are on the scan as it came. These are on the upright page. */
export const shapeOf = (line) => mappedShape(line, turning(layout));
export const uprightBox = (box) => boxOf(mapped(corners(box), turning(layout)));

/** A slot is a place for text, one word or a whole line, as it was when a person saw it. */
export function slotOf(line, word = null) {
  const { id: target, text: seen } = word ?? line;
  return { target, document: layout.document, line: line.id, word, seen, changed: line.changed };
}

/** The daemon's cells of a line: its words if they spell it, or else the whole. */
function readCells(line) {
  const cell = ({ text, confidence, confirmed }, slot) => ({ slot, text: text.trim(), confidence, confirmed });
  const marked = layout.marked[line.id];
  if (marked) {
    // The file's text shows before it is taught, and must not then count as someone's change.
    const slot = { ...slotOf(line), seen: line.label ?? asTaught(marked.text, marked.marks), marks: marked.marks };
    return [cell({ text: marked.text, confirmed: true }, slot)];
  }
  const spelled = line.words.every((word) => word.text) && spell(line.words) === line.text;
  if (spelled && line.text) return line.words.map((word) => cell(word, slotOf(line, word)));
  return [cell(line, slotOf(line))];
}

/** One cell for all of a line's, which the person has `opened` to work on as a whole. */
export function whole(line, cells) {
  const changed = Math.min(...cells.map(({ slot }) => slot.changed ?? 0));
  const slot = cells[0].slot.word ? { ...slotOf(line), seen: spellSeen(cells), changed } : cells[0].slot;
  const confirmed = cells.every((cell) => cell.confirmed) && (line.confirmed || !cells[0].slot.word);
  const settled = spell(cells.filter((cell) => cell.confirmed));
  return { slot: { ...slot, opened: true }, text: spell(cells), confidence: 0, confirmed, settled, draft: cells.some((cell) => cell.draft) };
}

/** A card's slot names only its page and target. */
export function placed(slot) {
  if (slot.line || slot.document !== layout?.document) return slot;
  const slots = lines().flatMap((line) => [slotOf(line), ...line.words.map((word) => slotOf(line, word))]);
  return { ...slots.find(({ target }) => target === slot.target), ...slot };
}

function ownCells() {
  const entries = waiting();
  const undone = entries.filter(({ type }) => type === "undo").map(({ fields }) => fields.target);
  const sent = entries.filter((entry) => entry.type === "correct" && !undone.includes(entry.id));
  return [
    ...sent.map(({ slot, fields, text = fields.text }) => (
      { slot: { ...slot, seen: fields.text, rival: null }, text, confirmed: true, waiting: true }
    )),
    ...drafts.values().map(({ slot, text }) => ({ slot, text, confidence: 0, draft: true })),
  ].map((cell) => ({ ...cell, slot: placed(cell.slot) }));
}

/** Each line with its cells. `held` is the cell being edited, which no reading may replace. */
export function rows(held, given = lines()) {
  const own = [...ownCells(), ...(held ? [held] : [])];
  return given.map((line) => ({
    line,
    cells: own.filter((cell) => cell.slot.line === line.id).reduce((cells, cell) => lay(cells, cell, line), readCells(line)),
  }));
}

/** The page's drafts whose line is gone, and those that never had one. */
export function strays() {
  const ids = lines().map(({ id }) => id);
  return ownCells().filter(({ slot, draft }) => draft && (slot.stray || slot.document === layout.document) && !ids.includes(slot.line));
}

/** A person's text at a slot that came after the slot was seen, and that `typed` would replace. */
export function newer(slot, typed) {
  const line = lineOf(slot);
  if (!(line?.changed > slot.changed) || waiting().some((entry) => entry.slot.line === line.id)) return null;
  const cells = readCells(line).filter((cell) => overlap(cell.slot, slot));
  const confirmed = cells.filter((cell) => cell.confirmed);
  const isKnown = confirmed.length && confirmed.length === cells.length
    ? spellSeen(cells) === slot.seen
    : confirmed.every(({ text }) => ` ${slot.seen} `.includes(` ${text} `));
  return isKnown || spell(cells) === typed ? null : { text: spell(cells), seen: spellSeen(cells), seq: line.changed };
}

export function overlap(one, other) {
  if (!one.word || !other.word) return true;
  const [[left, , right], [start, , end]] = [one.word.box, other.word.box];
  return 2 * (Math.min(right, end) - Math.max(left, start)) > Math.min(right - left, end - start);
}

/** Put a cell in place of those that it covers. Their order is the text's, which may run either way. */
function lay(cells, cell, line) {
  const along = ({ slot }) => (slot.word.box[0] + slot.word.box[2]) * (isLeftward(line) ? -1 : 1);
  const covered = cells.findIndex(({ slot }) => overlap(slot, cell.slot));
  const at = covered >= 0 ? covered : cells.filter((other) => along(other) < along(cell)).length;
  return cells.filter(({ slot }) => !overlap(slot, cell.slot)).toSpliced(at, 0, cell);
}
