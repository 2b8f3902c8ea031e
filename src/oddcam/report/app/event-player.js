// An open event: its clip, its reasons, and what can be done with it.

import { hasServer, path, send, useGet } from "./api.js";
import { Clip } from "./clip.js";
import { ExportButton } from "./export.js";
import { attempt } from "./notices.js";
import { OtherCameras } from "./other-cameras.js";
import { MoreLikeThis, Player, Still, usePlayhead } from "./player.js";
import { useEffect, useState } from "./preact-hooks.js";
import { open } from "./route.js";
import { useKeys } from "./state.js";
import { elapsed, isDated } from "./time.js";
import { Button, html, Switch } from "./ui.js";
import { began, capital, fileName, lengthOf, scoreText, sentence } from "./words.js";

const GONE = `This event is not in ${hasServer ? "the library. It may have been removed" : "this report"}.`;

// `at` is the time to play from, as the address has it.
export function EventPlayer({ id, at, stepping }) {
  const { value, error } = useGet(path`events/${id}`);
  const isGone = error?.status === 404;
  const event = isGone ? null : value;
  const [layers, setLayers] = useState({ boxes: true, heat: true });
  return html`
    <${Player} camera=${event?.camera} when=${event && began(event)} stepping=${stepping}>
      ${!event && html`<${Still}>${isGone ? GONE : error && sentence(error.message)}<//>`}
      ${event && html`
        <${OpenEvent} key=${id} event=${event} at=${at ? Number(at) : null}
          layers=${layers} onLayers=${setLayers} />`}
    <//>`;
}

function OpenEvent({ event, at, layers, onLayers }) {
  const [time, setTime] = useState(at ?? event.start);
  usePlayhead({ camera: event.camera, start: event.start, end: event.end, time });
  const layer = (name, text) => html`
    <${Switch} checked=${layers[name]} onChange=${(isOn) => onLayers({ ...layers, [name]: isOn })}>
      ${text}
    <//>`;
  return html`
    <${Clip} key=${at} event=${event} at=${at} layers=${layers} onTime=${setTime} />
    <div class="about">
      <div>
        <h2 id="reason">${event.reason}</h2>
        <p id="details" title=${event.source}>${details(event)}</p>
      </div>
      ${hasServer && html`<${Actions} event=${event} time=${time} />`}
      ${event.clip && html`<div class="row">${layer("boxes", "Boxes")}${layer("heat", "Heat map")}</div>`}
      <${OtherCameras} camera=${event.camera} time=${time} />
    </div>`;
}

function details(event) {
  const parts = [
    lengthOf(event),
    `score ${scoreText(event.score)}`,
    event.provisional && "provisional",
    event.source && isDated(event.start) && `${elapsed(event.offset)} in ${fileName(event.source)}`,
    ...event.reasons.slice(1).map((reason) => `also ${reason}`),
  ];
  return capital(parts.filter(Boolean).join(" · "));
}

function Actions({ event, time }) {
  const mark = (marks) => attempt(() => send("PATCH", path`events/${event.id}`, marks));
  const toggle = (name) => () => mark({ [name]: !event[name] });
  const canBeNormal = !event.near_miss && !["view-changed", "rule"].includes(event.kind);
  useKeys({ s: toggle("starred"), r: toggle("reviewed"), n: canBeNormal && toggle("normal") });
  useEffect(() => {
    if (!event.reviewed) mark({ reviewed: true });
  }, []);
  const button = (name, icon, shortcut, [off, on]) => html`
    <${Button} id=${name} icon=${icon} shortcut=${shortcut} aria-pressed=${event[name]}
      onClick=${toggle(name)}>${event[name] ? on : off}<//>`;
  const playRecording = () => open({ on: event.camera, at: time.toFixed(2) });
  return html`
    <div class="actions">
      ${button("starred", "star", "S", ["Star", "Starred"])}
      ${button("reviewed", "check", "R", ["Unreviewed", "Reviewed"])}
      ${canBeNormal && button("normal", "normal", "N", ["This is normal", "Marked normal"])}
      <${MoreLikeThis} type="event" id=${event.id} />
      ${event.source && html`<${Button} icon="play" onClick=${playRecording}>Recording<//>`}
      <${ExportButton} event=${event} />
    </div>`;
}
