// Downloads, which wait for the corrections that are still on their way.

import { address, post } from "./api.js";
import { $$, counted, element } from "./dom.js";
import { drafts } from "./storage.js";
import { report, show } from "./notices.js";
import { allSent } from "./outbox.js";
import { openPlace } from "./volume.js";

/** `prepare` takes a link's format, the open page and an id for the task, and gives the address of the file. */
function offer(kind, prepare) {
  for (const link of $$(`[data-${kind}]`)) {
    link.onclick = async (event) => {
      event.preventDefault();
      const [task, { place }] = [crypto.randomUUID(), openPlace()];
      const notice = show("Preparing the file…", task);
      try {
        await allSent();
        element("a", { href: await prepare(link.dataset[kind], place, task), download: "" }).click();
      } finally {
        notice.remove();
      }
      const [draft] = drafts.values();
      if (draft) show(`“${draft.text}” is typed but not confirmed, so no download has it.`);
    };
  }
}

offer("format", (format, place) => address("download", { place, format }));

offer("binding", async (format, _, task) => {
  const { volume, problems } = await post("volume", { format, task });
  if (problems.length) report(`The file lacks ${counted(problems.length, "page")}.`, [["Left out", problems]]);
  return address("volume", { volume });
});
