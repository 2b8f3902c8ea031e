// The filters that Review and Search share: their controls, and the API's query for them.

import { useGet } from "./api.js";
import { AreaFilter } from "./areas.js";
import { useState } from "./preact-hooks.js";
import { filter, route } from "./route.js";
import { useLibrary } from "./state.js";
import { DAY, fromInput, HOUR, isDated, iso, moment, now, seconds, stretch, toInput, zoneAt } from "./time.js";
import { Button, Dialog, DialogButton, Field, html, Select } from "./ui.js";
import { capital } from "./words.js";

export const ANY_TIME = { last: null, since: null, until: null };
const PERIODS = [[HOUR, "Last hour"], [DAY, "Last 24 hours"], [7 * DAY, "Last 7 days"], [30 * DAY, "Last 30 days"]];

// The chosen start and end, of which either may be null.
export function chosenTime({ last, since, until }) {
  return last > 0 ? [Math.max(0, now() - last), null] : [seconds(since), seconds(until)];
}

export const during = (start, end) => ({ last: null, since: iso(start), until: iso(end) });

// An area is a place in one camera's view, so it counts only together with that camera.
export function sharedQuery(chosen) {
  const { camera, label, area } = chosen;
  const [since, until] = chosenTime(chosen).map(iso);
  return { camera, label, area: camera && area, since, until };
}

// What a query depends on, for use as a key.
export const sharedKey = ({ camera, label, area, last, since, until }) => [camera, label, area, last, since, until];

// `own` names the view's further filters, whose controls are the children.
export function Filters({ own = [], children }) {
  const chosen = route.use();
  const { cameras } = useLibrary();
  const names = ["camera", "label", "area", ...Object.keys(ANY_TIME), ...own];
  const clear = () => filter(Object.fromEntries(names.map((name) => [name, null])));
  const options = [["", "All cameras"], ...cameras.map(({ id, name }) => [id, name])];
  const area = (onClose) => html`<${AreaFilter} onClose=${onClose} />`;
  const hasArea = chosen.camera && chosen.area;
  return html`
    <div class="filters" role="search">
      <${Select} id="camera" label="Camera" value=${chosen.camera} options=${options} onChange=${(camera) => filter({ camera, area: null })} />
      <${TimeFilter} chosen=${chosen} />
      ${children}
      <${DialogButton} id="area" icon="area" look=${hasArea ? "chosen" : ""} dialog=${area}>${hasArea ? "In an area" : "Anywhere"}<//>
      ${names.some((name) => chosen[name]) && html`<${Button} id="clear" look="plain" icon="close" onClick=${clear}>Clear<//>`}
    </div>`;
}

export function LabelFilter({ suggested = [] }) {
  const labels = [...new Set([...suggested, ...(useGet("labels").value?.labels ?? [])])];
  const options = [["", "Any label"], ...labels.map((label) => [label, capital(label)])];
  return html`<${Select} id="label" label="Label" value=${route.use().label} options=${options} onChange=${(label) => filter({ label })} />`;
}

function TimeFilter({ chosen }) {
  const [isAsking, setAsking] = useState(false);
  const { site, extent } = useLibrary();
  const [start, end] = chosenTime(chosen);
  const periods = PERIODS.filter(([length]) => site.live || extent.end > now() - length || length === Number(chosen.last));
  const options = [["", "Any time"], ...periods.map(([length, text]) => [String(length), text])];
  const isPeriod = options.some(([value]) => value && value === chosen.last);
  const value = isPeriod ? chosen.last : start === null && end === null ? "" : "stretch";
  if (value === "stretch") {
    options.push([value, start === null ? `Until ${moment(end)}` : end === null ? `Since ${moment(start)}` : stretch(start, end)]);
  }
  if (extent.start !== null) options.push(["ask", "Choose…"]);
  const choose = (last) => (last === "ask" ? setAsking(true) : filter({ ...ANY_TIME, last }));
  const [from, to] = isDated(start) ? [start, end ?? now()] : [extent.start, extent.end];
  return html`
    <${Select} id="period" label="Time" value=${value} options=${options} onChange=${choose} />
    ${isAsking && html`<${TimeDialog} start=${from} end=${to} onClose=${() => setAsking(false)} />`}`;
}

function TimeDialog({ start, end, onClose }) {
  const [span, setSpan] = useState([start, Math.ceil(end)]);
  return html`
    <${Dialog} title="Choose a time" submit="Show" canSubmit=${span[0] < span[1]} onSubmit=${() => filter(during(...span))} onClose=${onClose}>
      <${StretchFields} span=${span} onChange=${setSpan} />
    <//>`;
}

// From and To: on the site's clock, or in seconds for undated recordings.
export function StretchFields({ span, onChange }) {
  const [hasDate] = useState(isDated(span[0]));
  const [texts, setTexts] = useState(span.map(hasDate ? toInput : Math.floor));
  function change(index, text) {
    const next = texts.with(index, text);
    setTexts(next);
    onChange(next.map((each) => (each === "" ? NaN : hasDate ? fromInput(each) : Number(each))));
  }
  const field = (label, index) => html`
    <${Field} label=${label} type=${hasDate ? "datetime-local" : "number"} step="1" required value=${texts[index]} onInput=${(text) => change(index, text)} />`;
  const note = span[0] >= span[1] ? "“To” must be later than “From”." : hasDate ? zoneAt(span[0] || now()) : "Seconds on the timeline";
  return html`<div class="pair">${["From", "To"].map(field)}</div><small>${note}</small>`;
}
