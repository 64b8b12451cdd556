// Showing the lines of text.

import { $, arrange, element } from "./dom.js";
import { editor } from "./field.js";
import { isUnsure } from "./sheet.js";

let items = new Map();

export function showText(rows, held, choose) {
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
    arrange(item.node, nodes.flatMap((node) => [node, new Text(" ")]));
    item.node.classList.toggle("current", cells.includes(held));
    item.node.classList.toggle("confirmed", line.confirmed);
  }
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
