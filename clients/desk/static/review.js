// What to label next, and which labels to doubt.

import { ask } from "./api.js";
import { showCards } from "./cards.js";
import { $, isWritingElsewhere } from "./dom.js";

const COUNT = 12;

export function showReview() {
  showCards($("#queue"), ask("queue", { count: COUNT }).then(({ hits }) => hits), {
    none: "Nothing waits for a label. Add a page.",
    remark: () => "",
  }).then(() => isWritingElsewhere() || $("#queue input")?.focus());
  showCards($("#suspects"), ask("suspects", { count: COUNT }).then(({ suspects }) => suspects), {
    none: "It doubts none of your labels.",
    remark: ({ reading, set_aside }) => [reading && `it reads “${reading}”`, set_aside && "not learned so far"].filter(Boolean).join(" · "),
  });
}
