// The one text field, and the completion shown behind it.

import { ask } from "./api.js";
import { element } from "./dom.js";

const typed = element("span", { id: "typed" });
const ghost = element("span", { id: "ghost" });
export const field = element("textarea", { id: "field", rows: 1, spellcheck: false, ariaLabel: "Transcription" });
export const editor = element("span", { id: "editor" }, typed, ghost, field);

let target = null;
let guess = "";
let asking = false;

export const completion = () => ghost.textContent;
export const isAllSelected = () => field.selectionEnd - field.selectionStart === field.value.length;

export function begin(slot, text) {
  [target, guess, field.value] = [slot.target, "", text];
  editor.classList.toggle("whole", !slot.word);
  mirror();
}

/** Write as if it were typed. */
export function write(text, start = field.selectionStart, end = field.selectionEnd) {
  field.focus();
  field.setRangeText(text, start, end, "end");
  field.dispatchEvent(new Event("input"));
}

export function suggest(text) {
  guess = text;
  mirror();
}

function mirror() {
  const prefix = field.value.normalize();
  typed.textContent = field.value;
  ghost.textContent = guess.startsWith(prefix) ? guess.slice(prefix.length) : "";
}

/** One request at a time, so that a fast typist builds up no backlog. */
async function complete() {
  if (asking || !field.value.trim()) return;
  const asked = { target, prefix: field.value };
  asking = true;
  // Typing goes on without completions while the daemon is away or the hand is empty.
  const reading = await ask("read", asked).catch(() => null);
  asking = false;
  if (reading && asked.target === target) suggest(reading.text);
  if (asked.target !== target || asked.prefix !== field.value) complete();
}

field.addEventListener("input", () => {
  mirror();
  complete();
});
