// The scan, upright, with its lines outlined and the current word lit.

import { address } from "./api.js";
import { $, setAttributes } from "./dom.js";
import { bounds, boxOf, corners, mapped, turning } from "./geometry.js";
import { layout, lines, shapeOf, uprightBox } from "./page.js";

const ZOOM_STEP = 1.25;
const MOST_ZOOM = 8;
const [scan, image, viewport, lit] = [$("#scan"), $("#scan image"), $("#viewport"), $("#lit")];
let shown = null;
let scale = 1;

export function place(rectangle, [x0, y0, x1, y1]) {
  setAttributes(rectangle, { x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
}

/** On the upright page. */
export const pointOf = (event) => mapped([[event.clientX, event.clientY]], scan.getScreenCTM().inverse())[0];

export function showScan(slot) {
  const { document: id, width, height } = layout;
  if (shown !== id) setAttributes(image, { width, height, href: address("scan", { document: (shown = id) }) });
  image.setAttribute("transform", turning(layout));
  scan.setAttribute("viewBox", uprightBox([0, 0, width, height]).join(" "));
  $("#outlines").replaceChildren(...lines().map((line) => outline(line, line.id === slot?.line)));
  const line = lines().find(({ id }) => id === slot?.line);
  place(lit, line ? padded(slot.word?.page_box ? uprightBox(slot.word.page_box) : bounds(shapeOf(line))) : [0, 0, 0, 0]);
}

/** So that the frame never covers the ink. */
function padded([x0, y0, x1, y1]) {
  const margin = layout.width / 160;
  return [x0 - margin, y0 - margin, x1 + margin, y1 + margin];
}

/** Scroll only when the word nears an edge, so that the page mostly lies still. */
export function reveal() {
  const [word, view] = [lit, viewport].map((node) => node.getBoundingClientRect());
  const away = (start, end, size) => {
    const margin = view[size] / 10;
    const inside = word[start] > view[start] + margin && word[end] < view[end] - margin;
    return inside ? 0 : word[start] - view[start] - Math.max(0, view[size] - word[size]) / 2;
  };
  viewport.scrollBy(away("left", "right", "width"), away("top", "bottom", "height"));
}

export function zoom(steps) {
  scale = Math.min(MOST_ZOOM, Math.max(1, scale * ZOOM_STEP ** steps));
  scan.style.width = `${100 * scale}%`;
  reveal();
}

function outline(line, isCurrent) {
  const { polygon, baseline } = shapeOf(line);
  return setAttributes(document.createElementNS(scan.namespaceURI, "polygon"), {
    points: (polygon.length ? polygon : corners(padded(boxOf(baseline)))).join(" "),
    "data-line": line.id,
    class: isCurrent ? "current" : "",
  });
}

$("#zoom-in").onclick = () => zoom(1);
$("#zoom-out").onclick = () => zoom(-1);
image.onerror = () => (shown = null);
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoom(-event.deltaY / 100);
}, { passive: false });
