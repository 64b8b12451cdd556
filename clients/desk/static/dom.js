// Making elements and their text. A string given here always becomes text, never markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export const isWritingElsewhere = () => document.activeElement.matches("input") && document.activeElement.checkVisibility();

/** Like replaceChildren, but the node that has the focus is not moved, which would lose it. */
export function arrange(parent, nodes) {
  const staying = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!staying.has(child)) child.remove();
  nodes.forEach((node, index) => {
    while (parent.childNodes[index] !== node) {
      if (node.parentNode === parent && node.contains(document.activeElement)) parent.append(parent.childNodes[index]);
      else parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
}

/** Give `parent` a child for each item, and `make` only those that it does not have yet. */
export function fill(parent, items, make) {
  const old = new Map([...parent.children].map((child) => [child.item, child]));
  arrange(parent, items.map((each) => {
    const item = JSON.stringify(each);
    return old.get(item) ?? Object.assign(make(each), { item });
  }));
}

/** In a label, ink that is not transcribed; and the same as an edition writes it. */
export const [GAP, LACUNA] = ["\ufffd", "[…]"];
export const legible = (text) => text.replaceAll(GAP, LACUNA);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
