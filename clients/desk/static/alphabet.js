// The characters that the hand has learned, and the palette of those that a keyboard lacks.

import { ask, reasonOf } from "./api.js";
import { $, counted, element, fill } from "./dom.js";
import { field, write } from "./field.js";

const SAMPLES = 4;
/** With their names, since a font may lack them. */
const COMMON = {
  "ſ": "long s", "⁊": "Tironian et", "ꝑ": "per", "ꝓ": "pro", "ꝗ": "quam", "ꝯ": "con", "þ": "thorn", "ð": "eth",
  "æ": "ae", "œ": "oe", "ç": "c with cedilla", "¶": "paragraph", "£": "pound",
};
const palette = $("#palette");

export const focusPalette = () => palette.firstChild.focus();

function showPalette(characters) {
  const signs = [...new Set([...characters.filter((sign) => /[^ -~]/.test(sign)), ...Object.keys(COMMON)])];
  const codes = (sign) => [...sign].map((each) => `U+${each.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`).join(" ");
  fill(palette, signs, (sign) => element("button", { title: COMMON[sign] ?? codes(sign), onclick: () => write(sign) }, sign));
}

export async function learnSigns() {
  const { letters } = await ask("alphabet", { samples: 0 });
  showPalette(letters.map(({ text }) => text));
}

export async function showAlphabet() {
  const say = (text) => $("#letters").replaceChildren(element("p", { className: "none" }, text));
  say("Cutting samples…");
  const { letters, message } = await ask("alphabet", { samples: SAMPLES }).catch((error) => ({ message: reasonOf(error) }));
  if (letters?.length) $("#letters").replaceChildren(...letters.map(row));
  else say(message ?? "It has learned no characters yet.");
}

function row({ text, count, samples }) {
  return element(
    "div",
    { className: "letter" },
    element("b", {}, text),
    element("small", { title: counted(count, "example") }, `×${count}`),
    ...samples.map(({ image }) => element("img", { src: `data:image/png;base64,${image}`, alt: `A cut of ${text}` })),
  );
}

palette.onkeydown = ({ key, target }) => {
  ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling, Escape: field })[key]?.focus();
};
showPalette([]);
