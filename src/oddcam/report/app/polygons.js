// Polygons are lists of [x, y], and boxes are [x, y, width, height], all in shares of the view.

export const parsePolygon = (text) =>
  text
    .trim()
    .split(/\s+/)
    .map((point) => point.split(",").map(Number));
export const polygonText = (polygon) =>
  polygon.map((point) => point.map((share) => +share.toFixed(3))).join(" ");

export const rectangle = ([x1, y1], [x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];

// Whether anything is left of the polygon once it is clipped to the box (Sutherland–Hodgman).
export function touches(polygon, [x, y, width, height]) {
  const sides = [(p) => p[0] - x, (p) => x + width - p[0], (p) => p[1] - y, (p) => y + height - p[1]];
  const left = sides.reduce(clipped, polygon);
  const doubleArea = edges(left).reduce((sum, [a, b]) => sum + a[0] * b[1] - b[0] * a[1], 0);
  return Math.abs(doubleArea) > 1e-9;
}

const edges = (polygon) => polygon.map((point, n) => [polygon.at(n - 1), point]);

function clipped(polygon, depth) {
  return edges(polygon).flatMap(([a, b]) => {
    const share = depth(a) / (depth(a) - depth(b));
    const crossing =
      depth(a) < 0 !== depth(b) < 0 ? [a.map((from, axis) => from + share * (b[axis] - from))] : [];
    return depth(b) < 0 ? crossing : [...crossing, b];
  });
}
