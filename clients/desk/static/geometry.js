// The shapes of lines. A point is [x, y], and a box is [left, top, right, bottom].

export function boxOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
export const centre = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];

/** Whether each box holds the other's centre, and they are nearly of one length. */
export function isAlike(one, other) {
  const holds = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x <= x1 && y0 <= y && y <= y1;
  const lengths = [one, other].map(([x0, y0, x1, y1]) => Math.max(x1 - x0, y1 - y0));
  return holds(one, centre(other)) && holds(other, centre(one)) && Math.min(...lengths) >= 0.75 * Math.max(...lengths);
}

/** The matrix that turns a scan clockwise by a multiple of 90°, and keeps its corner at the origin. */
export function turning({ turn, width, height }) {
  const [x, y] = { 0: [0, 0], 90: [height, 0], 180: [width, height], 270: [0, width] }[turn];
  return new DOMMatrix().translate(x, y).rotate(turn);
}

export const mapped = (points, matrix) => points.map(([x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(matrix);
  return [Math.round(point.x), Math.round(point.y)];
});

/** A shape is a line's `polygon` and `baseline`, of which one may be empty. */
export function mappedShape({ polygon, baseline }, matrix) {
  return { polygon: mapped(polygon.length === 2 ? corners(boxOf(polygon)) : polygon, matrix), baseline: mapped(baseline, matrix) };
}

export const bounds = ({ polygon, baseline }) => boxOf(polygon.length ? polygon : baseline);

/** The matrix that takes one box to another. */
export function stretching([x0, y0, x1, y1], [u0, v0, u1, v1]) {
  return new DOMMatrix().translate(u0, v0).scale((u1 - u0) / (x1 - x0) || 1, y1 > y0 ? (v1 - v0) / (y1 - y0) : 1).translate(-x0, -y0);
}

/** The parts of a shape to the left and the right of `x`. */
export function split({ polygon, baseline }, x) {
  return [-1, 1].map((side) => ({ polygon: clip(polygon, x, side, true), baseline: clip(baseline, x, side, false) }));
}

function clip(points, x, side, isClosed) {
  return points.flatMap(([x0, y0], index) => {
    const [x1, y1] = points[index + 1] ?? (isClosed ? points[0] : [x0, y0]);
    const crossing = (x0 - x) * (x1 - x) < 0 ? [[x, y0 + ((y1 - y0) * (x - x0)) / (x1 - x0)]] : [];
    return side * (x0 - x) >= 0 ? [[x0, y0], ...crossing] : crossing;
  });
}

export function join(shapes) {
  const leftmostFirst = (points) => points.sort(([x0, y0], [x1, y1]) => x0 - x1 || y0 - y1);
  const all = (part) => (shapes.every((shape) => shape[part].length) ? leftmostFirst(shapes.flatMap((shape) => shape[part])) : []);
  const points = all("polygon");
  return { polygon: [...halfHull(points), ...halfHull(points.toReversed())], baseline: all("baseline") };
}

/** One side of the convex hull of sorted points, by Andrew's monotone chain. */
function halfHull(points) {
  const bends = ([ax, ay], [bx, by], [cx, cy]) => (bx - ax) * (cy - ay) > (by - ay) * (cx - ax);
  const chain = [];
  for (const point of points) {
    while (chain.length > 1 && !bends(chain.at(-2), chain.at(-1), point)) chain.pop();
    chain.push(point);
  }
  return chain.slice(0, -1);
}
