// Taking in files and folders, dropped or chosen.

import { Refused, post, put, reasonOf } from "./api.js";
import { $, $$, counted } from "./dom.js";
import { report, show, tell } from "./notices.js";
import { openPage, refresh, refreshList } from "./volume.js";

/** Whether nothing was typed or clicked since the latest drop, so that its first page may open. */
let isAwaited = false;
for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (isAwaited = false), { capture: true });

/** `files` has pairs of a path and a File. */
async function send(files) {
  if (!files.length) return;
  const drop = crypto.randomUUID();
  const notice = show("", drop, "task");
  const refused = [];
  isAwaited = true;
  try {
    for (const [index, [name, file]] of files.entries()) {
      notice.textContent = `Taking in file ${index + 1} of ${files.length}…`;
      await put("drop", { drop, name }, file).catch((error) => {
        refused.push(error instanceof Refused ? error.message : `${name}: ${reasonOf(error)}`);
      });
    }
    notice.textContent = "Looking through the files…";
    const { documents, taught, problems, remarks, skipped } = await post("drop", { drop })
      .catch((error) => ({ documents: [], taught: 0, problems: [reasonOf(error)], remarks: [], skipped: {} }));
    const summary = `Took in ${counted(documents.length, "page")}${taught ? ` and ${counted(taught, "label")}` : ""}.`;
    const sections = [
      ["Refused", [...refused, ...problems]],
      ["To look at", remarks],
      ...Object.entries(skipped).map(([reason, places]) => [`Not taught, since ${reason}`, places]),
    ].filter(([, items]) => items.length);
    if (sections.length) report(summary, sections);
    else if (taught || !isAwaited) tell(summary);
    if (documents.length && isAwaited) {
      $("[data-view=transcribe]").click();
      openPage(documents[0]);
    }
    await Promise.all([refresh(), refreshList()]);
  } finally {
    notice.remove();
  }
}

async function filesAt(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const reader = entry.createReader();
  const files = [];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const each of some) if (!each.name.startsWith(".")) files.push(...(await filesAt(each)));
  }
  return files;
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesAt(entry) : [[file.name, file]];
  });
  await send((await Promise.all(found)).flat());
});

for (const button of $$("[data-pick]")) button.onclick = () => $(`#${button.dataset.pick}`).click();
for (const input of $$("#files, #folder")) {
  input.onchange = () => {
    send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
}
