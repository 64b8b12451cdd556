// Showing the lines of text, and the history of one.

import { ask, inOrder } from "./api.js";
import { $, arrange, element, legible } from "./dom.js";
import { editor } from "./field.js";
import { arrangeLines } from "./grid.js";
import { GLANCE_MILLISECONDS, isShaky, isUnsure } from "./page.js";
import { desk } from "./storage.js";

const newest = inOrder();
let items = new Map();
let wordOf = new Map();
let traced = null;

/** Whether a cell's text has been on the screen for long enough to be looked at, and still is. */
export const isSeen = (cell) => !!wordOf.get(cell.slot.target)?.classList.contains("seen");

const inView = new IntersectionObserver((entries) => {
  for (const { target: word, intersectionRatio } of entries) {
    clearTimeout(word.glance);
    if (intersectionRatio > 0.9) word.glance = setTimeout(() => word.classList.add("seen"), GLANCE_MILLISECONDS);
    else word.classList.remove("seen");
    if (!word.isConnected) inView.unobserve(word);
  }
}, { threshold: 0.9 });

export function showText(rows, held, choose) {
  items = new Map(rows.map(({ line }) => [line.id, items.get(line.id) ?? newItem()]));
  wordOf = new Map();
  arrangeLines(items);
  for (const { line, cells } of rows) {
    const item = items.get(line.id);
    const [before, spare] = [item.words, [...item.words]];
    item.words = cells.map((cell) => {
      const at = spare.findIndex((word) => word.textContent === legible(cell.text));
      return at < 0 ? newWord(cell, before.length > 0) : spare.splice(at, 1)[0];
    });
    const nodes = cells.map((cell, index) => (cell === held ? editor : showWord(item.words[index], cell, choose)));
    const rivals = cells.filter(({ slot }) => slot.rival).map(({ slot }) => rivalOf(slot));
    item.author.dataset.name = line.author === desk.author ? "" : line.author ?? "";
    arrange(item, [item.author, ...nodes.flatMap((node) => [node, new Text(" ")]), ...rivals]);
    item.classList.toggle("current", cells.includes(held));
    item.classList.toggle("confirmed", line.confirmed);
    item.classList.toggle("unlearned", !!line.set_aside);
    item.classList.toggle("damaged", line.set_aside?.code === "damaged");
    item.title = line.set_aside ? whyUnlearned(line.set_aside) : "";
  }
}

function whyUnlearned({ code, message }) {
  return code === "damaged" ? "This line’s text was damaged on the disk. Type it again." : `Saved, but not learned so far: ${legible(message)}`;
}

const newItem = () => element("li", { dir: "auto", words: [], author: element("small", { className: "author" }) });

function newWord(cell, isRevision) {
  const word = element("span", { className: "word" }, legible(cell.text));
  word.classList.toggle("revised", isRevision && !cell.confirmed && !cell.draft);
  word.onanimationend = () => word.classList.remove("revised");
  return word;
}

function showWord(word, cell, choose) {
  word.classList.toggle("unsure", isUnsure(cell) && !cell.draft);
  word.classList.toggle("shaky", isShaky(cell) && !cell.draft);
  for (const state of ["confirmed", "draft", "waiting"]) word.classList.toggle(state, !!cell[state]);
  word.onmousedown = (event) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) word.dispatchEvent(new CustomEvent("reach", { bubbles: true, detail: cell.slot }));
    else choose(cell);
  };
  wordOf.set(cell.slot.target, word);
  inView.observe(word);
  return word;
}

/** What was confirmed elsewhere, at a place where text is typed. */
function rivalOf({ rival }) {
  return element("p", { className: "rival", dir: "ltr" }, "Changed elsewhere to ", quoted(rival), ". Enter replaces that with yours, and Esc keeps it.");
}

const quoted = (text) => element("q", { dir: "auto" }, legible(text));

export function showStrays(cells, drop) {
  const key = JSON.stringify(cells);
  if ($("#strays").key === key) return;
  Object.assign($("#strays"), { key, hidden: !cells.length }).replaceChildren(...cells.map((cell) => element(
    "li",
    {},
    "Typed, but its place is gone: ",
    quoted(cell.text),
    element("button", { onclick: () => drop(cell) }, "Drop"),
  )));
}

/** Who gave which text to the line, newest first, while that list is open. */
export async function showHistory(line) {
  const state = line && !$("#history").hidden && `${line.id} ${line.changed}`;
  if (!state || state === traced) return;
  traced = state;
  const { labels } = await newest(ask("history", { target: line.id })).catch(() => ((traced = null), { labels: [] }));
  $("#history").replaceChildren(...labels.toReversed().map(({ text, word, author, time, undone }) => element(
    "li",
    {},
    element(undone ? "del" : "span", { dir: "auto" }, legible(word ?? text)),
    element("small", {}, [author, new Date(1000 * time).toLocaleString(), undone && "undone"].filter(Boolean).join(", ")),
  )));
}
