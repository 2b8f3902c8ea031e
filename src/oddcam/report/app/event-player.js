// An event's clip with its boxes and heat map, its reasons, and what can be done with it.

import { hasServer, media, path, send, useGet } from "./api.js";
import { ExportButton } from "./export.js";
import { drawBoxes, OtherCameras, Player, Screen, Still, usePlayhead } from "./player.js";
import { useEffect, useRef, useState } from "./preact-hooks.js";
import { CLOSED, go, open } from "./route.js";
import { useKeys } from "./state.js";
import { duration, elapsed, isDated, now } from "./time.js";
import { attempt, Button, html, Switch } from "./ui.js";
import { began, capital, fileName, scoreText, sentence } from "./words.js";

const SETTLING = 6; // seconds after an event's end by which its clip is whole
const GROWTH_MS = 1000; // between looks at a clip that is still being written

export function EventPlayer({ id, at, stepping }) {
  const { value, error } = useGet(path`events/${id}`);
  const isGone = error?.status === 404;
  const event = isGone ? null : value;
  const layers = useState({ boxes: true, heat: true });
  const problem = isGone ? "This event is not in the library. It may have been removed for its age." : error && sentence(error.message);
  return html`
    <${Player} camera=${event?.camera} when=${event && began(event)} stepping=${stepping}>
      ${event ? html`<${OpenEvent} key=${id} event=${event} at=${at ? Number(at) : null} layers=${layers} />` : html`<${Still}>${problem}<//>`}
    <//>`;
}

function OpenEvent({ event, at, layers: [layers, setLayers] }) {
  const [time, setTime] = useState(at ?? event.start);
  usePlayhead({ camera: event.camera, start: event.start, end: event.end, time });
  const details = [
    event.near_miss ? "Near miss, not an event" : event.ongoing ? "Going on" : duration(event.end - event.start),
    `score ${scoreText(event.score)}`,
    event.provisional && "provisional",
    event.source && isDated(event.start) && `${elapsed(event.offset)} in ${fileName(event.source)}`,
    ...event.reasons.slice(1).map((reason) => `also ${reason}`),
  ];
  const layer = (name, text) => html`<${Switch} checked=${layers[name]} onChange=${(isOn) => setLayers({ ...layers, [name]: isOn })}>${text}<//>`;
  return html`
    <${Clip} key=${at} event=${event} at=${at} layers=${layers} onTime=${setTime} />
    <div class="about">
      <h2 id="reason">${event.reason}</h2>
      <p id="details" title=${event.source}>${capital(details.filter(Boolean).join(" · "))}</p>
      ${hasServer && html`<${Actions} event=${event} time=${time} />`}
      ${event.clip && html`<div class="row">${layer("boxes", "Boxes")}${layer("heat", "Heat map")}</div>`}
      <${OtherCameras} camera=${event.camera} time=${time} />
    </div>`;
}

