// A word or line that the daemon holds, shown with its ink.

import { address } from "./api.js";
import { $, element } from "./dom.js";
import { drafts } from "./kept.js";
import { label } from "./outbox.js";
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
  const slot = { target: hit.id };
  const input = element("input", {
    value: drafts.get(hit.id)?.text ?? hit.text,
    ariaLabel: "Its text",
    required: true,
    spellcheck: false,
    onfocus: () => input.select(),
    oninput: () => drafts.set(hit.id, { slot: drafts.get(hit.id)?.slot ?? slot, text: input.value, time: Date.now() }),
  });
  const form = element(
    "form",
    { className: "card" },
    element("img", { src: address("snippet", { target: hit.id }), alt: "The ink", loading: "lazy" }),
    input,
    element("small", {}, place(hit), remark && ` · ${remark}`),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    label(slot, input.value);
    form.classList.add("confirmed");
    form.nextSibling?.querySelector("input").focus();
  };
  return form;
}

function place(hit) {
  if (!hit.document) return nameOf(hit);
  const onclick = async (event) => {
    event.preventDefault();
    $("[data-view=transcribe]").click();
    await openPage(hit.document, { line: hit.region, target: hit.id });
  };
  return element("a", { href: "#", onclick }, `${nameOf(hit)}, line ${hit.line}`);
}
