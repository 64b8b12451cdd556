// Mending a table on the scan: dragging, adding and removing rules, and passing its columns on.

import { ask, get } from "./api.js";
import { regroup } from "./changes.js";
import { held, render } from "./cursor.js";
import { $, $$, counted } from "./dom.js";
import { isTableShown, toggleTable } from "./grid.js";
import { report, show, tell } from "./notices.js";
import { delivered } from "./outbox.js";
import * as page from "./page.js";
import { nameOf, places } from "./places.js";
import { pointOf } from "./scan.js";
import { addRule, extent, firstTable, groupsOf, moveRule, removeRule, rulesOf, tablesOf, withColumns } from "./tables.js";
import { act, moveTo } from "./typeahead.js";
import { openPlace, refresh } from "./volume.js";

const ADVICE = {
  row: "Click on the scan where a new row begins.",
  column: "Click on the scan where a new column begins.",
  unrule: "Click the rule that is to go.",
};
const LEAST_PIXELS = 4;
const scan = $("#scan");
/** What the next click on the scan does, as a key of `ADVICE`. */
export let ruleTool = null;

export function takeRuleTool(name) {
  ruleTool = name === ruleTool ? null : name;
  scan.dataset.ruling = ruleTool ?? "";
  for (const button of $$("button[data-ruling]")) button.ariaPressed = button.dataset.ruling === ruleTool;
  if (ruleTool) tell(ADVICE[ruleTool], "tool");
}

/** `layout` is the one in which the person saw the table. The daemon refuses if its lines have changed. */
function change(layout, table) {
  const [before, after] = [groupsOf(layout), groupsOf(layout, [table])];
  const slot = held?.slot;
  act(() => moveTo(async () => {
    regroup(layout, before, after, slot ?? { document: layout.document });
    await delivered();
    return slot;
  }));
}

function add(axis, [x, y]) {
  const distance = ([x0, y0, x1, y1]) => Math.hypot(Math.max(x0 - x, 0, x - x1), Math.max(y0 - y, 0, y - y1));
  const [nearest] = tablesOf(page.layout).sort((a, b) => distance(extent(a)) - distance(extent(b)));
  const fresh = () => firstTable(page.layout).map((entry) => (axis ? entry : { ...entry, cell: [0, 0] }));
  const table = addRule(nearest ?? fresh(), axis, axis ? x : y);
  if (table) change(page.layout, table);
  else tell(`A rule needs writing on both its sides, within one ${ruleTool}. You may have to split a line first.`, "tool");
}

function drag(event, { layout, table, rule }) {
  const [along, stop] = [(each) => pointOf(each)[1 - rule.axis], new AbortController()];
  const shift = (each) => along(each) - along(event);
  const mark = event.target.parentNode;
  addEventListener("pointermove", (each) => {
    mark.setAttribute("transform", rule.axis ? `translate(${shift(each)} 0)` : `translate(0 ${shift(each)})`);
  }, { signal: stop.signal });
  addEventListener("pointerup", (each) => {
    stop.abort();
    mark.removeAttribute("transform");
    if (Math.abs(shift(each)) < LEAST_PIXELS) return;
    const moved = moveRule(table, rule, rule.at + shift(each));
    if (moved.some(({ cell }, index) => `${cell}` !== `${table[index].cell}`)) change(layout, moved);
    else tell("The rule crossed the middle of no line, so every cell stays as it was.", "tool");
  }, { signal: stop.signal });
}

const widthOf = ({ turn, width, height }) => (turn % 180 ? height : width);

async function passColumnsOn() {
  const [model, later] = [page.layout, places.slice(places.indexOf(openPlace()) + 1)];
  const models = tablesOf(model);
  if (!models.length || !models.every((table) => rulesOf(table, 1).length)) return tell("First give this page its columns.");
  if (!later.length) return tell("No page follows this one.");
  const answer = prompt(`How many of the ${counted(later.length, "page")} after this one have the same columns?`, later.length);
  if (answer === null) return;
  if (!later[answer - 1]) return tell(`Give a number from 1 to ${later.length}.`);
  await delivered();
  const [checkpoint, skipped] = [await ask("checkpoint"), []];
  const reversal = `To reverse this, restore ${checkpoint.name} under Checkpoints.`;
  for (const [number, place] of later.slice(0, answer).entries()) {
    show(`Giving the columns to page ${number + 1} of ${answer}. ${reversal}`, "columns");
    const layout = await get("layout", { document: place.document });
    const found = tablesOf(layout);
    const tables = found.length ? found : [firstTable(layout)].filter((table) => table.length);
    if (tables.length !== models.length) {
      skipped.push(nameOf(place));
      continue;
    }
    const ruled = tables.map((table, index) => withColumns(table, widthOf(layout), models[index], widthOf(model)));
    await ask("regroup", { target: layout.document, blocks: groupsOf(layout, ruled), if_seq: layout.seq });
  }
  show(`Gave the columns to ${counted(answer - skipped.length, "page")}. ${reversal}`, "columns");
  if (skipped.length) report("Some pages were left as they were.", [["They have another number of tables", skipped]]);
  await refresh();
}

// This comes before the handler that takes a click on the scan to a line.
scan.addEventListener("pointerdown", (event) => {
  const grabbed = !scan.dataset.tool && event.target.grabbed;
  if (!isTableShown() || !(grabbed || ruleTool)) return;
  event.stopImmediatePropagation();
  if (!ruleTool) return drag(event, grabbed);
  if (ruleTool !== "unrule") add(Number(ruleTool === "column"), pointOf(event));
  else if (grabbed) change(grabbed.layout, removeRule(grabbed.table, grabbed.rule));
  takeRuleTool(null);
}, { capture: true });

for (const button of $$("button[data-ruling]")) button.onclick = () => takeRuleTool(button.dataset.ruling);
$("#pass-columns").onclick = passColumnsOn;
$("#table").onclick = () => {
  toggleTable();
  takeRuleTool(null);
  render();
};
