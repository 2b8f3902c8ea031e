// The head of report.html: what was scanned, and all that limits what its events say.

import { html, Icon, Notice } from "./ui.js";
import { counted } from "./words.js";

export function ReportSummary({ headline, scanned, unjudged, unread, gaps, notes, children }) {
  const list = (lines) => html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;
  const warning = (id, title, lines) => lines.length > 0 && html`<${Notice} id=${id}><strong>${title}</strong>${list(lines)}<//>`;
  const folded = (id, title, lines) => lines.length > 0 && html`<details id=${id}><summary>${title}</summary>${list(lines)}</details>`;
  return html`
    <header class="report">
      <span class="logo"><${Icon} name="logo" /></span>
      <div>
        <h1>${headline}</h1>
        <p>${scanned}</p>
        <p>To star, search, export or play any moment, run <code>oddcam review</code> on this folder.</p>
        ${folded("gaps", `${counted(gaps.length, "gap")} in the coverage`, gaps)}
        ${folded("notes", "Notes on the recordings", notes)}
      </div>
      ${children}
    </header>
    ${warning("unjudged", "Some footage could not be judged", unjudged)}
    ${warning("unread", "Some footage could not be read", unread)}`;
}
