// Handing over an event, or a stretch of one camera's time.

import { media, useJob } from "./api.js";
import { StretchFields } from "./filters.js";
import { useState } from "./preact-hooks.js";
import { Dialog, DialogButton, html, Icon, Progress } from "./ui.js";

export function ExportButton(what) {
  return html`<${DialogButton} icon="export" dialog=${(onClose) => html`<${Export} ...${what} onClose=${onClose} />`}>Export<//>`;
}

function Export({ event, camera, span: offered, onClose }) {
  const [span, setSpan] = useState(offered?.map(Math.floor));
  const [[asked, attempt], setAsked] = useState([event ? { event: event.id } : null, 0]);
  const job = useJob("export", asked, attempt);
  const canAsk = !job || job.state === "failed";
  function start() {
    setAsked([event ? asked : { camera, start: span[0], end: span[1] }, attempt + 1]);
    return false;
  }
  const link = ({ name, url }) => html`<li><a href=${media(url)} download=${name}><${Icon} name="export" />${name}</a></li>`;
  return html`
    <${Dialog} title="Export" submit=${canAsk && "Export"} canSubmit=${Boolean(event) || span[0] < span[1]} onSubmit=${start} onClose=${onClose}>
      <p>One MP4 with the camera and the clock in the picture. Beside it are the untouched footage and a manifest with checksums.</p>
      ${!event && canAsk && html`<${StretchFields} span=${span} onChange=${setSpan} />`}
      ${job && html`<${Progress} job=${job}>Exporting…<//>`}
      ${job?.state === "done" && html`<ul class="files">${job.result.files.map(link)}</ul>`}
    <//>`;
}
