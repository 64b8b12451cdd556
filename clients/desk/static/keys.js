// The keyboard, and the hints for it.

import { held, isAway, step, stepLine, stepReading, typed } from "./cursor.js";
import { $, $$, element, isWritingElsewhere } from "./dom.js";
import { removeLine, toggleDrawing } from "./drawing.js";
import { completeOrSkip, confirmLine, confirmWord, editLine, redo, revert, toDoubt, undo } from "./editing.js";
import { field, isAllSelected } from "./field.js";
import { turnPage } from "./pages.js";
import { focusPalette } from "./palette.js";
import { zoom } from "./scan.js";
import { act } from "./typeahead.js";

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

/** What the browser would do to the text at which the cursor has yet to arrive. */
const EDITS = {
  "Ctrl+a": () => field.select(),
  Home: () => field.setSelectionRange(0, 0),
  End: () => field.setSelectionRange(field.value.length, field.value.length),
  Backspace: () => document.execCommand("delete"),
  Delete: () => document.execCommand("forwardDelete"),
};
/** The keys that need no cursor, so that they work on a page with no lines. */
const ON_ANY_PAGE = ["PageUp", "PageDown", "F9", "Ctrl+z", "Ctrl+y", "Ctrl+Shift+z", "Ctrl+ArrowUp", "Ctrl+ArrowDown"];

function actionOf(chord) {
  const action = actions.get(chord);
  if (!isAway) return action;
  // Nobody has seen the reading there, so only typed text is confirmed.
  if ([confirmWord, confirmLine].includes(action)) return () => typed() && confirmWord();
  return action ?? (field.value ? null : EDITS[chord]);
}

addEventListener("keydown", (event) => {
  if (event.isComposing || !$("#spread").checkVisibility() || isWritingElsewhere()) return;
  if (event.target === document.body) field.focus();
  const modifiers = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  const chord = [...modifiers.filter(Boolean), event.key.length > 1 ? event.key : event.key.toLowerCase()].join("+");
  const [action, needsCursor] = [actionOf(chord), !ON_ANY_PAGE.includes(chord)];
  if (!action || (needsCursor && (document.activeElement !== field || movesCaret(chord)))) return;
  event.preventDefault();
  if (!(isAway && event.repeat)) act(() => (held || !needsCursor) && action());
});

// The field keeps the focus, and with it the keys.
for (const tools of $$(".tools, #tray")) tools.onmousedown = (event) => event.preventDefault();

$("#keys").append(...KEYS.map(([keys, hint]) => element("span", {}, element("kbd", {}, keys), ` ${hint}`)));
