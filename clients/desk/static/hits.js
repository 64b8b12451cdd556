// Review and Search: words and lines from anywhere in the volume, each on a card with its ink.

import { address, ask } from "./api.js";
import { label, tidy, undo } from "./changes.js";
import { $, $$, GAP, LACUNA, counted, element, isWritingElsewhere, legible } from "./dom.js";
import { onAnswer } from "./outbox.js";
import { drafts, keepDraft } from "./storage.js";
import { isListed, nameOf, openPage } from "./volume.js";

const REVIEWED = 12;
const FOUND = 60;

export function showReview() {
  showCards($("#queue"), ask("queue", { count: REVIEWED }).then(({ hits }) => hits), {
    none: "Nothing waits for a label. Add a page.",
  }).then(() => isWritingElsewhere() || $("#queue .text")?.focus());
  showCards($("#suspects"), ask("suspects", { count: REVIEWED }).then(({ suspects }) => suspects), {
    none: "It doubts none of your labels.",
    remark: ({ reading, set_aside }) => [reading && `it reads “${reading}”`, set_aside && "not learned so far"].filter(Boolean).join(" · "),
  });
}

export function showSearch() {
  for (const form of $$("#hits .card")) if (form.hit.document && !isListed(form.hit.document)) form.remove();
  showTicks();
  $("#query").focus();
}

async function search(query) {
  $("#ticked").hidden = true;
  await showCards($("#hits"), ask("search", { query, count: FOUND }).then(({ hits }) => hits), {
    none: "Nothing like it was found.",
    remark: ({ confidence, confirmed }) => (confirmed ? "confirmed" : `${Math.round(100 * confidence)}% likely`),
    // A name must take the place neither of a whole line, nor of the first part of a divided word.
    isTickable: ({ unit, text }) => unit === "word" && !/[\p{Pd}¬=]$/u.test(text),
  });
  if (document.activeElement !== $("#correction")) $("#correction").value = query;
  showTicks();
}

/** Fill `list` with a card for each hit that `asking` brings. */
async function showCards(list, asking, { none, remark = () => "", isTickable = () => false }) {
  const say = (text) => list.replaceChildren(element("p", { className: "none" }, text));
  list.asking = asking;
  say("Looking…");
  const hits = await asking.catch((error) => error);
  if (list.asking !== asking) return;
  if (hits.length) list.replaceChildren(...hits.map((hit) => card(hit, remark(hit), isTickable(hit))));
  else say(hits.message ?? none);
}

function card(hit, remark, isTickable) {
  const form = $("#card").content.firstElementChild.cloneNode(true);
  const [image, input, tick, rival, back] = ["img", ".text", ".tick", ".rival", ".undo"].map((part) => form.querySelector(part));
  let seen = hit.text;
  const slot = () => drafts.get(hit.id)?.slot ?? { target: hit.id, document: hit.document, seen, changed: hit.changed };
  const typed = () => input.value.replaceAll(LACUNA, GAP);
  image.src = address("snippet", { target: hit.id });
  input.value = legible(drafts.get(hit.id)?.text ?? hit.text);
  back.before(place(hit), remark && ` · ${remark}`);
  if (!isTickable) tick.remove();
  else image.onclick = () => tick.click();

  form.showDraft = () => {
    const text = drafts.get(hit.id)?.slot.rival;
    rival.textContent = text ? `Changed elsewhere to “${legible(text)}”. Enter replaces that with yours.` : "";
    if (drafts.get(hit.id)) form.classList.remove("confirmed");
  };
  form.confirm = (batch) => {
    const before = slot();
    form.batch = label(before, (seen = tidy(typed())), batch);
    form.takeBack = () => {
      seen = before.seen;
      keepDraft({ ...before, rival: null }, typed());
      form.showDraft();
    };
    form.showDraft();
    form.classList.add("confirmed");
  };
  input.onfocus = () => input.select();
  input.oninput = () => {
    keepDraft(slot(), typed());
    form.showDraft();
  };
  back.onclick = () => {
    undo((step) => step.batch === form.batch);
    for (const each of $$(".card.confirmed")) if (each.batch === form.batch) each.takeBack();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    form.confirm();
    form.nextSibling?.querySelector(".text").focus();
  };
  form.showDraft();
  return Object.assign(form, { hit });
}

function place(hit) {
  if (!hit.document) return nameOf(hit);
  const onclick = (event) => {
    event.preventDefault();
    $("[data-view=transcribe]").click();
    openPage(hit.document, { line: hit.region, target: hit.id });
  };
  return element("a", { href: "#", onclick }, `${nameOf(hit)}, line ${hit.line}`);
}

function showTicks() {
  const [all, ticked] = [$$("#hits .tick"), $$("#hits .tick:checked")];
  $("#ticked").hidden = !all.length;
  $("#tick-all").checked = all.length === ticked.length;
  Object.assign($("#apply"), { textContent: `Correct ${counted(ticked.length, "ticked word")}`, disabled: !ticked.length });
}

/** Each word keeps the punctuation at its ends, unless the correction has its own there. */
function correctTicked(text) {
  const [batch, ends] = [crypto.randomUUID(), [/^\p{P}*/u, /\p{P}*$/u]];
  for (const tick of $$("#hits .tick:checked")) {
    const input = tick.form.querySelector(".text");
    const [before, after] = ends.map((end) => (text.match(end)[0] ? "" : input.value.match(end)[0]));
    input.value = before + text + after;
    tick.form.confirm(batch);
    tick.checked = false;
  }
  showTicks();
}

onAnswer(({ slot }) => $$(".card").filter(({ hit }) => hit.id === slot.target).forEach((form) => form.showDraft()));

$("#asking").onsubmit = (event) => {
  event.preventDefault();
  search($("#query").value);
};
$("#ticked").onsubmit = (event) => {
  event.preventDefault();
  correctTicked(tidy($("#correction").value));
};
$("#hits").onchange = showTicks;
$("#tick-all").onchange = () => {
  for (const tick of $$("#hits .tick")) tick.checked = $("#tick-all").checked;
  showTicks();
};
