// The open page: the daemon's lines, with the user's own text laid over them.

import { Refused, get } from "./api.js";
import { cellsOf, labelled, overlap } from "./cells.js";
import { boxOf, corners, isAlike, mapped, mappedShape, turning } from "./geometry.js";
import { drafts, keepDraft } from "./storage.js";
import { waiting } from "./outbox.js";
import { isListed } from "./places.js";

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
let pinned = () => null;

export let layout = null;
/** Whether a newer layout waits, because it lacks the line that is being typed in. */
export let isBehind = false;

/** `line` gives the id of the line that is being typed in, if any. */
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
  const fresh = fetched?.blocks.flatMap((block) => block.lines) ?? [];
  isBehind = !!pinned() && !fresh.some(({ id }) => id === pinned());
  shown = turn;
  if (isBehind) return;
  layout = fetched;
  for (const line of fresh) line.document = layout.document;
  if (layout) carryDrafts();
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

export const lineOf = (slot) => lines().find(({ id }) => id === slot.line);

/** The daemon's points are on the scan as it came. These are on the upright page. */
export const shapeOf = (line) => mappedShape(line, turning(layout));
export const uprightBox = (box) => boxOf(mapped(corners(box), turning(layout)));

function ownCells() {
  const entries = waiting();
  const undone = entries.filter(({ type }) => type === "undo").map(({ fields }) => fields.target);
  const sent = entries.filter((entry) => entry.type === "correct" && !undone.includes(entry.id));
  return [
    ...sent.map((entry) => ({ ...labelled(entry), waiting: true })),
    ...drafts.values().map(({ slot, text }) => ({ slot, text, confidence: 0, draft: true })),
  ];
}

/** Each line with its cells. `held` is the cell being edited, which no reading may replace. */
export function rows(held, given = lines()) {
  const own = [...ownCells(), ...(held ? [held] : [])];
  return given.map((line) => ({ line, cells: cellsOf(line, own) }));
}

/** The drafts whose line or page is gone, and those that never had one. */
export function strays() {
  const isLost = (slot) => (slot.document === layout.document ? !lineOf(slot) : slot.document && !isListed(slot.document));
  return drafts.values().filter(({ slot }) => slot.stray || isLost(slot));
}

/** When a line is moved, split or joined, what was typed in it stays with its ink. */
function carryDrafts() {
  for (const { slot, text } of strays().filter(({ slot }) => slot.area && slot.document === layout.document)) {
    const places = lines().flatMap((line) => cellsOf(slot.word ? line : { ...line, words: [] })).map((cell) => cell.slot);
    const there = places.find((each) => !each.word === !slot.word && each.area && isAlike(each.area, slot.area));
    if (!there || drafts.values().some((other) => other.slot.line === there.line && overlap(other.slot, there))) continue;
    drafts.delete(slot.target);
    keepDraft({ ...there, seen: slot.seen, opened: slot.opened, refused: slot.refused }, text);
  }
}
