// Search: the places of a word or phrase, and one correction for many of them.

import { ask, reasonOf } from "./api.js";
import { CardList, say } from "./cards.js";
import { overlap } from "./cells.js";
import { tidy } from "./changes.js";
import { $, $$, counted } from "./dom.js";

/** How many more hits each click shows, and the most that one request may ask for. */
const [STEP, MOST] = [60, 1000];
/** The least confidence of a hit that is ticked together with others, unseen. */
const LIKELY = 0.9;
const list = new CardList($("#search"), refill);
/** The search on the screen: its `query`, its `least` confidence if any, and how many hits it wants. */
let asked = null;

const cards = () => $$("#hits .card");
const tickOf = (form) => form.querySelector(".tick");
const ticked = () => cards().filter((form) => tickOf(form)?.checked);
const likely = () => cards().filter((form) => tickOf(form) && form.hit.confidence >= LIKELY);

export function showSearch() {
  $("#query").focus();
  list.show();
  refill();
}

/** Ask again, and keep the ticks. */
async function refill() {
  if (!asked) return;
  const kept = ticked().map(({ place }) => place.target);
  $("#ticked").hidden = $("#more").hidden = true;
  await addHits(await list.begin(), 0);
  for (const form of cards()) if (tickOf(form)) tickOf(form).checked = kept.includes(form.place.target);
  showTicks();
}

/** Corrections change the order of the hits, so this asks from an earlier one and skips what is shown. */
async function addHits(id, start) {
  const { query, least, wanted } = asked;
  for (let offset = start; offset < wanted; offset += MOST) {
    const count = Math.min(MOST, wanted - offset);
    const reply = await ask("search", { query, least, count, offset, unconfirmed: $("#unconfirmed").checked }).catch((error) => error);
    if (list.id !== id) return;
    if (reply instanceof Error) return say($("#hits"), reasonOf(reply));
    const old = cards();
    const isNew = ({ place }) => !old.some((form) => form.place.line === place.line && overlap(form.place, place));
    $("#hits .none")?.remove();
    $("#hits").append(...reply.hits.map(card).filter(isNew));
    asked.isComplete = reply.hits.length < count;
  }
  if (!cards().length) say($("#hits"), "Nothing like it was found.");
  $("#more").hidden = asked.isComplete && least === 0;
  $("#more").textContent = asked.isComplete ? "Show unlikely places too" : "Show more";
  list.show();
  showTicks();
}

function card(hit) {
  const words = hit.words.filter(({ id }) => hit.matched.includes(id));
  const isTyped = hit.confirmed || (words.length && words.every((word) => word.confirmed));
  const chance = isTyped ? "confirmed" : `${Math.floor(100 * hit.confidence)}% likely`;
  const form = list.card(hit, words, hit.divided ? `${chance} · goes on in the next line` : chance);
  // A name must take the place neither of a whole line, nor of the first part of a divided word.
  const isWord = (words.length || hit.unit === "word") && !hit.divided && !/[\p{Pd}¬=]$/u.test(form.place.seen);
  form.parts = isWord && partsOf(form.cells, asked.query);
  if (form.parts) {
    tickOf(form).hidden = false;
    form.querySelector("img").onclick = () => tickOf(form).click();
  } else {
    tickOf(form).remove();
  }
  return form;
}

/** A hit's words `before` the match, those that a correction replaces, and those `after` it. */
function partsOf(cells, query) {
  const bare = (text) => text.toLowerCase().replaceAll("ſ", "s").replace(/[^\p{L}\p{M}\p{N}*]/gu, "");
  const sought = tidy(query).split(" ").map((word) => new RegExp(`^${bare(word).replace(/\*+/g, ".*")}$`, "u"));
  const words = cells.flatMap(({ text, confirmed }) => text.split(" ").map((word) => (
    { word, stays: confirmed && !sought.some((pattern) => pattern.test(bare(word))) }
  )));
  const [start, stop] = [words.findIndex(({ stays }) => !stays), words.findLastIndex(({ stays }) => !stays) + 1];
  if (start < 0 || words.slice(start, stop).some(({ stays }) => stays)) return null;
  const [before, match, after] = [[0, start], [start, stop], [stop]].map((ends) => words.slice(...ends).map(({ word }) => word).join(" "));
  return { before, match, after };
}

/** Each match keeps the punctuation at its ends, unless the correction has its own there. */
function correctTicked(text) {
  const batch = crypto.randomUUID();
  for (const form of ticked()) {
    const { before, match, after } = form.parts;
    const [opening, closing] = [/^\p{P}*(?=\P{P})/u, /(?<=\P{P})\p{P}*$/u].map((end) => (text.match(end)?.[0] ? "" : match.match(end)?.[0] ?? ""));
    form.confirm(tidy(`${before} ${opening}${text}${closing} ${after}`), batch);
    tickOf(form).checked = false;
  }
  list.show();
  showTicks();
}

function showTicks() {
  $("#ticked").hidden = !$("#hits .tick");
  Object.assign($("#tick-likely"), { checked: likely().length && likely().every((form) => tickOf(form).checked), disabled: !likely().length });
  Object.assign($("#apply"), { textContent: `Correct ${counted(ticked().length, "ticked place")}`, disabled: !ticked().length });
}

$("#asking").onsubmit = (event) => {
  event.preventDefault();
  asked = { query: $("#query").value, wanted: STEP };
  $("#correction").value = asked.query.includes("*") ? "" : asked.query;
  $("#hits").replaceChildren();
  refill();
};
$("#unconfirmed").onchange = refill;
$("#more").onclick = () => {
  $("#more").hidden = true;
  if (asked.isComplete) asked.least = 0;
  asked.wanted += STEP;
  addHits(list.id, Math.max(0, asked.wanted - MOST));
};
$("#ticked").onsubmit = (event) => {
  event.preventDefault();
  correctTicked(tidy($("#correction").value));
};
$("#hits").onchange = showTicks;
$("#tick-likely").onchange = ({ target: { checked } }) => {
  for (const form of checked ? likely() : ticked()) tickOf(form).checked = checked;
  showTicks();
};
