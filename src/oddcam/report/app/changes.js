// When the lasting look of an area changed.

import { given, media, useJob } from "./api.js";
import { AreaFilter } from "./areas.js";
import { DialogButton } from "./dialog.js";
import { Empty, Progress, Warnings } from "./notices.js";
import { useMemo } from "./preact-hooks.js";
import { sharedKey, sharedQuery } from "./query.js";
import { open } from "./route.js";
import { stretch } from "./time.js";
import { Button, Heading, html } from "./ui.js";
import { counted } from "./words.js";

export function Changes({ chosen }) {
  const key = JSON.stringify(sharedKey(chosen));
  const body = useMemo(() => given({ ...sharedQuery(chosen), label: null }), [key]);
  const job = useJob("changes", body.area ? body : null);
  if (!job) return html`<${Invitation} />`;
  const { changes = [], problems = [], note } = job.result ?? {};
  const change = (each) => html`<${Change} ...${each} camera=${body.camera} />`;
  return html`
    <${Progress} job=${job}>Looking through the recordings…<//>
    <${Warnings} lines=${[note, ...problems]} />
    ${changes.length > 0 && html`
      <${Heading} id="count" title=${counted(changes.length, "change")} />
      <div class="changes">${changes.map(change)}</div>`}
    ${job.state === "done" && !changes.length && html`
      <${Empty} icon="check" title="No lasting change in this area" />`}`;
}

const Invitation = () => html`
  <${Empty} icon="area" title="When did this change?">
    <p>
      Draw around a parked bicycle, a door or a pallet. You get each time that its lasting look changed,
      with before and after.
    </p>
    <${DialogButton} look="primary" icon="area" dialog=${AreaFilter}>Draw an area<//>
  <//>`;

const Change = ({ camera, start, end, before, after }) => html`
  <article class="panel change">
    <div class="pair">${figure("Before", before)}${figure("After", after)}</div>
    <div class="row">
      <strong class="spacer">${stretch(start, end)}</strong>
      <${Button} icon="play" onClick=${() => open({ on: camera, at: start })}>Play<//>
    </div>
  </article>`;

const figure = (caption, url) => url && html`
  <figure>
    <img src=${media(url)} alt=${caption} loading="lazy" /><figcaption class="tag">${caption}</figcaption>
  </figure>`;
