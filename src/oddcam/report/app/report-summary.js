// The head of report.html: what was scanned, and all that limits what its events say.

import { Notice } from "./notices.js";
import { html, Logo } from "./ui.js";
import { counted } from "./words.js";

const list = (lines) => html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;

const Warning = ({ id, title, lines }) =>
  lines.length > 0 && html`<${Notice} id=${id}><strong>${title}</strong>${list(lines)}<//>`;

const Folded = ({ id, title, lines }) =>
  lines.length > 0 && html`<details id=${id}><summary>${title}</summary>${list(lines)}</details>`;

export const ReportSummary = ({ headline, scanned, unjudged, unread, gaps, notes, children }) => html`
  <header class="report">
    <${Logo} />
    <div>
      <h1>${headline}</h1>
      <p>${scanned}</p>
      <p>To star, search, export or play any moment, run <code>oddcam review</code> on this folder.</p>
      <${Folded} id="gaps" title="${counted(gaps.length, "gap")} in the coverage" lines=${gaps} />
      <${Folded} id="notes" title="Notes on the recordings" lines=${notes} />
    </div>
    ${children}
  </header>
  <${Warning} id="unjudged" title="Some footage could not be judged" lines=${unjudged} />
  <${Warning} id="unread" title="Some footage could not be read" lines=${unread} />`;
