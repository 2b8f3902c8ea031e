// The area filter, and the editor of what a camera watches and ignores.

import { get, path, send } from "./api.js";
import { Board, useDrawing } from "./board.js";
import { LearningCosts } from "./camera-dialogs.js";
import { Dialog } from "./dialog.js";
import { Failure, Notice } from "./notices.js";
import { parsePolygon, polygonText } from "./polygons.js";
import { useState } from "./preact-hooks.js";
import { filter, route } from "./route.js";
import { useLibrary, useLoaded } from "./state.js";
import { Button, html, Select, Tabs } from "./ui.js";
import { sentence } from "./words.js";

const USES = { ignore: "Ignore", watch: "Watch only" };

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
    <${Dialog} isWide title="Draw an area" submit="Use this area" canSubmit=${Boolean(shape)}
      onSubmit=${() => filter({ camera: camera.id, area: polygonText(shape.polygon) })} onClose=${onClose}
      extra=${hasArea && html`<${Button} onClick=${clear}>Anywhere<//>`}>
      ${cameras.length > 1 && html`
        <${Select} label="Camera" value=${camera.id} options=${cameras.map((each) => [each.id, each.name])}
          onChange=${chooseCamera} />`}
      <${Board} camera=${camera} drawing=${drawing} use="chosen" />
    <//>`;
}

const shapesOf = (areas) =>
  Object.keys(USES).flatMap((use) => areas?.[use].map((polygon) => ({ polygon, use })) ?? []);

function areasOf(shapes) {
  const polygons = (use) => shapes.filter((shape) => shape.use === use).map(({ polygon }) => polygon);
  return { watch: polygons("watch"), ignore: polygons("ignore") };
}

export function AreaEditor({ camera, onClose }) {
  const where = path`cameras/${camera.id}/areas`;
  const { value: saved, error } = useLoaded(where, () => get(where));
  const [use, setUse] = useState("ignore");
  const [mustLearn, setMustLearn] = useState(null);
  const drawing = useDrawing(shapesOf(saved), (shapes, polygon) => [...shapes, { polygon, use }]);
  const fixed = shapesOf(saved?.config);
  const areas = areasOf(drawing.finished);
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
  const [submit, look] = willLearn ? ["Save and learn again", "danger"] : ["Save", "primary"];
  return html`
    <${Dialog} isWide title="Areas of ${camera.name}" submit=${submit} look=${look}
      canSubmit=${Boolean(saved)} onSubmit=${save} onClose=${onClose}>
      <${Failure} error=${error} />
      ${willLearn && html`
        <${Notice}><p>${sentence(mustLearn.why)}</p><${LearningCosts} camera=${camera} /><//>`}
      ${saved && html`
        <${Tabs} label="What the next area is for" value=${use} options=${Object.entries(USES)}
          onChange=${setUse} />
        <${Board} camera=${camera} drawing=${drawing} fixed=${fixed} use=${use} isNumbered />
        <${Shapes} drawing=${drawing} fixed=${fixed} />`}
    <//>`;
}

function Shapes({ drawing, fixed }) {
  const own = (shape, n) => html`
    <li class=${shape.use}>
      ${n + 1}. ${USES[shape.use]}
      <${Button} icon="close" look="plain" label="Remove area ${n + 1}"
        onClick=${() => drawing.remove(shape)} />
    </li>`;
  const configured = ({ use }) => html`<li class="${use} fixed">${USES[use]}, from the config</li>`;
  return html`<ul class="shapes">${drawing.shapes.map(own)}${fixed.map(configured)}</ul>`;
}
