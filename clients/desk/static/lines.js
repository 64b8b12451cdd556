// Mending a page's layout: drawing, moving, splitting, joining, reordering and removing lines.

import { ask } from "./api.js";
import { isLeftward, overlap } from "./cells.js";
import { rearrange } from "./changes.js";
import { goNear, held, render } from "./cursor.js";
import { $, GAP } from "./dom.js";
import * as geometry from "./geometry.js";
import { tell } from "./notices.js";
import { delivered } from "./outbox.js";
import * as page from "./page.js";
import { place, pointOf } from "./scan.js";
import { desk } from "./storage.js";
import { act, moveTo } from "./typeahead.js";

const LEAST_PIXELS = 8;
/** The share of a drawn box that lies below its baseline. */
const DESCENT = 0.25;
/** The share of a line's frame, at each side, by which that side is dragged alone. */
const GRIP = 0.3;
const ADVICE = {
  draw: "Drag a box around the line that was missed.",
  move: "Drag the line’s frame, or one of its sides or corners.",
};
const [scan, band] = [$("#scan"), $("#band")];
/** With the `name` of what the next drag does, the `slot` that it moves, and where it began. */
export let tool = null;

const boxOf = (line) => geometry.bounds(page.shapeOf(line));
const onScan = (shape) => geometry.mappedShape(shape, geometry.turning(page.layout).inverse());

/** `plan` takes a slot's line once every correction has reached it, and gives the message to send. */
function mend(slot, plan) {
  moveTo(async () => {
    await delivered();
    const line = page.lineOf(slot);
    const message = (line || !slot.line) && plan(line);
    if (!message) return slot;
    // The daemon cuts new lines at the turn that it holds, which must be the one that is shown.
    const { document, turn, stored_turn: stored } = page.layout;
    if (turn !== stored) await ask("turn", { target: document, degrees: turn });
    const step = rearrange(...message, slot);
    await delivered();
    return step()?.after ?? slot;
  });
}

function redraw(old, shapes, texts) {
  const key = shapes.length === old.length ? old[0].key : null;
  return ["redraw", {
    targets: old.map(({ id }) => id),
    lines: shapes.map((shape) => ({ ...onScan(shape), key })),
    texts,
    author: desk.author,
    if_seq: Math.max(...old.map(({ changed }) => changed)),
  }];
}

function drawLine([x0, y0, x1, y1]) {
  // A file's line must have a baseline, and it is the same line again only with the same one.
  const foot = y1 - DESCENT * (y1 - y0);
  const line = onScan({ polygon: geometry.corners([x0, y0, x1, y1]), baseline: [[x0, foot], [x1, foot]] });
  const { document } = page.layout;
  mend({ document }, () => ["draw", { target: document, line, fit: true }]);
}

function moveLine(slot, box) {
  mend(slot, (line) => redraw([line], [geometry.mappedShape(page.shapeOf(line), geometry.stretching(boxOf(line), box))]));
}

/** Before the word under the cursor. */
export function splitLine() {
  const { slot } = held;
  mend(slot, (line) => {
    const at = slot.word ? line.words.findIndex((word) => overlap({ word }, slot)) : 0;
    if (at < 1) return tell("Put the cursor on the first word of the second part.");
    const [last, first] = [line.words[at - 1], line.words[at]].map((word) => page.uprightBox(word.page_box));
    const [[x0, y0], [x1, y1]] = [last, first].map(geometry.centre);
    if (Math.abs(y1 - y0) > Math.abs(x1 - x0)) return tell("First turn the page so that this line lies level.");
    const runsLeft = x1 < x0;
    const halves = geometry.split(page.shapeOf(line), runsLeft ? (first[2] + last[0]) / 2 : (last[2] + first[0]) / 2);
    return redraw([line], runsLeft ? halves.reverse() : halves, [line.words.slice(0, at), line.words.slice(at)].map(labelOf));
  });
}

