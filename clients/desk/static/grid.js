// Showing a page's tables: their rules on the scan, and their lines in rows and columns.

import { $, arrange, element, setAttributes } from "./dom.js";
import { layout } from "./page.js";
import { extent, rulesOf, tablesOf } from "./tables.js";

/** By document, what a person chose with the button. Otherwise a page with a table shows it. */
const chosen = new Map();
let boxes = new Map();
let drawn = null;

export const isTableShown = () => chosen.get(layout.document) ?? layout.blocks.some(({ cell }) => cell);
export const toggleTable = () => chosen.set(layout.document, !isTableShown());

const shape = (tag, attributes) => setAttributes(document.createElementNS($("#scan").namespaceURI, tag), attributes);

export function showGrid() {
  $("#table").ariaPressed = isTableShown();
  $("#table-tools").hidden = !isTableShown();
  const state = `${layout.document} ${layout.seq} ${layout.turn} ${isTableShown()}`;
  if (state !== drawn) $("#grid").replaceChildren(...(isTableShown() ? tablesOf(layout).flatMap(gridOf) : []));
  drawn = state;
}

function gridOf(table) {
  const [left, top, right, bottom] = extent(table);
  const doubtful = Map.groupBy(table.filter(({ block }) => block.notes.includes("doubtful")), ({ cell }) => cell[0]);
  const tints = [...doubtful.values()].map(extent).map(([, y0, , y1]) => shape("rect", { x: left, y: y0, width: right - left, height: y1 - y0 }));
  const rules = [0, 1].flatMap((axis) => rulesOf(table, axis)).map((rule) => {
    const d = rule.axis ? `M${rule.at} ${top}V${bottom}` : `M${left} ${rule.at}H${right}`;
    const mark = shape("g", { class: rule.axis ? "column" : "row" });
    mark.append(shape("path", { d }), Object.assign(shape("path", { d, class: "grip" }), { grabbed: { layout, table, rule } }));
    return mark;
  });
  return [...tints, ...rules];
}

/** Put the lines' `items`, which are in reading order by id, into the list or into their cells. */
export function arrangeLines(items) {
  const [old, children] = [boxes, new Map([[$("#lines"), new Set()]])];
  const box = (key, className) => boxes.get(key) ?? boxes.set(key, old.get(key) ?? element("div", { className })).get(key);
  const put = (child, parent) => children.set(parent, (children.get(parent) ?? new Set()).add(child));
  const tables = isTableShown() ? tablesOf(layout) : [];
  const places = new Map(tables.flatMap((table, number) => table.map(({ line, block }) => [line.id, { number, block }])));
  boxes = new Map();
  for (const [id, item] of items) {
    if (!places.has(id)) {
      put(item, $("#lines"));
      continue;
    }
    const { number, block: { cell, notes } } = places.get(id);
    const [table, frame] = [box(`${number}`, "table"), box(`${number} ${cell}`, "cell")];
    frame.style.gridArea = `${cell[0] + 1} / ${cell[1] + 1}`;
    for (const note of ["heading", "doubtful"]) frame.classList.toggle(note, notes.includes(note));
    frame.title = notes.includes("doubtful") ? "This row may hold parts of two entries." : "";
    put(table, $("#lines"));
    put(frame, table);
    put(item, frame);
  }
  const focused = document.activeElement;
  for (const [parent, nodes] of children) arrange(parent, [...nodes]);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // Its line went to another cell.
}
