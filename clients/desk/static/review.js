// Review: what is worth labelling next, and the labels that the hand doubts.

import { ask, reasonOf } from "./api.js";
import { CardList, say } from "./cards.js";
import { spell } from "./cells.js";
import { $, isWritingElsewhere, legible } from "./dom.js";

const COUNT = 12;
const list = new CardList($("#review"), showReview);

export async function showReview() {
  const id = await list.begin();
  const fill = async (part, question, cardsOf, none) => {
    const reply = await ask(question, { count: COUNT }).catch((error) => error);
    if (list.id !== id) return;
    const cards = reply instanceof Error ? [] : cardsOf(reply);
    if (cards.length) part.replaceChildren(...cards);
    else say(part, reply instanceof Error ? reasonOf(reply) : none);
    list.show();
  };
  fill($("#suspects"), "suspects", ({ suspects }) => suspects.flatMap(suspectCards), "It doubts none of your labels.");
  await fill($("#queue"), "queue", ({ hits }) => hits.map((hit) => list.card(hit, [], "")), "Nothing waits for a label. Add a page.");
  if (!isWritingElsewhere()) $("#queue .text")?.focus();
}

/** Of a line that is only partly typed, the cards hold the typed words and none of the hand's guesses. */
function suspectCards(suspect) {
  const { reading, set_aside: setAside, words, confirmed, given } = suspect;
  const remark = [reading && `it reads “${legible(reading)}”`, setAside && "not learned so far"].filter(Boolean).join(" · ");
  const runs = [];
  words.forEach((word, index) => {
    if (word.confirmed && words[index - 1]?.confirmed) runs.at(-1).push(word);
    else if (word.confirmed) runs.push([word]);
  });
  if (confirmed || !runs.length) return [list.card({ ...suspect, text: given, words: confirmed ? words : [] }, [], remark)];
  const disputed = runs.filter((run) => !` ${reading} `.includes(` ${spell(run)} `));
  return (disputed.length ? disputed : runs).map((run) => list.card(suspect, run, remark));
}
