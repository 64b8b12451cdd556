// The desk's commands, with their keys, buttons and hints.

import { focusPalette } from "./alphabet.js";
import { held, isAway, render, step, stepLine, stepReading, typed } from "./cursor.js";
import { $, $$, element, isWritingElsewhere } from "./dom.js";
import { completeOrSkip, confirmLine, confirmToDoubt, confirmToWord, confirmWord, editLine, redo, revert, toDoubt, undo } from "./editing.js";
import { field, isAllSelected } from "./field.js";
import { joinLines, removeLine, reorderLine, splitLine, toggleTool, tool } from "./lines.js";
import { ruleTool, takeRuleTool } from "./ruling.js";
import { zoom } from "./scan.js";
import { act } from "./typeahead.js";
import { findLines, stepPage, turnPage } from "./volume.js";

/** By key, the commands that need the cursor. */
const AT_CURSOR = {
  Enter: confirmWord,
  "Ctrl+Enter": confirmToDoubt,
  "Shift+Enter": confirmLine,
  Tab: completeOrSkip,
  "Shift+Tab": () => toDoubt(-1),
  "Alt+ArrowDown": () => stepReading(1),
  "Alt+ArrowUp": () => stepReading(-1),
  ArrowLeft: () => step(-rightward()),
  ArrowRight: () => step(rightward()),
  ArrowUp: () => stepLine(-1),
  ArrowDown: () => stepLine(1),
  Escape: () => (ruleTool ? takeRuleTool(null) : tool ? toggleTool(null) : revert()),
  F2: () => editLine(),
  F3: toggleHistory,
  F4: focusPalette,
  "Ctrl+F8": joinLines,
  "Shift+F8": splitLine,
  F8: removeLine,
  "Shift+F9": () => toggleTool("move"),
  "Ctrl+Shift+ArrowUp": () => reorderLine(-1),
  "Ctrl+Shift+ArrowDown": () => reorderLine(1),
};
/** These work on a page with no lines too. */
const ON_PAGE = {
  PageUp: () => stepPage(-1),
  PageDown: () => stepPage(1),
  F9: () => toggleTool("draw"),
  "Ctrl+ArrowUp": () => zoom(1),
  "Ctrl+ArrowDown": () => zoom(-1),
  "Ctrl+z": undo,
  "Ctrl+y": redo,
  "Ctrl+Shift+z": redo,
};
/** What the browser would do to the text at which the cursor has yet to arrive. */
const EDITS = {
  "Ctrl+a": () => field.select(),
  Home: () => field.setSelectionRange(0, 0),
  End: () => field.setSelectionRange(field.value.length, field.value.length),
  Backspace: () => document.execCommand("delete"),
  Delete: () => document.execCommand("forwardDelete"),
};
/** Holding one of these down does no more than pressing it. */
const ONCE = ["Ctrl+Enter", "F8"];
const HINTS = {
  Enter: "confirm",
  "Ctrl Enter": "up to a doubt",
  "Ctrl click": "up to a word",
  "Shift Enter": "the line",
  Tab: "complete, or next doubt",
  "Alt ↓": "other reading",
  F2: "edit line",
  F4: "signs",
  "Ctrl Z": "undo",
};

const rightward = () => (field.matches(":dir(rtl)") ? -1 : 1);

function toggleHistory() {
  $("#history").hidden = !$("#history").hidden;
  $("#show-history").ariaPressed = !$("#history").hidden;
  render();
}

function movesCaret(chord) {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[chord] * rightward();
  if (!direction || isAllSelected()) return false;
  return direction < 0 ? field.selectionEnd > 0 : field.selectionStart < field.value.length;
}

function commandOf(chord) {
  let command = AT_CURSOR[chord];
  // Nobody has seen the reading at which the cursor will arrive, so only typed text is confirmed.
  if (isAway && chord.endsWith("Enter")) command &&= () => typed() && confirmWord();
  if (isAway && !field.value) command ??= EDITS[chord];
  return command ? () => held && command() : ON_PAGE[chord];
}

addEventListener("keydown", (event) => {
  if (event.isComposing || !$("#spread").checkVisibility() || isWritingElsewhere()) return;
  if (event.target === document.body) field.focus();
  const modifiers = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift"];
  const chord = [...modifiers.filter(Boolean), event.key.length > 1 ? event.key : event.key.toLowerCase()].join("+");
  const command = commandOf(chord);
  if (!command || !(chord in ON_PAGE || (document.activeElement === field && !movesCaret(chord)))) return;
  event.preventDefault();
  if (!(event.repeat && (isAway || ONCE.includes(chord)))) act(command);
});

for (const button of $$("[data-key]")) {
  button.onclick = () => act(commandOf(button.dataset.key));
  button.title = `${button.title} (${button.dataset.key.replace("ArrowUp", "↑").replace("ArrowDown", "↓").replace(/\+[a-z]$/, (end) => end.toUpperCase())})`;
}
$("#lines").addEventListener("reach", ({ detail: slot }) => act(() => held && confirmToWord(slot)));
$("#turn").onclick = () => act(() => turnPage(90));
$("#find").onclick = () => act(findLines);

// A double click counts once, except on the buttons that people click several times on purpose.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, a") || event.target.closest("[data-repeats]")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// The field keeps the focus, and with it the keys.
addEventListener("mousedown", (event) => event.target.closest("#spread :is(button, a), aside p > :is(button, a)") && event.preventDefault());

$("#keys").append(...Object.entries(HINTS).map(([keys, hint]) => element("span", {}, element("kbd", {}, keys), ` ${hint}`)));
