// Downloads, which wait for the corrections that are still on their way.

import { address, post } from "./api.js";
import { $$, counted, element } from "./dom.js";
import { drafts } from "./kept.js";
import { report, show } from "./notices.js";
import { allSent } from "./outbox.js";
import * as sheet from "./sheet.js";

/** `prepare` takes a link's format and the open page, and gives the address of the file. */
function offer(kind, prepare) {
  for (const link of $$(`[data-${kind}]`)) {
    link.onclick = async (event) => {
      event.preventDefault();
      const [notice, { document }] = [show("Preparing the file…"), sheet.layout];
      try {
        await allSent();
        element("a", { href: await prepare(link.dataset[kind], document), download: "" }).click();
      } finally {
        notice.remove();
      }
      const [draft] = drafts.values();
      if (draft) show(`“${draft.text}” is typed but not confirmed, so no download has it.`);
    };
  }
}

offer("format", (format, document) => address("download", { document, format }));

offer("binding", async (format) => {
  const { volume, problems } = await post("volume", { format });
  if (problems.length) report(`The file lacks ${counted(problems.length, "page")}.`, [["Left out", problems]]);
  return address("volume", { volume });
});
