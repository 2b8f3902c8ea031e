// The controls of the filters that Review and Search share.

import { useGet } from "./api.js";
import { AreaFilter } from "./areas.js";
import { Dialog, DialogButton } from "./dialog.js";
import { useState } from "./preact-hooks.js";
import { ANY_TIME, chosenTime, during, SHARED } from "./query.js";
import { filter, route } from "./route.js";
import { useLibrary } from "./state.js";
import { DAY, fromInput, HOUR, isDated, moment, now, stretch, toInput, zoneAt } from "./time.js";
import { Button, Field, html, Select } from "./ui.js";
import { capital } from "./words.js";

const PERIODS = [
  [HOUR, "Last hour"],
  [DAY, "Last 24 hours"],
  [7 * DAY, "Last 7 days"],
  [30 * DAY, "Last 30 days"],
];

// `own` names the view's further filters, whose controls are the children.
export function Filters({ own = [], children }) {
  const chosen = route.use();
  const cameras = [["", "All cameras"], ...useLibrary().cameras.map(({ id, name }) => [id, name])];
  const names = [...SHARED, ...own];
  const clear = () => filter(Object.fromEntries(names.map((name) => [name, null])));
  const hasArea = chosen.camera && chosen.area;
  return html`
    <div class="filters" role="search">
      <${Choice} name="camera" label="Camera" options=${cameras} also=${{ area: null }} />
      <${TimeFilter} chosen=${chosen} />
      ${children}
      <${DialogButton} id="area" icon="area" look=${hasArea ? "chosen" : ""} dialog=${AreaFilter}>
        ${hasArea ? "In an area" : "Anywhere"}
      <//>
      ${names.some((name) => chosen[name]) && html`
        <${Button} id="clear" look="plain" icon="close" onClick=${clear}>Clear<//>`}
    </div>`;
}

// A list for the filter `name`. Choosing from it makes the changes in `also` too.
export function Choice({ name, also, ...rest }) {
  const choose = (value) => filter({ [name]: value, ...also });
  return html`<${Select} id=${name} value=${route.use()[name]} onChange=${choose} ...${rest} />`;
}

export function LabelFilter({ suggested = [] }) {
  const labels = [...new Set([...suggested, ...(useGet("labels").value?.labels ?? [])])];
  const options = [["", "Any label"], ...labels.map((label) => [label, capital(label)])];
  return html`<${Choice} name="label" label="Label" options=${options} />`;
}

function TimeFilter({ chosen }) {
  const [isAsking, setAsking] = useState(false);
  const { site, extent } = useLibrary();
  const [start, end] = chosenTime(chosen);
  const isOffered = ([length]) => site.live || extent.end > now() - length || String(length) === chosen.last;
  const periods = PERIODS.filter(isOffered).map(([length, text]) => [String(length), text]);
  const options = [["", "Any time"], ...periods];
  let value = periods.some(([length]) => length === chosen.last) ? chosen.last : "";
  if (!value && (start !== null || end !== null)) options.push([(value = "stretch"), timeText(start, end)]);
  if (extent.start !== null) options.push(["ask", "Choose…"]);
  const choose = (last) => (last === "ask" ? setAsking(true) : filter({ ...ANY_TIME, last }));
  const offered = isDated(start) ? [start, end ?? now()] : [extent.start, extent.end];
  return html`
    <${Select} id="period" label="Time" value=${value} options=${options} onChange=${choose} />
    ${isAsking && html`<${TimeDialog} offered=${offered} onClose=${() => setAsking(false)} />`}`;
}

function timeText(start, end) {
  if (start === null) return `Until ${moment(end)}`;
  return end === null ? `Since ${moment(start)}` : stretch(start, end);
}

function TimeDialog({ offered: [start, end], onClose }) {
  const [span, setSpan] = useState([start, Math.ceil(end)]);
  return html`
    <${Dialog} title="Choose a time" submit="Show" canSubmit=${span[0] < span[1]}
      onSubmit=${() => filter(during(...span))} onClose=${onClose}>
      <${StretchFields} span=${span} onChange=${setSpan} />
    <//>`;
}

// From and To: on the site's clock, or in seconds for undated recordings.
export function StretchFields({ span, onChange }) {
  const [hasDate] = useState(isDated(span[0]));
  const [texts, setTexts] = useState(span.map(hasDate ? toInput : Math.floor));
  const read = (text) => (text === "" ? NaN : (hasDate ? fromInput : Number)(text));
  function change(index, text) {
    const next = texts.with(index, text);
    setTexts(next);
    onChange(next.map(read));
  }
  const field = (label, index) => html`
    <${Field} label=${label} type=${hasDate ? "datetime-local" : "number"} step="1" required
      value=${texts[index]} onInput=${(text) => change(index, text)} />`;
  const unit = hasDate ? zoneAt(span[0] || now()) : "Seconds on the timeline";
  return html`
    <div class="pair">${["From", "To"].map(field)}</div>
    <small>${span[0] >= span[1] ? "“To” must be later than “From”." : unit}</small>`;
}
