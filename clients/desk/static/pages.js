// The list of the daemon's documents, and opening one.

import { ask, get, inOrder, post } from "./api.js";
import { isAway, lastSlot, render } from "./cursor.js";
import { $, counted, element, fill } from "./dom.js";
import { field } from "./field.js";
import * as sheet from "./sheet.js";
import { act, moveTo } from "./typeahead.js";

let documents = [];
const newest = inOrder();

export const nameOf = ({ source }) => source?.split("/").at(-1) || "Untitled";

/** Show the documents and the open one as they now are. */
export async function refresh() {
  documents = await newest(get("documents"));
  await sheet.load();
  const slot = lastSlot();
  const first = documents.find(({ document }) => document === slot?.document) ?? documents[0];
  if (!sheet.layout && first && !isAway) openPage(first.document, slot);
  else show();
}

export function openPage(document, slot = null) {
  const find = async () => {
    await sheet.load(document);
    show();
    post("reading", { document }).catch(console.warn).then(refresh);
    return slot;
  };
  act(() => (slot || document !== sheet.layout?.document ? moveTo(find) : field.focus()));
}

export function turnPage(direction) {
  const next = documents[documents.findIndex(({ document }) => document === sheet.layout.document) + direction];
  if (next) openPage(next.document);
}

function show() {
  const { layout } = sheet;
  $("#welcome").hidden = !!layout;
  $("#spread").hidden = $("#volume").hidden = !layout;
  fill($("#pages"), documents, item);
  documents.forEach(({ document }, index) => ($("#pages").children[index].ariaCurrent = document === layout?.document));
  if (!layout) return;
  const lines = sheet.lines();
  $("#title").textContent = nameOf(layout);
  const confirmed = lines.filter((line) => line.confirmed || line.id in layout.marked).length;
  $("#done").textContent = `${confirmed} of ${counted(lines.length, "line")} confirmed`;
  render();
}

function item(summary) {
  const name = nameOf(summary);
  const open = () => {
    $("[data-view=transcribe]").click();
    openPage(summary.document);
  };
  const remove = async () => {
    if (!confirm(`Remove ${name} from the desk? The hand keeps what it learned from it.`)) return;
    await ask("discard", { target: summary.document });
    await refresh();
  };
  return element(
    "li",
    {},
    element("button", { className: "name", title: summary.source ?? "", onclick: open }, name),
    element("button", { className: "remove", ariaLabel: `Remove ${name}`, onclick: remove }, "×"),
  );
}
