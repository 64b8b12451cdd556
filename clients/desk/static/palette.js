// Signs that a keyboard lacks: the hand's own, then some that many scribes use.

import { $, element, fill } from "./dom.js";
import { field, write } from "./field.js";

const COMMON = [..."ſ⁊ꝑꝓꝗꝯþðæœç¶£"];
const palette = $("#palette");

export const focusPalette = () => palette.firstChild.focus();

export function showPalette(characters) {
  const signs = [...new Set([...characters.filter((sign) => /[^ -~]/.test(sign)), ...COMMON])];
  fill(palette, signs, (sign) => element("button", { onclick: () => write(sign) }, sign));
}

palette.onkeydown = ({ key, target }) => {
  ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling, Escape: field })[key]?.focus();
};
showPalette([]);
