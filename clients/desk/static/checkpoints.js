// Naming the hand's state and returning to it, and the list of its lexicons.

import { Refused, ask, inOrder } from "./api.js";
import { $, counted, element, fill } from "./dom.js";
import { show, tell } from "./notices.js";
import { delivered } from "./outbox.js";

const newest = inOrder();

export async function showCheckpoints() {
  const [{ checkpoints = [] }, { lexicons = {} }] = await newest(Promise.all([ask("checkpoints"), ask("settings")])).catch((error) => {
    if (error instanceof Refused) return [{}, {}]; // The hand has no entry yet.
    throw error;
  });
  const button = (text, action) => element("button", { onclick: () => action().then(showCheckpoints) }, text);
  const row = (name, about, ...buttons) => element("li", {}, element("b", {}, name), element("small", {}, about), ...buttons);
  fill($("#saved"), checkpoints, ({ name, time }) => row(
    name,
    new Date(1000 * time).toLocaleString(),
    button("Restore", () => restore(name)),
    button("Delete", () => remove("checkpoint", name)),
  ));
  fill($("#lexicons"), Object.entries(lexicons), ([name, count]) => (
    row(name, counted(count, "word"), button("Delete", () => remove("lexicon", name)))
  ));
}

async function restore(name) {
  await delivered();
  const { previous } = await ask("restore", { name });
  show(`Restored ${name}. To reverse this, restore ${previous}.`, "removal");
}

async function remove(kind, name) {
  if (confirm(`Delete the ${kind} ${name} for good? No label changes.`)) await ask("delete", { [kind]: name });
}

async function save(name) {
  await delivered();
  const { previous } = await ask("checkpoint", { name, new: true }).catch((error) => {
    if (error.code !== "conflict") throw error;
    return confirm(`There is a checkpoint ${name} already. Replace it?`) ? ask("checkpoint", { name }) : {};
  });
  if (previous) tell(`The older ${name} is now ${previous}.`);
}

$("#naming").onsubmit = async (event) => {
  event.preventDefault();
  const name = $("#checkpoint").value.trim().replace(/\s+/g, "-");
  if (/^[\p{L}\p{N}_-]{1,64}$/u.test(name)) await save(name).then(showCheckpoints);
  else tell("A name is 1 to 64 letters, digits, “_” or “-”.");
};
