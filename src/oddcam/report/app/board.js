// Drawing areas on a camera's picture.

import { pictureOf } from "./api.js";
import { polygonText, rectangle } from "./polygons.js";
import { useRef, useState } from "./preact-hooks.js";
import { Button, html } from "./ui.js";

const NEAR = 10; // pixels: a shorter drag is a click, and a click this near the first corner ends a polygon

// `shapes` are {polygon, use}, and `corners` are those of a polygon that is not yet finished.
// `withShape` gives the shapes with a further polygon. Each step is kept, so that it can be undone.
export function useDrawing(shapes, withShape) {
  const [steps, setSteps] = useState([]);
  const current = steps.at(-1) ?? { shapes, corners: [] };
  const change = (changes) => setSteps([...steps, { ...current, ...changes }]);
  return {
    ...current,
    finished: current.corners.length < 3 ? current.shapes : withShape(current.shapes, current.corners),
    add: (polygon) => change({ shapes: withShape(current.shapes, polygon), corners: [] }),
    addCorner: (point) => change({ corners: [...current.corners, point] }),
    remove: (shape) => change({ shapes: current.shapes.filter((each) => each !== shape) }),
    undo: steps.length ? () => setSteps(steps.slice(0, -1)) : null,
    reset: () => setSteps([]),
  };
}

// The `fixed` shapes cannot be changed. `use` is that of the next one.
export function Board({ camera, drawing, fixed = [], use, isNumbered }) {
  const [aspect, setAspect] = useState(null);
  const { shapes, corners } = drawing;
  const [dragged, handlers] = usePen(drawing);
  const place = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });
  const outline = (polygon, look) => html`<polygon class=${look} points=${polygonText(polygon)} />`;
  return html`
    <div class="board" style=${{ "--aspect": aspect }} ...${handlers}>
      <img key=${camera.id} src=${pictureOf(camera)} alt="There is no picture of ${camera.name} yet."
        draggable=${false} onLoad=${({ target }) => setAspect(target.naturalWidth / target.naturalHeight)} />
      <svg viewBox="0 0 1 1" preserveAspectRatio="none">
        ${fixed.map((shape) => outline(shape.polygon, `${shape.use} fixed`))}
        ${shapes.map((shape) => outline(shape.polygon, shape.use))}
        ${(dragged || corners.length > 0) && outline(dragged ?? corners, `${use} unfinished`)}
      </svg>
      ${corners.map((corner) => html`<i class="corner" style=${place(corner)} />`)}
      ${isNumbered && shapes.map(({ polygon }, n) => html`<b style=${place(polygon[0])}>${n + 1}</b>`)}
    </div>
    <div class="row">
      <small class="spacer">Drag a rectangle, or click the corners of an area.</small>
      ${corners.length > 2 && html`
        <${Button} icon="check" onClick=${() => drawing.add(corners)}>Finish area<//>`}
      <${Button} icon="undo" disabled=${!drawing.undo} onClick=${drawing.undo}>Undo<//>
    </div>`;
}

// The pointer's `point`, and how many pixels it is `away` from another, across and down.
function locate({ clientX, clientY, currentTarget }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  const point = shares.map((share) => Math.min(1, Math.max(0, share)));
  return { point, away: ([x, y]) => [Math.abs(x - point[0]) * width, Math.abs(y - point[1]) * height] };
}

// The rectangle that is being dragged, and the handlers that add to `drawing`.
function usePen({ corners, add, addCorner }) {
  const pressed = useRef(null);
  const [dragged, setDragged] = useState(null);
  function draggedTo(event) {
    const { point, away } = locate(event);
    const isDrag = pressed.current && !corners.length && Math.min(...away(pressed.current)) > NEAR / 2;
    return isDrag ? rectangle(pressed.current, point) : null;
  }
  const handlers = {
    onPointerDown(event) {
      pressed.current = locate(event).point;
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove: (event) => setDragged(draggedTo(event)),
    onPointerUp(event) {
      const { point, away } = locate(event);
      if (draggedTo(event)) add(draggedTo(event));
      else if (corners.length > 2 && Math.hypot(...away(corners[0])) < NEAR) add(corners);
      else if (pressed.current) addCorner(point);
      handlers.onPointerCancel();
    },
    onPointerCancel() {
      pressed.current = null;
      setDragged(null);
    },
  };
  return [dragged, handlers];
}
