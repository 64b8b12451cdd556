// The volume: its list of pages, and opening, renaming, moving, turning and removing one.

import { address, ask, post } from "./api.js";
import { held, lastSlot, render } from "./cursor.js";
import { $, arrange, counted, element } from "./dom.js";
import { field } from "./field.js";
import { show as showNotice, tell } from "./notices.js";
import { delivered } from "./outbox.js";
import * as page from "./page.js";
import { isListed, loadPlaces, nameOf, places } from "./places.js";
import { tab } from "./storage.js";
import { act, moveTo } from "./typeahead.js";

/** How many times as long as the list takes to fetch, it then rests. */
const REST = 4;
const PLACE = "application/x-copista-place";
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
let items = new Map();
let listing = null;
let isListStale = false;
let reading = null;
let thumbnails = Promise.resolve();

export function openPlace() {
  const own = places.filter(({ document }) => document === page.layout?.document);
  return own.find(({ place }) => place === tab.get("place")) ?? own[0];
}

/** Show the open page as it now is. The list follows at its own pace, so a long one holds up nothing. */
export async function refresh() {
  await page.load();
  if (!openPlace()) return refreshList();
  show();
  isListStale = true;
  listing ??= keepListing().catch(console.warn).finally(() => (listing = null));
}

async function keepListing() {
  while (isListStale) {
    isListStale = false;
    const start = performance.now();
    await refreshList();
    await new Promise((wake) => setTimeout(wake, REST * (performance.now() - start)));
  }
}

export async function refreshList() {
  await loadPlaces();
  showList();
  if (page.layout) show();
  else act(resume);
}

/** Open the page where the cursor last was, or else the first, unless one has opened meanwhile. */
function resume() {
  const slot = lastSlot();
  if (page.layout || !places.length) show();
  else if (isListed(slot?.document)) openPage(slot.document, slot);
  else openPage(places[0].document);
}

export function openPage(document, slot = null, place = null) {
  const find = async () => {
    await page.load(document);
    if (!isListed(document)) await refreshList();
    show();
    items.get(openPlace()?.place)?.scrollIntoView({ block: "nearest" });
    return slot;
  };
  act(() => {
    if (place) tab.set("place", place);
    if (slot || document !== page.layout?.document) return moveTo(find);
    show();
    field.focus();
  });
}

export function stepPage(direction) {
  const next = places[places.indexOf(openPlace()) + direction];
  if (next) openPage(next.document, null, next.place);
}

/** Ask for the lines that have no reading, once for each state of the page's layout. */
function readUnread({ document, seq }) {
  if (reading === `${document} ${seq}`) return;
  reading = `${document} ${seq}`;
  post("reading", { document }).then(refresh).catch(() => (reading = null));
}

function show() {
  const [{ layout }, open] = [page, openPlace()];
  $("#welcome").hidden = !!layout;
  $("#spread").hidden = $("#volume").hidden = !layout;
  $("#pages [aria-current=true]")?.removeAttribute("aria-current");
  items.get(open?.place)?.setAttribute("aria-current", true);
  if (!layout) return;
  const lines = page.lines();
  $("#title").textContent = $("#title").title = nameOf(open ?? layout);
  const confirmed = lines.filter((line) => line.confirmed).length;
  $("#done").textContent = `${confirmed} of ${counted(lines.length, "line")} confirmed`;
  $("#find").hidden = layout.has_xml;
  readUnread(layout);
  render();
}

function showList() {
  items = new Map(places.map((each) => [each.place, items.get(each.place) ?? newItem(each.place)]));
  const wanted = $("#filter").value.trim().toLowerCase();
  const onlyDoubtful = $("#doubtful").ariaPressed === "true";
  places.forEach((each, index) => {
    const item = Object.assign(items.get(each.place), { summary: each, number: index + 1 });
    const isFound = [nameOf(each), aboutOf(each), ...each.reasons].some((text) => text.toLowerCase().includes(wanted));
    item.hidden = !isFound || (onlyDoubtful && !each.reasons.length);
    if (item.isInView) showItem(item);
  });
  arrange($("#pages"), [...items.values()]);
  const doubtful = places.filter(({ reasons }) => reasons.length).length;
  $("#doubtful").textContent = `${doubtful.toLocaleString("en")} to look at`;
  $("#doubtful").hidden = !doubtful && !onlyDoubtful;
  $("#finding").hidden = !places.length;
  $("#filter").placeholder = `Find among ${counted(places.length, "page")}`;
}