function Actions({ event, time }) {
  const mark = (marks) => attempt(() => send("PATCH", path`events/${event.id}`, marks));
  const toggle = (name) => () => mark({ [name]: !event[name] });
  const canBeNormal = !event.near_miss && !["view-changed", "rule"].includes(event.kind);
  useKeys({ s: toggle("starred"), r: toggle("reviewed"), n: canBeNormal && toggle("normal") });
  useEffect(() => void (event.reviewed || mark({ reviewed: true })), []);
  const button = (name, icon, shortcut, text) => html`
    <${Button} id=${name} icon=${icon} shortcut=${shortcut} aria-pressed=${event[name]} onClick=${toggle(name)}>${text}<//>`;
  return html`
    <div class="actions">
      ${button("starred", "star", "S", event.starred ? "Starred" : "Star")}
      ${button("reviewed", "check", "R", event.reviewed ? "Reviewed" : "Unreviewed")}
      ${canBeNormal && button("normal", "normal", "N", event.normal ? "Marked normal" : "This is normal")}
      <${Button} icon="similar" onClick=${() => go({ ...CLOSED, view: "search", like: `event:${event.id}` })}>More like this<//>
      ${event.source && html`<${Button} icon="play" onClick=${() => open({ on: event.camera, at: time.toFixed(2) })}>Recording<//>`}
      <${ExportButton} event=${event} />
    </div>`;
}

// The clip's own clock starts at 0, and stills play faster than they were taken.
function clipClock({ start, end, overlay }) {
  const speed = overlay.end > overlay.start && end > start ? (end - start) / (overlay.end - overlay.start) : 1;
  const lead = overlay.start - overlay.clipStart;
  return { toClip: (time) => lead + (time - start) / speed, fromClip: (seconds) => start + (seconds - lead) * speed };
}

function Clip({ event, at, layers, onTime }) {
  const isWhole = () => !event.ongoing && Boolean(event.source || Math.abs(now() - event.end) > SETTLING);
  // A clip that is still being written is loaded again when it runs out, and goes on from there.
  const [load, setLoad] = useState({ count: 0, isWhole: isWhole(), from: null });
  const [problem, setProblem] = useState(null);
  const [heat, setHeat] = useState(null);
  const timer = useRef();
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (!event.clip) return;
    const { overlay } = event;
    const sheet = Object.assign(new Image(), { src: media(event.heat, event.end), onload: () => setHeat({ sheet, overlay }) });
  }, [event.end, event.clip]);

  const picture = media(event.thumbnail, event.end);
  if (!event.clip) return html`<${Still} picture=${picture}>No clip was kept of this.<//>`;
  if (problem) return html`<${Still} picture=${picture}>${problem}<//>`;

  const { toClip, fromClip } = clipClock(event);
  function seek(video) {
    // Whoever left or took a thing was there well before it became an event.
    const lead = ["left-object", "removed-object"].includes(event.kind) ? 10 : 1;
    const wanted = load.from ?? (at === null ? toClip(event.start) - lead : toClip(at));
    if (at === null || !load.isWhole || load.count || wanted <= video.duration) video.currentTime = Math.max(0, wanted) || 0;
    else if (hasServer && event.source) open({ on: event.camera, at });
    else setProblem(html`The clip holds only the first ${duration(video.duration)} of this event. <a href="#${event.id}" onClick=${replay}>Play it</a>`);
  }
  function replay(click) {
    click.preventDefault();
    open({ event: event.id });
  }
  function loadMore(from) {
    timer.current = setTimeout(() => setLoad({ count: load.count + 1, isWhole: isWhole(), from }), GROWTH_MS);
  }
  const fail = () => (load.isWhole ? setProblem("The clip is missing, or this browser cannot play it.") : loadMore(load.from));
  function draw(context, { currentTime: seconds }) {
    const index = trackIndex(event, seconds);
    if (index < 0) return;
    if (layers.heat && heat) drawHeat(context, heat, trackIndex({ ...event, overlay: heat.overlay }, seconds));
    if (layers.boxes) drawBoxes(context, event.overlay.track[index][1], "#ff4030");
  }
  return html`
    <${Screen} src=${media(event.clip, load.count)} loop=${load.isWhole} draw=${draw} onReady=${seek} onError=${fail}
      onEnded=${({ target }) => loadMore(target.currentTime)} onTimeUpdate=${({ target }) => target.readyState && onTime(fromClip(target.currentTime))} />`;
}

// Which entry of the track is on screen, or -1 between and around the alarms.
function trackIndex({ overlay: { track, start, end, clipStart }, near_miss }, seconds) {
  const time = clipStart + seconds + 0.002;
  const index = track.findLastIndex(([each]) => each <= time);
  const usualGap = (end - start) / Math.max(1, track.length - 1);
  const shownFor = near_miss ? 0.6 : Math.max(0.25, 1.5 * usualGap);
  return index >= 0 && time - track[index][0] <= shownFor ? index : -1;
}

// The sheet has a map for each entry of the track, row by row.
function drawHeat(context, { sheet, overlay: { track, heatColumns, crop } }, index) {
  if (index < 0) return;
  const [width, height] = [sheet.naturalWidth / heatColumns, sheet.naturalHeight / Math.ceil(track.length / heatColumns)];
  const [left, top] = [(index % heatColumns) * width, Math.floor(index / heatColumns) * height];
  context.drawImage(sheet, left, top, width, height, crop[0], crop[1], crop[2] - crop[0], crop[3] - crop[1]);
}
