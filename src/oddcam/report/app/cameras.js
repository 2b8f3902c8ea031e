// Each camera with its state and latest picture, and the first screen of an empty library.

import { pictureOf } from "./api.js";
import { AreaEditor } from "./areas.js";
import { CameraForm, LearnAgain, RemoveCamera } from "./camera-dialogs.js";
import { DialogButton } from "./dialog.js";
import { Empty } from "./notices.js";
import { useEffect, useRef } from "./preact-hooks.js";
import { useLibrary, useTick } from "./state.js";
import { html, Icon } from "./ui.js";
import { counted, stateOf } from "./words.js";

const COUNTED_AS = { blind: "cannot see", stored: "not being watched" };

const AddCamera = () => html`
  <${DialogButton} icon="add" look="primary" dialog=${CameraForm}>Add a camera<//>`;

export function Welcome() {
  const { live } = useLibrary().site;
  return html`
    <${Empty} icon="logo" title=${live ? "Welcome to oddcam" : "This library is empty"}>
      <p>oddcam learns what a fixed camera usually sees, and shows you what was unusual.</p>
      ${live && html`<${AddCamera} />`}
      <p>To add recordings, run <code>oddcam scan RECORDINGS -o LIBRARY</code> with this library's folder.</p>
      ${!live && html`<p>For live cameras, run <code>oddcam watch</code>.</p>`}
    <//>`;
}

export function Cameras() {
  const { site, cameras } = useLibrary();
  const tick = useTick(site.live && 1);
  const groups = Object.entries(Object.groupBy(cameras, ({ state }) => COUNTED_AS[state] ?? state));
  const summary = groups.map(([state, those]) => `${those.length} ${state}`).join(", ");
  return html`
    <header class="row">
      <div class="spacer">
        <h1>${counted(cameras.length, "camera")}</h1><small id="summary">${summary}</small>
      </div>
      ${site.live && html`<${AddCamera} />`}
    </header>
    <div class="cameras">
      ${cameras.map((camera) => html`<${Camera} key=${camera.id} camera=${camera} tick=${tick} />`)}
    </div>`;
}

function Camera({ camera, tick }) {
  const [state, tone] = stateOf(camera);
  const action = (dialog, icon, rest) => html`
    <${DialogButton} icon=${icon} look="plain" dialog=${dialog} about=${{ camera }} ...${rest} />`;
  const isFromConfig = camera.origin === "config";
  return html`
    <article class="panel camera" data-id=${camera.id} data-state=${camera.state} data-alarm=${camera.alarm}>
      <div class="picture">
        <${Icon} name="cameras" />
        ${camera.has_picture && html`<${Latest} camera=${camera} tick=${tick} />`}
        ${isFromConfig && html`
          <span class="tag label" title="Change or remove it in the config file">From the config</span>`}
        ${camera.state === "learning" && html`<progress value=${camera.learned} />`}
      </div>
      <h2 class="name">${camera.name}</h2>
      <p class="state"><i class="dot ${tone}" />${state}</p>
      <div class="row">
        ${action(AreaEditor, "area", { children: "Areas", disabled: !camera.has_picture })}
        ${camera.learn_for != null && action(LearnAgain, "learn", { children: "Learn again" })}
        <span class="spacer" />
        ${camera.can_rename && action(CameraForm, "edit", { label: camera.editable ? "Edit" : "Rename" })}
        ${!isFromConfig && action(RemoveCamera, "remove", { label: "Remove" })}
      </div>
    </article>`;
}

// Only pictures in sight are asked for, and no faster than they come.
function Latest({ camera, tick }) {
  const element = useRef();
  useEffect(() => {
    const image = element.current;
    const { top, bottom } = image.getBoundingClientRect();
    const isDue = camera.live && image.complete && bottom > 0 && top < innerHeight;
    if (isDue || !image.src) image.src = pictureOf(camera, Date.now());
  }, [tick]);
  return html`<img ref=${element} alt="The latest picture" />`;
}
