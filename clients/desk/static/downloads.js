// Downloads, which wait for the corrections that are still on their way.

import { address, post } from "./api.js";
import { $$, counted, element } from "./dom.js";
import { drafts } from "./storage.js";
import { report, show, tell } from "./notices.js";
import { allDelivered } from "./outbox.js";
import { isListed, nameOf } from "./places.js";
import { openPlace } from "./volume.js";

/** `prepare` takes a link's format, the open page and an id for the task, and gives the address of the file. */
function offer(kind, prepare) {
  for (const link of $$(`[data-${kind}]`)) {
    link.onclick = async (event) => {
      event.preventDefault();
      const [task, open] = [crypto.randomUUID(), openPlace()];
      if (kind === "format" && !open) return tell("This page was removed from the volume.");
      const notice = show("Preparing the file…", task);
      try {
        await allDelivered();
        element("a", { href: await prepare(link.dataset[kind], open?.place, task), download: "" }).click();
      } finally {
        notice.remove();
      }
      nameDrafts(({ document }) => (kind === "format" ? document === open.document : isListed(document)));
    };
  }
}

/** Say what is typed and not confirmed in the pages of a download, and where. */
function nameDrafts(isInFile) {
  const lacking = drafts.values().filter(({ slot, text }) => text && isInFile(slot));
  const named = lacking.map(({ slot, text }) => `“${text}” on ${nameOf(slot)}`).join("; ");
  if (named) show(`Typed but not confirmed, so not in this file: ${named}.`, "drafts");
}

offer("format", (format, place) => address("download", { place, format }));

offer("binding", async (format, _, task) => {
  const { volume, problems } = await post("volume", { format, task });
  if (problems.length) report(`The file lacks ${counted(problems.length, "page")}.`, [["Left out", problems]]);
  return address("volume", { volume });
});
