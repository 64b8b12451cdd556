// A page's tables, and what moving, adding or removing a rule does to their cells.
//
// The daemon stores only which cell each line is in. So a rule is the divider between two neighbouring
// rows or columns, and lies between their lines. `axis` is 0 for rows and 1 for columns, as in a
// block's `cell`. A table is a list of entries, each a `line` with its `block`, upright `box` and `cell`.

import { boxOf, bounds, centre, corners, mappedShape, turning } from "./geometry.js";

/** How far another page's columns may lie to one side, as a share of its width. */
const SHIFT = 0.05;

const middle = ({ box }, axis) => centre(box)[1 - axis];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const order = (one, other) => one[0] - other[0] || one[1] - other[1];
const indices = (table, axis) => [...new Set(table.map(({ cell }) => cell[axis]))].sort((a, b) => a - b);
const placed = (table, axis, indexOf) => table.map((entry) => ({ ...entry, cell: entry.cell.with(axis, indexOf(entry, entry.cell[axis])) }));
export const extent = (entries) => boxOf(entries.flatMap(({ box }) => corners(box)));

function entriesOf(block, layout) {
  return block.lines.map((line) => ({ line, block, cell: block.cell, box: bounds(mappedShape(line, turning(layout))) }));
}

/** A cell that does not follow the last one begins a new table, as on the right half of a spread. */
export function tablesOf(layout) {
  const tables = [];
  for (const block of layout.blocks.filter(({ cell, lines }) => cell && lines.length)) {
    if (!tables.length || order(tables.at(-1).at(-1).cell, block.cell) >= 0) tables.push([]);
    tables.at(-1).push(...entriesOf(block, layout));
  }
  return tables;
}

/** For a page with no table: its body as one column, with a row for the lines at each height. */
export function firstTable(layout) {
  const entries = layout.blocks.filter(({ kind }) => kind === "body").flatMap((block) => entriesOf(block, layout));
  let [row, foot] = [-1, -Infinity];
  return entries.sort((a, b) => middle(a, 0) - middle(b, 0)).map((entry) => {
    if (middle(entry, 0) > foot) [row, foot] = [row + 1, entry.box[3]];
    return { ...entry, cell: [row, 0] };
  });
}

/** Each rule lies `at` some x or y, between the rows or columns `before` and `after`. */
export function rulesOf(table, axis) {
  const all = indices(table, axis);
  return all.slice(1).map((after, number) => {
    const [near, far] = [all[number], after].map((index) => table.filter(({ cell }) => cell[axis] === index));
    const [end, start] = [extent(near)[3 - axis], extent(far)[1 - axis]];
    const [first, second] = [near, far].map((entries) => entries.map((entry) => middle(entry, axis)));
    const [least, most] = [Math.max(...first), Math.min(...second)];
    const at = least < most ? Math.min(Math.max((end + start) / 2, least), most) : (median(first) + median(second)) / 2;
    return { axis, before: all[number], after, at };
  });
}

/** Only the lines that the rule crosses change their cell. */
export function moveRule(table, { axis, before, after, at }, to) {
  const [from, into] = to < at ? [before, after] : [after, before];
  return placed(table, axis, (entry, index) => (index === from && (middle(entry, axis) > to) === (to < at) ? into : index));
}

export const removeRule = (table, { axis, before, after }) => placed(table, axis, (_, index) => (index >= after ? index - after + before : index));

/** It returns nothing unless the new rule has lines on both its sides. */
export function addRule(table, axis, at) {
  const band = bandAt(table, axis, at);
  const sides = new Set(table.filter(({ cell }) => cell[axis] === band).map((entry) => middle(entry, axis) > at));
  return sides.size === 2 && placed(table, axis, (entry, index) => index + (index > band || (index === band && middle(entry, axis) > at)));
}

const bandAt = (table, axis, at) => rulesOf(table, axis).find((rule) => at < rule.at)?.before ?? indices(table, axis).at(-1);

/** Give a table the columns of a `model`, shifted so that its rules cut the fewest lines. */
export function withColumns(table, width, model, modelWidth) {
  const rules = rulesOf(model, 1).map((rule) => ({ ...rule, at: (rule.at * width) / modelWidth }));
  const depth = ({ box }, x) => Math.max(0, Math.min(x - box[0], box[2] - x));
  const cost = (shift) => rules.reduce((sum, { at }) => table.reduce((own, entry) => own + depth(entry, at + shift), sum), Math.abs(shift) / 10);
  const [shift] = Array.from({ length: 41 }, (_, step) => (step / 20 - 1) * SHIFT * width).sort((a, b) => cost(a) - cost(b));
  return placed(table, 1, (entry) => rules.find(({ at }) => middle(entry, 1) < at + shift)?.before ?? rules.at(-1).after);
}

const groupOf = ({ lines, polygon, kind, key, cell, notes }) => ({ lines: lines.map(({ id }) => id), polygon, kind, key, cell, notes });

/** A page's blocks as `regroup` takes them, with the cells of `tables` in place of those that held their lines. */
export function groupsOf(layout, tables = []) {
  return layout.blocks.flatMap((block) => {
    const table = tables.find((each) => each.some((entry) => entry.block === block));
    if (!table) return block.lines.length || !block.cell || !tables.length ? [groupOf(block)] : [];
    const isFirst = block === layout.blocks.find((other) => table.some((entry) => entry.block === other));
    return isFirst ? cellsOf(table) : [];
  });
}

function cellsOf(table) {
  const cells = [...Map.groupBy(table, ({ cell }) => `${cell}`).values()].sort((a, b) => order(a[0].cell, b[0].cell));
  const isKept = (entries) => entries.every(({ block }) => block === entries[0].block && block.cell && block.lines.length === entries.length);
  const mendedRows = cells.filter((entries) => !isKept(entries)).map(([{ cell }]) => cell[0]);
  return cells.map((entries) => {
    const [{ block, cell }] = entries;
    const notes = block.notes.filter((note) => (note === "ditto" ? isKept(entries) : note !== "doubtful" || !mendedRows.includes(cell[0])));
    const place = { cell: cells.length > 1 ? cell : null, notes }; // With its last rule, a table goes.
    if (isKept(entries)) return { ...groupOf(block), ...place };
    const lines = entries.toSorted((a, b) => middle(a, 0) - middle(b, 0)).map(({ line }) => line);
    const polygon = corners(boxOf(lines.flatMap((line) => corners(bounds(line)))));
    return { ...groupOf({ lines, polygon, kind: "body" }), ...place };
  });
}