/** An item is empty until it is scrolled to, so that a thousand cost little. */
function newItem(place) {
  const item = element("li", { draggable: true });
  item.ondragstart = (event) => event.dataTransfer.setData(PLACE, place);
  item.ondragover = (event) => event.dataTransfer.types.includes(PLACE) && event.preventDefault();
  item.ondrop = ({ dataTransfer }) => dataTransfer.getData(PLACE) && move(dataTransfer.getData(PLACE), item.number - 1);
  inView.observe(item);
  return item;
}

const inView = new IntersectionObserver((entries) => {
  for (const { target: item, isIntersecting } of entries) {
    item.isInView = isIntersecting;
    if (!item.isConnected) inView.unobserve(item);
    else if (isIntersecting) showItem(item);
  }
}, { root: $("#pages"), rootMargin: "100px" });

function showItem(item) {
  const part = (name) => item.querySelector(name);
  if (!item.firstChild) {
    item.append($("#place").content.cloneNode(true));
    for (const [name, action] of Object.entries({ choose, rename, reorder, remove })) part(`.${name}`).onclick = () => action(item.summary);
  }
  const { document, turn, lines, confirmed_lines: confirmed, read_lines: read, cer, reasons, source } = item.summary;
  const texts = { number: `${item.number}`, name: nameOf(item.summary), trust: trustOf(lines, confirmed, read, cer), about: aboutOf(item.summary), reasons: reasons.join(", ") };
  for (const [name, text] of Object.entries(texts)) if (part(`.${name}`).textContent !== text) part(`.${name}`).textContent = text;
  item.title = source ?? "";
  Object.assign(part("progress"), { max: lines || 1, value: confirmed, title: `${confirmed} of ${lines} confirmed` });
  // One thumbnail at a time, so that corrections never queue behind them.
  thumbnails = thumbnails.then(() => item.isInView && showThumbnail(part("img"), address("thumbnail", { document, turn }))).catch(console.warn);
}

function aboutOf({ language, scribe, taught }) {
  const languageName = language === "none" ? "no language" : language && LANGUAGES.of(language);
  return [languageName, scribe && `scribe ${scribe}`, scribe && !taught && "untaught"].filter(Boolean).join(", ");
}

function trustOf(lines, confirmed, read, cer) {
  if (!lines) return "no lines";
  if (confirmed === lines) return "confirmed";
  if (read < lines || cer === null) return "not read so far";
  return cer < 0.005 ? "under 1% wrong" : `about ${Math.round(100 * cer)}% wrong`;
}

function showThumbnail(image, source) {
  if (image.getAttribute("src") === source) return;
  return new Promise((done) => Object.assign(image, { onload: done, onerror: done, src: source })).then(({ type }) => {
    image.alt = type === "error" ? "no picture" : "";
    if (type === "error") image.removeAttribute("src"); // So that the next listing asks again.
  });
}

function choose({ document, place }) {
  $("[data-view=transcribe]").click();
  openPage(document, null, place);
}

async function rename(summary) {
  const name = prompt("The page’s name, in this list and in downloads:", nameOf(summary))?.trim();
  if (name) await ask("retitle", { target: summary.place, name }).then(refreshList);
}

async function reorder(summary) {
  const answer = prompt(`Which page of the ${places.length} is ${nameOf(summary)} to be?`, items.get(summary.place).number);
  if (answer === null) return;
  if (places[answer - 1]) await move(summary.place, answer - 1);
  else tell(`Give a number from 1 to ${places.length}.`);
}

function move(place, index) {
  const before = places.filter((each) => each.place !== place)[index]?.place;
  return ask("move", { target: place, before }).then(refreshList);
}

async function remove(summary) {
  const name = nameOf(summary);
  if (!confirm(`Remove ${name} from the volume? The hand keeps what it learned from it.`)) return;
  await delivered();
  const checkpoint = await ask("checkpoint");
  await ask("discard", { target: summary.place });
  showNotice(`Removed ${name}. To bring it back, restore ${checkpoint.name} under Checkpoints.`, "removal");
  field.blur(); // Its page goes, even if a word is half typed.
  await refresh();
  await refreshList();
  field.focus();
}

/** By some more degrees clockwise. With `find`, its lines are then found anew. */
export function turnPage(degrees, find = false) {
  const [{ document, turn }, slot] = [page.layout, held?.slot];
  moveTo(async () => {
    await delivered();
    await ask("turn", { target: document, degrees: (turn + degrees) % 360, find });
    await refresh();
    return slot;
  });
}

export function findLines() {
  if (confirm("Find the lines anew, in the page as it is turned now? Those with text of yours, and drawn ones, stay.")) turnPage(0, true);
}

$("#filter").oninput = showList;
$("#doubtful").onclick = () => {
  $("#doubtful").ariaPressed = $("#doubtful").ariaPressed !== "true";
  showList();
};
