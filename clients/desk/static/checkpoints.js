// Naming the hand's state, and returning to it.

import { Refused, ask, inOrder } from "./api.js";
import { $, element, fill } from "./dom.js";
import { tell } from "./notices.js";

const newest = inOrder();

export async function showCheckpoints() {
  const { checkpoints = [] } = await newest(ask("checkpoints")).catch((error) => {
    if (error instanceof Refused) return {}; // The hand has no entry yet.
    throw error;
  });
  fill($("#saved"), checkpoints, ({ name, time }) => element(
    "li",
    {},
    element("b", {}, name),
    element("small", {}, new Date(1000 * time).toLocaleString()),
    element("button", { onclick: () => restore(name).then(showCheckpoints) }, "Restore"),
    element("button", { onclick: () => remove(name).then(showCheckpoints) }, "Delete"),
  ));
}

async function restore(name) {
  const { previous } = await ask("restore", { name });
  tell(`Restored ${name}. To reverse this, restore ${previous}.`);
}

async function remove(name) {
  if (confirm(`Delete the checkpoint ${name} for good? No label changes.`)) await ask("delete", { checkpoint: name });
}

async function save(name) {
  const { previous } = await ask("checkpoint", { name, new: true }).catch((error) => {
    if (error.code !== "conflict") throw error;
    return confirm(`There is a checkpoint ${name} already. Replace it?`) ? ask("checkpoint", { name }) : {};
  });
  if (previous) tell(`The older ${name} is now ${previous}.`);
}

$("#checkpoints form").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("#checkpoint").value.trim().replace(/\s+/g, "-");
  if (/^[\p{L}\p{N}_-]{1,64}$/u.test(name)) await save(name).then(showCheckpoints);
  else tell("A name is 1 to 64 letters, digits, “_” or “-”.");
};