function labelOf(words) {
  if (!words.some((word) => word.confirmed)) return "";
  return words.flatMap((word, index) => (word.confirmed ? word.text : words[index - 1]?.confirmed === false ? [] : GAP)).join(" ");
}

/** With the nearest line at its height. */
export function joinLines() {
  mend(held.slot, (line) => {
    const [x0, y0, x1, y1] = boxOf(line);
    const distance = (other) => {
      const [u0, v0, u1, v1] = boxOf(other);
      const isBeside = other !== line && 2 * (Math.min(y1, v1) - Math.max(y0, v0)) >= Math.min(y1 - y0, v1 - v0);
      return isBeside ? Math.max(u0 - x1, x0 - u1) : Infinity;
    };
    const [nearest] = page.lines().filter((other) => distance(other) < Infinity).sort((a, b) => distance(a) - distance(b));
    if (!nearest) return tell("No other line stands beside this one.");
    const pair = [line, nearest].sort((a, b) => boxOf(a)[0] - boxOf(b)[0]);
    return redraw(pair.some(isLeftward) ? pair.reverse() : pair, [geometry.join(pair.map(page.shapeOf))]);
  });
}

/** One place earlier or later in the reading order. */
export function reorderLine(direction) {
  mend(held.slot, (line) => {
    const other = page.lines()[page.lines().indexOf(line) + direction];
    const block = page.layout.blocks.find(({ lines }) => lines.includes(other));
    if (!block) return null;
    const before = direction < 0 ? other : block.lines[block.lines.indexOf(other) + 1] ?? block;
    return ["move", { target: line.id, before: before.id }];
  });
}

export function removeLine() {
  const [lines, line] = [page.lines(), page.lineOf(held.slot)];
  const next = lines[lines.indexOf(line) + 1] ?? lines.at(-2);
  rearrange("redraw", { targets: [line.id], lines: [], author: desk.author }, held.slot);
  if (next) goNear(next.id, 0);
  else render();
}

/** Take up the tool `draw` or `move`, or put it down. */
export function toggleTool(name) {
  tool = name && tool?.name !== name ? { name, slot: held?.slot, box: name === "move" ? boxOf(page.lineOf(held.slot)) : null } : null;
  scan.dataset.tool = tool?.name ?? "";
  for (const each of Object.keys(ADVICE)) $(`#${each}`).ariaPressed = tool?.name === each;
  place(band, tool?.box ?? [0, 0, 0, 0]);
  if (tool) tell(ADVICE[name], "tool");
}

function boxTo(event) {
  const [{ from, box }, to] = [tool, pointOf(event)];
  if (!box) return geometry.boxOf([from, to]);
  const grip = GRIP * Math.min(box[2] - box[0], box[3] - box[1]);
  const gripped = box.map((side, index) => (index < 2 ? from[index] < side + grip : from[index - 2] > side - grip));
  const [x0, y0, x1, y1] = box.map((side, index) => (
    gripped[index] || !gripped.includes(true) ? side + to[index % 2] - from[index % 2] : side
  ));
  return geometry.boxOf([[x0, y0], [x1, y1]]);
}

scan.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
scan.onpointerdown = (event) => {
  if (tool) {
    tool.from = pointOf(event);
    scan.setPointerCapture(event.pointerId);
  } else if (event.target.dataset.line) {
    goNear(event.target.dataset.line, pointOf(event)[0]);
  }
};
scan.onpointermove = (event) => tool?.from && place(band, boxTo(event));
scan.onpointerup = (event) => {
  if (!tool?.from) return;
  const [{ name, slot, from }, box, to] = [tool, boxTo(event), pointOf(event)];
  const isDragged = name === "draw" ? Math.min(box[2] - box[0], box[3] - box[1]) >= LEAST_PIXELS : `${from}` !== `${to}`;
  toggleTool(null);
  if (isDragged) act(() => (name === "draw" ? drawLine(box) : moveLine(slot, box)));
};
