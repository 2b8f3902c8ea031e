// Each camera with its state and latest picture, and the first screen of an empty library.

import { pictureOf } from "./api.js";
import { AreaEditor } from "./areas.js";
import { CameraForm, LearnAgain, RemoveCamera } from "./camera-dialogs.js";
import { useEffect, useRef } from "./preact-hooks.js";
import { useLibrary, useTick } from "./state.js";
import { DialogButton, Empty, html, Icon } from "./ui.js";
import { counted, stateOf } from "./words.js";

const AddCamera = () => html`<${DialogButton} icon="add" look="primary" dialog=${(onClose) => html`<${CameraForm} onClose=${onClose} />`}>Add a camera<//>`;

export function Welcome() {
  const { site } = useLibrary();
  return html`
    <${Empty} icon="logo" title=${site.live ? "Welcome to oddcam" : "This library is empty"}>
      <p>oddcam learns what a fixed camera usually sees, and shows you what was unusual.</p>
      ${site.live && html`<${AddCamera} />`}
      <p>To add recordings, run <code>oddcam scan RECORDINGS -o LIBRARY</code> with this library's folder.</p>
      ${!site.live && html`<p>For live cameras, run <code>oddcam watch</code>.</p>`}
    <//>`;
}

export function Cameras() {
  const { site, cameras } = useLibrary();
  const tick = useTick(site.live && 1);
  const states = Object.entries(Object.groupBy(cameras, ({ state }) => ({ blind: "cannot see", stored: "not being watched" })[state] ?? state));
  return html`
    <header class="row">
      <h1>${counted(cameras.length, "camera")}</h1>
      <small id="summary" class="spacer">${states.map(([state, those]) => `${those.length} ${state}`).join(", ")}</small>
      ${site.live && html`<${AddCamera} />`}
    </header>
    <div class="cameras">${cameras.map((camera) => html`<${Camera} key=${camera.id} camera=${camera} tick=${tick} />`)}</div>`;
}

function Camera({ camera, tick }) {
  const [state, tone] = stateOf(camera);
  const image = useRef();
  // Only pictures in sight are asked for, and no faster than they come.
  useEffect(() => {
    if (!image.current?.complete) return;
    const { top, bottom } = image.current.getBoundingClientRect();
    if (!image.current.src || (camera.live && bottom > 0 && top < innerHeight)) image.current.src = pictureOf(camera, Date.now());
  }, [tick, camera.has_picture]);
  const action = (View, icon, text, rest) => html`
    <${DialogButton} icon=${icon} look="plain" dialog=${(onClose) => html`<${View} camera=${camera} onClose=${onClose} />`} ...${rest}>${text}<//>`;
  const isFromConfig = camera.origin === "config";
  return html`
    <article class="panel camera" data-id=${camera.id} data-state=${camera.state} data-alarm=${camera.alarm}>
      <div class="picture">
        ${camera.has_picture ? html`<img ref=${image} alt="The latest picture" />` : html`<${Icon} name="cameras" />`}
        ${isFromConfig && html`<span class="tag label" title="Change or remove it in the config file">From the config</span>`}
        ${camera.state === "learning" && html`<progress value=${camera.learned} />`}
      </div>
      <h2 class="name">${camera.name}</h2>
      <p class="state"><i class="dot ${tone}" />${state}</p>
      <div class="row">
        ${action(AreaEditor, "area", "Areas", { disabled: !camera.has_picture })}
        ${camera.learn_for != null && action(LearnAgain, "learn", "Learn again")}
        <span class="spacer" />
        ${camera.can_rename && action(CameraForm, "edit", null, { label: camera.editable ? "Edit" : "Rename" })}
        ${!isFromConfig && action(RemoveCamera, "remove", null, { label: "Remove" })}
      </div>
    </article>`;
}
