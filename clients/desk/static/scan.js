// The scan, with its lines outlined and the current word lit.

import { address } from "./api.js";
import { $, setAttributes } from "./dom.js";
import { bounds, layout, lines } from "./sheet.js";

const ZOOM_STEP = 1.25;
const MOST_ZOOM = 8;
const [scan, viewport, lit] = [$("#scan"), $("#viewport"), $("#lit")];
let shown = null;
let scale = 1;

export function place(rectangle, [x0, y0, x1, y1]) {
  setAttributes(rectangle, { x: x0, y: y0, width: x1 - x0, height: y1 - y0 });
}

export function pointOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(scan.getScreenCTM().inverse());
  return [Math.round(x), Math.round(y)];
}

export function showScan(slot) {
  const { document: id, width, height } = layout;
  if (shown !== id) {
    shown = id;
    scan.setAttribute("viewBox", `0 0 ${width} ${height}`);
    setAttributes($("#scan image"), { width, height, href: address("scan", { document: id }) });
  }
  $("#outlines").replaceChildren(...lines().map((line) => outline(line, line.id === slot?.line)));
  const line = lines().find(({ id }) => id === slot?.line);
  place(lit, line ? padded(slot.word?.page_box ?? bounds(line)) : [0, 0, 0, 0]);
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
  const [x0, y0, x1, y1] = bounds(line);
  const points = line.polygon.length > 2 ? line.polygon : [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
  const polygon = document.createElementNS(scan.namespaceURI, "polygon");
  return setAttributes(polygon, { points: points.join(" "), "data-line": line.id, class: isCurrent ? "current" : "" });
}

$("#zoom-in").onclick = () => zoom(1);
$("#zoom-out").onclick = () => zoom(-1);
$("#scan image").onerror = () => (shown = null);
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoom(-event.deltaY / 100);
}, { passive: false });
