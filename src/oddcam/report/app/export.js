// Handing over an event, or a stretch of one camera's time.

import { media, useJob } from "./api.js";
import { Dialog, DialogButton } from "./dialog.js";
import { StretchFields } from "./filters.js";
import { Progress, Warnings } from "./notices.js";
import { useState } from "./preact-hooks.js";
import { html, Icon } from "./ui.js";

// Give it an `event`, or a `camera` and the `span` to offer.
export const ExportButton = (what) => html`
  <${DialogButton} icon="export" dialog=${Export} about=${what}>Export<//>`;

function Export({ event, camera, span: offered, onClose }) {
  const [span, setSpan] = useState(offered?.map(Math.floor));
  const [asked, setAsked] = useState({ what: event ? { event: event.id } : null, attempt: 0 });
  const job = useJob("export", asked.what, asked.attempt);
  const canAsk = !job || job.state === "failed";
  function start() {
    const what = event ? asked.what : { camera, start: span[0], end: span[1] };
    setAsked({ what, attempt: asked.attempt + 1 });
    return false;
  }
  return html`
    <${Dialog} title="Export" submit=${canAsk && "Export"} canSubmit=${Boolean(event) || span[0] < span[1]}
      onSubmit=${start} onClose=${onClose}>
      <p>
        One MP4 with the camera and the clock in the picture. Beside it are the untouched footage and a
        manifest with checksums.
      </p>
      ${!event && canAsk && html`<${StretchFields} span=${span} onChange=${setSpan} />`}
      ${job && html`<${Progress} job=${job}>Exporting…<//>`}
      ${job?.state === "done" && html`<${Exported} ...${job.result} />`}
    <//>`;
}

function Exported({ files, gaps, problems }) {
  const link = ({ name, url }) => html`
    <li><a href=${media(url)} download=${name}><${Icon} name="export" />${name}</a></li>`;
  const missing = gaps.map(([from, to]) => `there is no footage from ${from} to ${to}`);
  return html`<${Warnings} lines=${[...missing, ...problems]} /><ul class="files">${files.map(link)}</ul>`;
}
