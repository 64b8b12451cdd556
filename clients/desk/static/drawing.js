// The pointer on the scan: choosing a word, and mending the layout.

import { ask } from "./api.js";
import * as changes from "./changes.js";
import { goNear, held, render } from "./cursor.js";
import { $ } from "./dom.js";
import { tell } from "./notices.js";
import { refresh } from "./pages.js";
import { place, pointOf } from "./scan.js";
import * as sheet from "./sheet.js";
import { act, moveTo } from "./typeahead.js";

const LEAST_PIXELS = 8;
const DESCENT = 0.25;
const scan = $("#scan");
let corner = null;

export function toggleDrawing() {
  const isDrawing = scan.classList.toggle("drawing");
  $("#draw").ariaPressed = isDrawing;
  if (isDrawing) tell("Drag a box around the line that was missed.");
}

export function removeLine() {
  if (!held) return;
  const lines = sheet.lines();
  const at = lines.findIndex(({ id }) => id === held.slot.line);
  changes.removeLine(held.slot);
  const next = lines[at + 1] ?? lines[at - 1];
  if (next) goNear(next.id, 0);
  else render();
}

/** The new line joins the block of its nearest line, above the first that lies lower. */
async function drawLine([x0, y0, x1, y1]) {
  const centre = (line) => (sheet.bounds(line)[1] + sheet.bounds(line)[3]) / 2;
  const distance = (line) => {
    const [left, , right] = sheet.bounds(line);
    return Math.hypot(Math.max(0, left - x1, x0 - right), centre(line) - (y0 + y1) / 2);
  };
  const [nearest] = sheet.lines().sort((a, b) => distance(a) - distance(b));
  const block = sheet.layout.blocks.find(({ lines }) => lines.includes(nearest));
  // A file's line must have a baseline, and it is the same line again only with the same one.
  const foot = Math.round(y1 - DESCENT * (y1 - y0));
  const { name } = await ask("draw", {
    target: block?.id ?? sheet.layout.document,
    line: { polygon: [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], baseline: [[x0, foot], [x1, foot]] },
    before: sheet.lines().find((line) => block.lines.includes(line) && centre(line) > (y0 + y1) / 2)?.id,
  });
  changes.noteDrawing({ target: name, document: sheet.layout.document, line: name });
  await sheet.load();
  ask("read", { target: name }).then(refresh, console.warn);
  return { line: name, opened: true };
}

function boxTo(event) {
  const [[x, y], [u, v]] = [corner, pointOf(event)];
  return [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
}

scan.onmousedown = (event) => event.preventDefault(); // The field keeps the focus.
scan.onpointerdown = (event) => {
  if (scan.classList.contains("drawing")) {
    corner = pointOf(event);
    scan.setPointerCapture(event.pointerId);
  } else if (event.target.dataset.line) {
    goNear(event.target.dataset.line, pointOf(event)[0]);
  }
};
scan.onpointermove = (event) => corner && place($("#band"), boxTo(event));
scan.onpointerup = (event) => {
  if (!corner) return;
  const box = boxTo(event);
  corner = null;
  place($("#band"), [0, 0, 0, 0]);
  if (Math.min(box[2] - box[0], box[3] - box[1]) < LEAST_PIXELS) return;
  toggleDrawing();
  act(() => moveTo(() => drawLine(box)));
};
$("#draw").onclick = toggleDrawing;
$("#remove-line").onclick = () => act(removeLine);
