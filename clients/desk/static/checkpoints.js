// Naming the hand's state, and returning to it.

import { ask } from "./api.js";
import { $, element } from "./dom.js";
import { Kept } from "./kept.js";
import { tell } from "./notices.js";

const saved = new Kept("checkpoints");

export function showCheckpoints() {
  $("#saved").replaceChildren(...saved.values().reverse().map(({ name, time, note }) => element(
    "li",
    {},
    element("b", {}, name),
    element("small", {}, new Date(time).toLocaleString(), note),
    element("button", { onclick: () => restore(name) }, "Restore"),
  )));
}

function remember(name, note = "") {
  saved.set(name, { name, note, time: Date.now() });
  showCheckpoints();
}

async function restore(name) {
  const { previous } = await ask("restore", { name });
  remember(previous, `, before restoring ${name}`);
  tell(`Restored ${name}. To reverse this, restore ${previous}.`);
}

async function save(name) {
  const reply = await ask("checkpoint", { name, new: true }).catch((error) => {
    if (error.code !== "conflict") throw error;
    return confirm(`There is a checkpoint ${name} already. Replace it?`) && ask("checkpoint", { name });
  });
  if (reply?.previous) remember(reply.previous, `, which was ${name} until then`);
  if (reply) remember(name);
}

$("#checkpoints form").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("#checkpoint").value.trim().replace(/\s+/g, "-");
  if (!/^[\p{L}\p{N}_-]{1,64}$/u.test(name)) tell("A name is 1 to 64 letters, digits, “_” or “-”.");
  else if (event.submitter.value === "restore") await restore(name);
  else await save(name);
};
