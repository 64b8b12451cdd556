// The characters that the hand has learned.

import { ask } from "./api.js";
import { $, counted, element } from "./dom.js";
import { showPalette } from "./palette.js";

const SAMPLES = 4;

export async function learnSigns() {
  const { letters } = await ask("alphabet", { samples: 0 });
  showPalette(letters.map(({ text }) => text));
}

export async function showAlphabet() {
  const say = (text) => $("#letters").replaceChildren(element("p", { className: "none" }, text));
  say("Cutting samples…");
  const { letters, message } = await ask("alphabet", { samples: SAMPLES }).catch((error) => error);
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
