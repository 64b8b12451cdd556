// Giving the hand away as a file, and beginning with someone else's.

import { post, put, reasonOf } from "./api.js";
import { showCheckpoints } from "./checkpoints.js";
import { $, counted, element } from "./dom.js";
import { complain, show } from "./notices.js";
import { allDelivered } from "./outbox.js";
import { desk } from "./storage.js";

$("#giving").onsubmit = async (event) => {
  event.preventDefault();
  const notice = show("Preparing the file, once the hand has learned all its labels…", "sharing");
  try {
    await allDelivered();
    const encoded = await post("hand", { licence: $("#licence").value.trim(), credit: $("#credit").value.trim() });
    const file = new Blob([Uint8Array.from(atob(encoded), (sign) => sign.charCodeAt(0))]);
    element("a", { href: URL.createObjectURL(file), download: `${desk.hand}.hand` }).click();
  } finally {
    notice.remove();
  }
};

async function importHand(file) {
  await allDelivered();
  const { start: { labels, licence, credit }, checkpoint } = await put("hand", {}, file);
  show([
    `This hand now begins with one that was taught ${counted(labels, "label")}, and reads its pages again.`,
    licence && `Licence: ${licence}.`,
    credit && `Credit: ${credit}.`,
    checkpoint && `To reverse this, restore ${checkpoint}.`,
  ].filter(Boolean).join(" "), "sharing");
  await showCheckpoints();
}

$("#import").onclick = () => $("#hand-file").click();
$("#hand-file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) importHand(file).catch((error) => complain(`${file.name}: ${reasonOf(error)}`));
};
