// Messages in the corner. A problem or a report stays until it is closed.

import { Failure, reasonOf } from "./api.js";
import { $, $$, element, legible } from "./dom.js";

const NEWS_MILLISECONDS = 5000;

export const dismiss = (topic) => $$("#notices > *").find((each) => each.topic === topic)?.remove();

/** A notice takes the place of an earlier one on its `topic`. */
export function show(text, topic = text, className = "") {
  dismiss(topic);
  const notice = element("button", { className, topic, onclick: () => notice.remove() }, legible(text));
  $("#notices").append(notice);
  return notice;
}

export function tell(text, topic = text) {
  const notice = show(text, topic);
  setTimeout(() => notice.remove(), NEWS_MILLISECONDS);
}

/** `progress` has a text for each task of the server's, whose id is the topic of its notice. */
export function showTasks(progress) {
  for (const notice of $$("#notices > *")) if (Object.hasOwn(progress, notice.topic)) notice.textContent = progress[notice.topic];
}

export function complain(text, topic = text) {
  if (!$$("#notices .problem").some((notice) => notice.textContent === legible(text))) show(text, topic, "problem");
}

/** `sections` has pairs of a heading and its list. */
export function report(summary, sections) {
  const notice = element(
    "section",
    { className: "report" },
    element("p", {}, element("b", {}, summary), element("button", { onclick: () => notice.remove() }, "Close")),
    ...sections.flatMap(([heading, items]) => [
      element("h3", {}, heading),
      element("ul", {}, ...items.map((item) => element("li", {}, legible(item)))),
    ]),
  );
  $("#notices").append(notice);
}

addEventListener("unhandledrejection", (event) => {
  complain(reasonOf(event.reason));
  if (event.reason instanceof Failure) event.preventDefault(); // It is no fault of this page.
});
