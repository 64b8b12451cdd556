// Showing the lines of text.

import { $, arrange, element } from "./dom.js";
import { editor } from "./field.js";
import { isUnsure, newer } from "./sheet.js";

let items = new Map();

export function showText(rows, held, typed, choose) {
  items = new Map(rows.map(({ line }) => [line.id, items.get(line.id) ?? newItem()]));
  arrange($("#lines"), [...items.values()].map((item) => item.node));
  for (const { line, cells } of rows) {
    const item = items.get(line.id);
    const before = item.words;
    item.words = new Map();
    const nodes = cells.map((cell) => {
      const key = `${cell.slot.target} ${cell.text}`;
      const node = before.get(key) ?? newWord(cell, before);
      item.words.set(key, node);
      if (cell === held) return editor;
      node.classList.toggle("unsure", isUnsure(cell) && !cell.draft);
      for (const state of ["confirmed", "draft", "waiting"]) node.classList.toggle(state, !!cell[state]);
      node.onmousedown = (event) => {
        event.preventDefault();
        choose(cell);
      };
      return node;
    });
    const rivals = cells.flatMap((cell) => rivalOf(cell.slot, cell === held ? typed : cell.draft && cell.text));
    arrange(item.node, [...nodes.flatMap((node) => [node, new Text(" ")]), ...rivals]);
    item.node.classList.toggle("current", cells.includes(held));
    item.node.classList.toggle("confirmed", line.confirmed);
    item.node.classList.toggle("unlearned", !!line.set_aside);
    item.node.title = line.set_aside ? `Saved, but not learned so far: ${line.set_aside.message}` : "";
  }
}

/** What was confirmed elsewhere, at a place where text is typed. */
function rivalOf(slot, typed) {
  const unseen = typed && newer(slot, typed);
  const text = typed && (unseen?.text ?? slot.rival);
  if (!text) return [];
  const advice = unseen ? "Esc keeps that." : "Enter replaces that with yours, and Esc keeps it.";
  return [element("p", { className: "rival" }, "Changed elsewhere to ", element("q", {}, text), `. ${advice}`)];
}

export function showStrays(cells, drop) {
  const key = JSON.stringify(cells);
  if ($("#strays").key === key) return;
  Object.assign($("#strays"), { key, hidden: !cells.length }).replaceChildren(...cells.map((cell) => element(
    "li",
    {},
    "Typed, but its place is gone: ",
    element("q", {}, cell.text),
    element("button", { onclick: () => drop(cell) }, "Drop"),
  )));
}

function newItem() {
  return { node: element("li"), words: new Map() };
}

function newWord(cell, before) {
  const node = element("span", { className: "word" }, cell.text);
  const known = [...before.values()].some((old) => old.textContent === cell.text);
  node.classList.toggle("revised", before.size > 0 && !known && !cell.confirmed && !cell.draft);
  node.onanimationend = () => node.classList.remove("revised");
  return node;
}
