// Drawing on a camera's picture: the area filter, and the editor of what is watched and ignored.

import { get, path, pictureOf, send } from "./api.js";
import { LearningCosts } from "./camera-dialogs.js";
import { parsePolygon, polygonText, rectangle } from "./polygons.js";
import { useRef, useState } from "./preact-hooks.js";
import { filter, route } from "./route.js";
import { useLibrary, useLoaded } from "./state.js";
import { Button, Dialog, Failure, html, Notice, Select, Tabs } from "./ui.js";
import { sentence } from "./words.js";

const NEAR = 10; // pixels: a shorter drag is a click, and a click this near the first corner ends a polygon
const USES = { ignore: "Ignore", watch: "Watch only" };

// `shapes` are {polygon, use}, and `corners` are those of a polygon that is not yet finished.
// Each step is kept, so that it can be undone.
function useDrawing(shapes, withShape) {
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

function Board({ camera, drawing, fixed = [], use }) {
  const pressed = useRef(null);
  const [dragged, setDragged] = useState(null);
  const [aspect, setAspect] = useState(null);
  const { shapes, corners } = drawing;
  function locate({ clientX, clientY, currentTarget }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const point = [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
    const away = ([x, y]) => [Math.abs(x - point[0]) * width, Math.abs(y - point[1]) * height];
    return { point, away };
  }
  function press(event) {
    pressed.current = locate(event).point;
    event.currentTarget.setPointerCapture(event.pointerId);
  }
  function draggedTo(event) {
    const { point, away } = locate(event);
    const isDrag = pressed.current && !corners.length && Math.min(...away(pressed.current)) > NEAR / 2;
    return isDrag ? rectangle(pressed.current, point) : null;
  }
  function cancel() {
    pressed.current = null;
    setDragged(null);
  }
  function release(event) {
    const { point, away } = locate(event);
    if (draggedTo(event)) drawing.add(draggedTo(event));
    else if (corners.length > 2 && Math.hypot(...away(corners[0])) < NEAR) drawing.add(corners);
    else if (pressed.current) drawing.addCorner(point);
    cancel();
  }
  const place = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });
  const outline = (polygon, look) => html`<polygon class=${look} points=${polygonText(polygon)} />`;
  return html`
    <div class="board" style=${{ "--aspect": aspect }} onPointerDown=${press} onPointerMove=${(event) => setDragged(draggedTo(event))}
      onPointerUp=${release} onPointerCancel=${cancel}>
      <img key=${camera.id} src=${pictureOf(camera)} alt="There is no picture of ${camera.name} yet." draggable=${false}
        onLoad=${({ target }) => setAspect(target.naturalWidth / target.naturalHeight)} />
      <svg viewBox="0 0 1 1" preserveAspectRatio="none">
        ${fixed.map((shape) => outline(shape.polygon, `${shape.use} fixed`))}
        ${shapes.map((shape) => outline(shape.polygon, shape.use))}
        ${(dragged || corners.length > 0) && outline(dragged ?? corners, `${use} unfinished`)}
      </svg>
      ${corners.map((corner) => html`<i class="corner" style=${place(corner)} />`)}
      ${use in USES && shapes.map(({ polygon }, n) => html`<b style=${place(polygon[0])}>${n + 1}</b>`)}
    </div>
    <div class="row">
      <small class="spacer">Drag a rectangle, or click the corners of an area.</small>
      ${corners.length > 2 && html`<${Button} icon="check" onClick=${() => drawing.add(corners)}>Finish area<//>`}
      <${Button} icon="undo" disabled=${!drawing.undo} onClick=${drawing.undo}>Undo<//>
    </div>`;
}

export function AreaFilter({ onClose }) {
  const { cameras } = useLibrary();
  const chosen = route.get();
  const [id, setId] = useState(chosen.camera);
  const camera = cameras.find((each) => each.id === id) ?? cameras[0];
  const only = (_, polygon) => [{ polygon, use: "chosen" }];
  const hasArea = chosen.area && camera.id === chosen.camera;
  const drawing = useDrawing(hasArea ? only([], parsePolygon(chosen.area)) : [], only);
  const [shape] = drawing.finished;
  function chooseCamera(other) {
    setId(other);
    drawing.reset();
  }
  function clear() {
    filter({ area: null });
    onClose();
  }
  return html`
    <${Dialog} isWide title="Draw an area" submit="Use this area" canSubmit=${Boolean(shape)} onClose=${onClose}
      onSubmit=${() => filter({ camera: camera.id, area: polygonText(shape.polygon) })}
      extra=${hasArea && html`<${Button} onClick=${clear}>Anywhere<//>`}>
      ${cameras.length > 1 && html`<${Select} label="Camera" value=${camera.id} options=${cameras.map((each) => [each.id, each.name])} onChange=${chooseCamera} />`}
      <${Board} camera=${camera} drawing=${drawing} use="chosen" />
    <//>`;
}

export function AreaEditor({ camera, onClose }) {
  const where = path`cameras/${camera.id}/areas`;
  const { value: saved, error } = useLoaded(where, () => get(where));
  const [use, setUse] = useState("ignore");
  const [mustLearn, setMustLearn] = useState(null);
  const shapesOf = (areas) => Object.keys(USES).flatMap((each) => areas?.[each].map((polygon) => ({ polygon, use: each })) ?? []);
  const drawing = useDrawing(shapesOf(saved), (shapes, polygon) => [...shapes, { polygon, use }]);
  const fixed = shapesOf(saved?.config);
  const polygons = (wanted) => drawing.finished.filter((shape) => shape.use === wanted).map(({ polygon }) => polygon);
  const areas = { watch: polygons("watch"), ignore: polygons("ignore") };
  // Consent to learn again holds only for the areas that it was asked about.
  const willLearn = mustLearn?.areas === JSON.stringify(areas);
  async function save() {
    try {
      return await send("PUT", `${where}?learn=${willLearn}`, areas);
    } catch (refusal) {
      if (refusal.status !== 409 || willLearn) throw refusal;
      setMustLearn({ areas: JSON.stringify(areas), why: refusal.message });
      return false;
    }
  }
  const chip = (shape, n) => html`
    <li class=${shape.use}>${n + 1}. ${USES[shape.use]}<${Button} icon="close" look="plain" label="Remove area ${n + 1}" onClick=${() => drawing.remove(shape)} /></li>`;
  return html`
    <${Dialog} isWide title="Areas of ${camera.name}" submit=${willLearn ? "Save and learn again" : "Save"} look=${willLearn ? "danger" : "primary"}
      canSubmit=${Boolean(saved)} onSubmit=${save} onClose=${onClose}>
      <${Failure} error=${error} />
      ${saved && html`
        <${Tabs} label="What the next area is for" value=${use} options=${Object.entries(USES)} onChange=${setUse} />
        <${Board} camera=${camera} drawing=${drawing} fixed=${fixed} use=${use} />
        <ul class="shapes">
          ${drawing.shapes.map(chip)}
          ${fixed.map((shape) => html`<li class="${shape.use} fixed">${USES[shape.use]}, from the config</li>`)}
        </ul>`}
      ${willLearn && html`<${Notice}><p>${sentence(mustLearn.why)}</p><${LearningCosts} camera=${camera} /><//>`}
    <//>`;
}
