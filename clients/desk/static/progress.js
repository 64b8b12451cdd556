// How far the hand has come, with a chart of its rolling accuracy.

import { $, counted } from "./dom.js";
import { desk, memory } from "./storage.js";
import * as page from "./page.js";

const POINTS = 400;
const FEW_LABELS = 5;
const REFIT_FAILED = "This hand’s refit keeps crashing, so it reads worse than it should. Your corrections are safe. See the daemon’s log, then restart it or restore a checkpoint.";

export function showProgress(status) {
  const { labels = 0, pending = 0, classes = 0, learned, rolling, refit_failed: failed } = status ?? {};
  const accuracy = rolling?.word_accuracy ?? null;
  $("#hand").textContent = desk.hand;
  $("#accuracy").textContent = accuracy === null ? "" : `${Math.round(100 * accuracy)}%`;
  $("#accuracy-of").textContent = accuracy === null
    ? "No accuracy yet"
    : `right, of the last ${counted(rolling.words, "word")}${rolling.checked < rolling.words ? " (estimated)" : ""}`;
  $("#counts").textContent = `${counted(labels, "label")}, ${counted(classes, "different character")}`
    + (failed ? "; the refit keeps failing" : pending ? `; ${pending} to learn` : "");
  chart(learned, accuracy);
  const advice = failed ? REFIT_FAILED : adviceFor(labels);
  Object.assign($("#advice"), { textContent: advice, hidden: !advice });
}

function adviceFor(labels) {
  if (!page.lines().length) return "No lines were found on this page. Choose “Draw a line”, and drag a box around each.";
  if (!labels && !page.lines().some(({ text }) => text)) return "Nothing is read so far. Type the line that is lit on the scan, just as it is written, and press Enter.";
  if (!labels) return "The starting hand is reading, since this hand has no labels yet. Press Enter on a word that is right, or type over it: each one teaches Copista your scribe.";
  if (labels < FEW_LABELS) return "Each correction makes the next words better. F2 takes a whole line, and Esc goes back to its words.";
  return "";
}

function chart(learned, accuracy) {
  let points = memory.get("accuracy") ?? [];
  if (accuracy !== null && points.at(-1)?.learned !== learned) {
    points = [...points, { learned, accuracy }].slice(-POINTS);
    memory.set("accuracy", points);
  }
  const drawn = points.length === 1 ? [...points, ...points] : points;
  const places = drawn.map((point, index) => [2 + (156 * index) / (drawn.length - 1), 58 - 56 * point.accuracy]);
  $("#chart polyline").setAttribute("points", places.join(" "));
}
