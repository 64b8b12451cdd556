// A card shows a word or line from anywhere in the volume, with its ink, and takes a correction.

import { address } from "./api.js";
import { cellsOf, labelled, overlap, slotOf, spell } from "./cells.js";
import * as changes from "./changes.js";
import { $, $$, GAP, LACUNA, counted, element, legible } from "./dom.js";
import { delivered, onAnswer } from "./outbox.js";
import { nameOf } from "./places.js";
import { drafts, keepDraft } from "./storage.js";
import { openPage } from "./volume.js";

const isFromCard = (step) => !!(step.id && step.slot.list);

/** The cards of one view. They show the daemon's text, with what this tab then confirmed on them. */
export class CardList {
  /** `refill` asks the daemon for the cards again. */
  constructor(view, refill) {
    this.view = view;
    const travel = (move) => async () => {
      const step = move(isFromCard);
      this.show();
      if (step.slot.list !== this.id) await delivered().then(refill);
    };
    view.querySelector(".undo-last").onclick = travel(changes.undo);
    view.querySelector(".redo-last").onclick = travel(changes.redo);
    onAnswer(() => this.show());
  }

  /** Empty the view. It promises the new list's id once the daemon has all that was typed. */
  async begin() {
    const id = (this.id = crypto.randomUUID());
    for (const part of this.view.querySelectorAll(".cards")) say(part, "Looking…");
    this.show();
    await delivered().catch(() => null); // The question that follows then says what is wrong.
    return id;
  }

  show() {
    const [done, undone] = ["done", "undone"].map((pile) => changes.steps(pile).filter(isFromCard));
    const own = done.filter(({ slot }) => slot.list === this.id).map((step) => ({ ...labelled(step), batch: step.batch }));
    for (const form of this.view.querySelectorAll(".card")) form.show(own);
    offer(this.view.querySelector(".undo-last"), "Undo", done);
    offer(this.view.querySelector(".redo-last"), "Redo", undone);
  }

  /** A card for the `words` of a hit's line, or for all of the hit if there are none. */
  card(hit, words, remark) {
    const form = $("#card").content.firstElementChild.cloneNode(true);
    const [image, input, rival, back] = ["img", ".text", ".rival", ".undo"].map((part) => form.querySelector(part));
    const line = lineOf(hit);
    const slot = { ...slotOf(line, words), ...(words.length ? {} : { target: hit.id }), list: this.id };
    const cellsHere = (own) => cellsOf(line, own).filter((cell) => overlap(cell.slot, slot));
    const isHere = (other) => other?.target === slot.target && other.through === slot.through;
    const draft = () => (isHere(drafts.get(slot.target)?.slot) ? drafts.get(slot.target) : null);
    const asSeen = () => ({ ...(draft()?.slot ?? { ...slot, seen: form.seen }), list: this.id });
    const typed = () => changes.tidy(form.seen.includes(GAP) ? input.value.replaceAll(LACUNA, GAP) : input.value);

    form.show = (own) => {
      const cells = cellsHere(own);
      const batch = cells.find((cell) => isHere(cell.slot))?.batch;
      form.seen = cells.map((cell) => cell.slot.seen).join(" ");
      // Another card has given a text that reaches beyond this one's words.
      form.hidden = !!slot.word && cells.some((cell) => cell.batch && !isHere(cell.slot));
      form.classList.toggle("confirmed", !!batch && !draft());
      const text = legible(draft()?.text ?? spell(cells));
      if (input.value !== text) input.value = text;
      const other = draft()?.slot.rival;
      rival.textContent = other ? `Changed elsewhere to “${legible(other)}”. Enter replaces that with yours.` : "";
      back.onclick = () => {
        changes.undo((step) => step.batch === batch);
        this.show();
      };
    };
    form.confirm = (text, batch) => changes.label(asSeen(), text, batch);
    form.onsubmit = (event) => {
      event.preventDefault();
      form.confirm(typed());
      this.show();
      const shown = $$(".card").filter((each) => each.checkVisibility());
      shown[shown.indexOf(form) + 1]?.querySelector(".text").focus();
    };
    input.onfocus = () => input.select();
    input.oninput = () => {
      keepDraft(asSeen(), input.value);
      form.classList.remove("confirmed");
    };
    input.onkeydown = ({ key }) => {
      if (key !== "Escape" || !draft()) return;
      changes.dropDraft(draft().slot, draft().text);
      this.show();
    };
    image.src = words.length > 1
      ? address("stretch", { target: hit.id, left: slot.word.box[0], right: slot.word.box[2] })
      : address("snippet", { target: slot.target });
    back.before(linkTo(hit, slot), remark && ` · ${remark}`);
    return Object.assign(form, { hit, place: slot, cells: cellsHere([]) }); // Every element has a `slot` of its own.
  }
}

export const say = (part, text) => part.replaceChildren(element("p", { className: "none" }, text));

/** A hit's line as a page has it. A hit that is in no page's line counts as a line of its own. */
function lineOf(hit) {
  const { id, region, document, words, text, confirmed, changed } = hit;
  const isOnPage = region && (words.length || id === region);
  return {
    ...(isOnPage ? { id: region, document } : { id: words[0]?.id ?? id }),
    text: words.length ? spell(words) : text,
    words,
    confirmed,
    changed,
  };
}

function linkTo(hit, slot) {
  if (!hit.document) return nameOf(hit);
  const onclick = (event) => {
    event.preventDefault();
    $("[data-view=transcribe]").click();
    openPage(hit.document, { line: hit.region, target: slot.target, word: slot.word });
  };
  return element("a", { href: "#", onclick }, `${nameOf(hit)}, line ${hit.line}`);
}

/** Name on a button the latest batch of `steps`. */
function offer(button, verb, steps) {
  const batch = steps.filter((step) => step.batch === steps.at(-1).batch);
  button.hidden = !batch.length;
  if (batch.length) button.textContent = `${verb} “${legible(batch[0].text)}”${batch[1] ? ` in ${counted(batch.length, "place")}` : ""}`;
}
