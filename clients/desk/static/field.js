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
/** The read that would complete what was last typed, until another text begins. */
let wanted = null;
let composition = null;

/** Resolves once no accent or other sign is half typed. */
export const composed = () => composition;

export const completion = () => ghost.textContent;
export const isAllSelected = () => field.selectionEnd - field.selectionStart === field.value.length;

export function begin(slot, text) {
  [target, guess, wanted, field.value] = [slot.target, "", null, text];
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
  if (asking || !wanted?.prefix.trim()) return;
  const asked = wanted;
  asking = true;
  // Typing goes on without completions while the daemon is away or the hand is empty.
  const reading = await ask("read", asked).catch(() => null);
  asking = false;
  if (reading && asked.target === wanted?.target) suggest(reading.text);
  if (asked !== wanted) complete();
}

field.addEventListener("input", () => {
  wanted = target && { target, prefix: field.value };
  mirror();
  complete();
});
field.addEventListener("compositionstart", () => {
  composition = new Promise((end) => field.addEventListener("compositionend", end, { once: true }));
});
