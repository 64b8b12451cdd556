// Finding words by their ink.

import { ask } from "./api.js";
import { showCards } from "./cards.js";
import { $ } from "./dom.js";

const COUNT = 40;

$("#search > form").onsubmit = (event) => {
  event.preventDefault();
  showCards($("#hits"), ask("search", { query: $("#query").value, count: COUNT }).then(({ hits }) => hits), {
    none: "Nothing like it was found.",
    remark: ({ confidence }) => `${Math.round(100 * confidence)}% likely`,
  });
};
