// Adding, changing and removing a camera, and making it learn again.

import { given, path, send } from "./api.js";
import { Dialog } from "./dialog.js";
import { Failure, useAction } from "./notices.js";
import { useState } from "./preact-hooks.js";
import { go } from "./route.js";
import { duration } from "./time.js";
import { Button, Field, html, Switch } from "./ui.js";

// Without `camera`, it adds one. The server never sends a password, so an empty field keeps the stored one.
export function CameraForm({ camera, onClose }) {
  const [changes, setChanges] = useState({});
  const [picture, setPicture] = useState(null);
  const test = useAction();
  const values = { verify_tls: true, ...given(camera ?? {}), ...changes };
  const bind = (name) => ({
    value: values[name] ?? "",
    onInput: (value) => setChanges({ ...changes, [name]: value }),
  });
  const sent = { ...given(changes), ...(camera && changes.username === "" && { username: "" }) };
  async function tryIt() {
    setPicture(null);
    setPicture((await send("POST", "cameras/test", { ...sent, url: values.url, id: camera?.id })).picture);
  }
  async function save() {
    if (camera) return send("PATCH", path`cameras/${camera.id}`, sent);
    await send("POST", "cameras", sent);
    go({ view: "cameras" });
  }
  const hasStream = !camera || camera.editable;
  const testButton = html`
    <${Button} icon="play" disabled=${!values.url || test.isBusy} onClick=${() => test.run(tryIt)}>
      ${test.isBusy ? "Testing…" : "Test"}
    <//>`;
  return html`
    <${Dialog} title=${camera ? `Edit ${camera.name}` : "Add a camera"} submit=${camera ? "Save" : "Add"}
      onSubmit=${save} onClose=${onClose} extra=${hasStream && testButton}>
      <${Field} label="Name" ...${bind("name")} required placeholder="Front door"
        hint=${camera && "It keeps its events, its areas and what it has learned."} />
      ${hasStream && html`<${StreamFields} bind=${bind} hasPassword=${camera?.has_password} />`}
      <${Failure} error=${test.error} />
      ${picture && html`
        <img class="tested" src=${picture} alt="What the camera sees"
          onLoad=${({ target }) => target.scrollIntoView({ block: "nearest" })} />`}
    <//>`;
}

function StreamFields({ bind, hasPassword }) {
  const check = bind("verify_tls");
  return html`
    <${Field} label="Address" ...${bind("url")} required inputmode="url" autocapitalize="off"
      placeholder="rtsp://192.0.2.10/stream" hint="RTSP, RTMP or HTTP. The low-resolution stream is enough." />
    <div class="pair">
      <${Field} label="User name" ...${bind("username")} autocapitalize="off" />
      <${Field} label="Password" ...${bind("password")} type="password" autocomplete="new-password"
        placeholder=${hasPassword ? "Unchanged" : ""} />
    </div>
    <${Field} label="Sensitivity" ...${bind("sensitivity")} type="number" min="0" step="any" placeholder="1"
      hint="Higher finds more. After a day of learning, it is about the false events in a day." />
    ${/^(https|rtsps|rtmps):/i.test(bind("url").value) && html`
      <${Switch} checked=${check.value} onChange=${check.onInput}>Check its certificate<//>`}`;
}

export function RemoveCamera({ camera, onClose }) {
  const isWatched = camera.origin === "page";
  const [erases, setErases] = useState(!isWatched);
  const remove = () => send("DELETE", path`cameras/${camera.id}?events=${erases}`);
  return html`
    <${Dialog} title="Remove ${camera.name}?" submit=${erases ? "Remove and erase" : "Remove"} look="danger"
      onSubmit=${remove} onClose=${onClose}>
      ${isWatched && html`<${Switch} checked=${erases} onChange=${setErases}>Erase its history too<//>`}
      ${!erases && html`<p>It will no longer be watched. Its events and tracks stay in the library.</p>`}
      ${erases && html`
        <p>
          Its events, starred ones too, its clips, tracks and areas, and what it has learned are erased for
          good. Your own recordings are not touched.
        </p>`}
    <//>`;
}

export function LearningCosts({ camera: { learns_from, learn_for } }) {
  const time = {
    stream: `Learning takes ${duration(learn_for)}, and until then it raises no events.`,
    recordings: "It learns from its latest recordings, which takes some minutes.",
    "next scan": "It learns anew from the next footage that is scanned.",
  };
  return html`
    <p>
      It forgets what is usual in its view, and everything that you marked normal. Its events, clips and
      areas stay.
    </p>
    <p>${time[learns_from]}</p>`;
}

export const LearnAgain = ({ camera, onClose }) => html`
  <${Dialog} title="Make ${camera.name} learn again?" submit="Learn again" look="danger"
    onSubmit=${() => send("POST", path`cameras/${camera.id}/learn`)} onClose=${onClose}>
    <${LearningCosts} camera=${camera} />
  <//>`;
