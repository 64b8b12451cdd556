// The list of the daemon's documents, and opening one.

import { ask, get, post } from "./api.js";
import { goTo, lastSlot, render } from "./cursor.js";
import { $, counted, element } from "./dom.js";
import * as sheet from "./sheet.js";

let documents = [];
let listed = null;

export const nameOf = ({ source }) => source?.split("/").at(-1) || "Untitled";

/** Show the documents and the open one as they now are. */
export async function refresh() {
  documents = await get("documents");
  await sheet.load();
  const slot = lastSlot();
  const first = documents.find(({ document }) => document === slot?.document) ?? documents[0];
  if (!sheet.layout && first) await openPage(first.document, slot);
  else show();
}

export async function openPage(document, slot = null) {
  await sheet.load(document);
  show();
  if (slot) goTo(slot);
  post("reading", { document }).then(refresh, console.warn);
}

export function turnPage(direction) {
  const next = documents[documents.findIndex(({ document }) => document === sheet.layout.document) + direction];
  if (next) openPage(next.document);
}

function show() {
  const { layout } = sheet;
  $("#welcome").hidden = !!layout;
  $("#spread").hidden = $("#volume").hidden = !layout;
  const list = JSON.stringify([documents, layout?.document]);
  if (list !== listed) $("#pages").replaceChildren(...documents.map(item));
  listed = list;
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
    { ariaCurrent: summary.document === sheet.layout?.document },
    element("button", { className: "name", title: summary.source ?? "", onclick: open }, name),
    element("button", { className: "remove", ariaLabel: `Remove ${name}`, onclick: remove }, "×"),
  );
}
