// The volume's pages in order. One document may stand at several places.

import { get, inOrder } from "./api.js";

const newest = inOrder();
export let places = [];

export async function loadPlaces() {
  places = await newest(get("pages"));
}

export const isListed = (document) => places.some((each) => each.document === document);

/** Of a place, a layout, a slot or a hit. */
export function nameOf({ document, ...own }) {
  const { name, source } = own.place ? own : places.find((each) => each.document === document) ?? own;
  return name ?? (source?.split("/").at(-1) || "Untitled");
}
