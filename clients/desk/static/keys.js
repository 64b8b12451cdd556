// The keyboard, and the hints for it.

import { step, stepLine, stepReading } from "./cursor.js";
import { $, $$, element } from "./dom.js";
import { removeLine, toggleDrawing } from "./drawing.js";
import { completeOrSkip, confirmLine, confirmWord, editLine, redo, revert, toDoubt, undo } from "./editing.js";
import { field, isAllSelected } from "./field.js";
import { turnPage } from "./pages.js";
import { focusPalette } from "./palette.js";
import { zoom } from "./scan.js";

/** Each hint, with what its keys do. */
const KEYS = [
  ["Enter", "confirm", { Enter: confirmWord }],
  ["Shift Enter", "confirm line", { "Shift+Enter": confirmLine }],
  ["Tab", "complete, or next doubt", { Tab: completeOrSkip, "Shift+Tab": () => toDoubt(-1) }],
  ["Alt ↓", "other reading", { "Alt+ArrowDown": () => stepReading(1), "Alt+ArrowUp": () => stepReading(-1) }],
  ["← ↑ ↓ →", "move", {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => stepLine(-1),
    ArrowDown: () => stepLine(1),
    PageUp: () => turnPage(-1),
    PageDown: () => turnPage(1),
  }],
  ["F2", "edit line", { F2: () => editLine() }],
  ["F4", "signs", { F4: focusPalette }],
  ["F8", "remove line", { F8: removeLine }],
  ["F9", "draw", { F9: toggleDrawing }],
  ["Ctrl ↑↓", "zoom", { "Ctrl+ArrowUp": () => zoom(1), "Ctrl+ArrowDown": () => zoom(-1) }],
  ["Ctrl Z", "undo", { "Ctrl+z": undo, Escape: revert }],
  ["Ctrl Y", "redo", { "Ctrl+y": redo, "Ctrl+Shift+z": redo }],
];
const actions = new Map(KEYS.flatMap(([, , each]) => Object.entries(each)));

function movesCaret(chord) {
  if (isAllSelected()) return false;
  return (chord === "ArrowLeft" && field.selectionEnd > 0)
    || (chord === "ArrowRight" && field.selectionStart < field.value.length);
}

addEventListener("keydown", (event) => {
  const held = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  const chord = [...held.filter(Boolean), event.key.length > 1 ? event.key : event.key.toLowerCase()].join("+");
  const action = actions.get(chord);
  // A page whose last line was removed has no field.
  const applies = event.target === field ? !movesCaret(chord) : [undo, redo].includes(action) && $("#spread").checkVisibility();
  if (event.isComposing || !action || !applies) return;
  event.preventDefault();
  action();
});

// The field keeps the focus, and with it the keys.
for (const tools of $$(".tools")) tools.onmousedown = (event) => event.preventDefault();

$("#keys").append(...KEYS.map(([keys, hint]) => element("span", {}, element("kbd", {}, keys), ` ${hint}`)));
