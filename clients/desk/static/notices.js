// Messages in the corner. A problem stays until it is clicked.

import { $, $$, element } from "./dom.js";

const NEWS_MILLISECONDS = 5000;

export function show(text, className = "") {
  const notice = element("button", { className, onclick: () => notice.remove() }, text);
  $("#notices").append(notice);
  return notice;
}

export function tell(text) {
  const notice = show(text);
  setTimeout(() => notice.remove(), NEWS_MILLISECONDS);
}

export function complain(text) {
  if (!$$("#notices .problem").some((notice) => notice.textContent === text)) show(text, "problem");
}

addEventListener("unhandledrejection", (event) => complain(event.reason.message));
