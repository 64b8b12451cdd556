// A word or line that the daemon holds, shown with its ink.

import { address } from "./api.js";
import { label, tidy, undo } from "./changes.js";
import { $, $$, element } from "./dom.js";
import { drafts, keepDraft } from "./kept.js";
import { onAnswer } from "./outbox.js";
import { nameOf, openPage } from "./pages.js";

/** Fill `list` with a card for each hit that `asking` brings. */
export async function showCards(list, asking, { none, remark }) {
  const say = (text) => list.replaceChildren(element("p", { className: "none" }, text));
  list.asking = asking;
  say("Looking…");
  const hits = await asking.catch((error) => error);
  if (list.asking !== asking) return;
  if (hits.length) list.replaceChildren(...hits.map((hit) => card(hit, remark(hit))));
  else say(hits.message ?? none);
}

function card(hit, remark) {
  let seen = hit.text;
  const slot = () => drafts.get(hit.id)?.slot ?? { target: hit.id, document: hit.document, seen, changed: hit.changed };
  const input = element("input", {
    value: drafts.get(hit.id)?.text ?? hit.text,
    ariaLabel: "Its text",
    required: true,
    spellcheck: false,
    onfocus: () => input.select(),
    oninput: () => {
      keepDraft(slot(), input.value);
      form.classList.remove("confirmed");
    },
  });
  const back = element("button", { type: "button", className: "undo" }, "Undo");
  const rival = element("p", { className: "rival" });
  const form = element(
    "form",
    { className: "card", hit },
    element("img", { src: address("snippet", { target: hit.id }), alt: "The ink", loading: "lazy" }),
    input,
    rival,
    element("small", {}, place(hit), remark && ` · ${remark}`, back),
  );
  form.showDraft = () => {
    const { slot: { rival: text } = {} } = drafts.get(hit.id) ?? {};
    rival.textContent = text ? `Changed elsewhere to “${text}”. Enter replaces that with yours.` : "";
    if (drafts.get(hit.id)) form.classList.remove("confirmed");
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const before = slot();
    const id = label(before, (seen = tidy(input.value)));
    back.onclick = () => {
      undo((step) => step.id === id);
      keepDraft({ ...before, rival: null }, input.value);
      form.showDraft();
    };
    form.showDraft();
    form.classList.add("confirmed");
    form.nextSibling?.querySelector("input").focus();
  };
  form.showDraft();
  return form;
}

onAnswer(({ slot }) => $$(".card").filter(({ hit }) => hit.id === slot.target).forEach((form) => form.showDraft()));

function place(hit) {
  if (!hit.document) return nameOf(hit);
  const onclick = (event) => {
    event.preventDefault();
    $("[data-view=transcribe]").click();
    openPage(hit.document, { line: hit.region, target: hit.id });
  };
  return element("a", { href: "#", onclick }, `${nameOf(hit)}, line ${hit.line}`);
}
