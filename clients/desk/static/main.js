// Starts the page, and keeps it in step with the daemon.

import { learnSigns, showAlphabet } from "./alphabet.js";
import { get, reasonOf } from "./api.js";
import { showCheckpoints } from "./checkpoints.js";
import { $, $$, counted } from "./dom.js";
import "./downloads.js";
import "./drops.js";
import { field } from "./field.js";
import "./keys.js";
import { complain, showTasks } from "./notices.js";
import { flush, onAnswer, waiting, watchWaiting } from "./outbox.js";
import { refresh } from "./volume.js";
import { showProgress } from "./progress.js";
import * as page from "./page.js";
import { showReview } from "./review.js";
import { showSearch } from "./search.js";
import "./sharing.js";
import { drafts } from "./storage.js";

const POLL_MILLISECONDS = 400;
/** Just after a change of its own, the page asks more often, since the next lines are being read again. */
const EAGER_MILLISECONDS = 600;
const EAGER_POLL_MILLISECONDS = 50;
const VIEWS = {
  transcribe: () => field.focus(),
  review: showReview,
  search: showSearch,
  alphabet: showAlphabet,
  checkpoints: showCheckpoints,
};
let seen = null;
let status = null;
let classes = 0;
let eagerUntil = 0;

async function keepUp() {
  const { changed, progress } = await get("changes");
  showTasks(progress);
  flush().then((error) => error && complainOfStorage(error));
  if (changed !== seen || page.isBehind) await catchUp(changed);
  showProgress(status);
}

async function catchUp(changed) {
  await refresh();
  status = await get("status");
  if (status && status.classes !== classes) learnSigns().then(() => (classes = status.classes), console.warn);
  seen = changed;
}

/** A full disk holds up the outbox while the daemon still answers. */
function complainOfStorage(error) {
  if (error.status === 507) complain(`Your text is kept in this browser until it can be saved: ${error.message}`);
}

async function poll() {
  const error = await keepUp().catch((caught) => caught);
  if (error) seen = null;
  $("#offline").hidden = !error;
  $("#offline").textContent = error ? `Disconnected. ${reasonOf(error)} What you type is kept here, and sent later.` : "";
  showSaving();
  const due = performance.now() + POLL_MILLISECONDS;
  do await new Promise((wake) => setTimeout(wake, EAGER_POLL_MILLISECONDS));
  while (performance.now() < due && performance.now() > eagerUntil);
  poll();
}

function showSaving() {
  const [count, refused] = [waiting().length, drafts.values().filter(({ slot }) => slot.refused).length];
  const troubles = [count && `${counted(count, "change")} waiting`, refused && `${counted(refused, "change")} not saved`];
  const saving = troubles.filter(Boolean).join(", ") || "All confirmed text is saved";
  if ($("#saving").textContent !== saving) $("#saving").textContent = saving;
}

for (const button of $$("[data-view]")) {
  button.onclick = () => {
    for (const each of $$("[data-view]")) {
      each.ariaCurrent = each === button;
      $(`#${each.dataset.view}`).hidden = each !== button;
    }
    VIEWS[button.dataset.view]();
  };
}
onAnswer(() => (eagerUntil = performance.now() + EAGER_MILLISECONDS));
watchWaiting(showSaving);
drafts.watch(showSaving);
poll();
