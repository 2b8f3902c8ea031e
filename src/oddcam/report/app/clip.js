// An event's clip, with its boxes and heat maps drawn over it.

import { hasServer, media } from "./api.js";
import { drawBoxes, Screen, Still } from "./player.js";
import { useEffect, useRef, useState } from "./preact-hooks.js";
import { open } from "./route.js";
import { duration, now } from "./time.js";
import { html } from "./ui.js";

const SETTLING = 6; // seconds after a live event's end by which its clip is whole
const GROWTH_MS = 1000; // between looks at a clip that is still being written
// Seconds played before an event. Whoever left or took a thing was there well before it became one.
const [LEAD, LEADS] = [1, { "left-object": 10, "removed-object": 10 }];
const BOX_COLOUR = "#ff4030";

// It plays from the time `at`, or if that is null from just before the event.
export function Clip({ event, at, layers, onTime }) {
  const [load, loadAgain] = useGrowingClip(event);
  const heat = useHeat(event);
  const [problem, setProblem] = useState(null);
  const picture = media(event.thumbnail, event.end);
  if (!event.clip) return html`<${Still} picture=${picture}>No clip was kept of this.<//>`;
  if (problem) return html`<${Still} picture=${picture}>${problem}<//>`;

  const { toClip, fromClip } = clipClock(event);
  function seek(video) {
    const first = at === null ? toClip(event.start) - (LEADS[event.kind] ?? LEAD) : toClip(at);
    const isBeyond = at !== null && load.isWhole && !load.count && first > video.duration;
    if (!isBeyond) video.currentTime = Math.max(0, load.from ?? first) || 0;
    else if (hasServer && event.source) open({ on: event.camera, at });
    else setProblem(html`<${ClipEnds} event=${event} after=${video.duration} />`);
  }
  function fail() {
    if (load.isWhole) setProblem("The clip is missing, or this browser cannot play it.");
    else loadAgain(load.from);
  }
  function draw(context, { currentTime }) {
    const index = trackIndex(event.overlay, currentTime, event.near_miss);
    if (index < 0) return;
    if (layers.heat && heat) drawHeat(context, heat, trackIndex(heat.overlay, currentTime, event.near_miss));
    if (layers.boxes) drawBoxes(context, event.overlay.track[index][1], BOX_COLOUR);
  }
  return html`
    <${Screen} src=${media(event.clip, load.count)} loop=${load.isWhole} draw=${draw}
      onReady=${seek} onError=${fail} onEnded=${({ target }) => loadAgain(target.currentTime)}
      onTimeUpdate=${({ target }) => target.readyState && onTime(fromClip(target.currentTime))} />`;
}

const ClipEnds = ({ event, after }) => html`
  The clip holds only the first ${duration(after)} of this event.${" "}
  <button class="link" onClick=${() => open({ event: event.id })}>Play it</button>`;

// A clip that is still being written is loaded again when it runs out, and goes on `from` there.
function useGrowingClip(event) {
  const isWhole = () => !event.ongoing && Boolean(event.source || Math.abs(now() - event.end) > SETTLING);
  const [load, setLoad] = useState({ count: 0, isWhole: isWhole(), from: null });
  const timer = useRef();
  useEffect(() => () => clearTimeout(timer.current), []);
  function loadAgain(from) {
    const next = { count: load.count + 1, isWhole: isWhole(), from };
    timer.current = setTimeout(() => setLoad(next), GROWTH_MS);
  }
  return [load, loadAgain];
}

// A sheet of heat maps, and the overlay that it belongs to, since both grow with the event.
function useHeat({ clip, heat, end, overlay }) {
  const [loaded, setLoaded] = useState(null);
  useEffect(() => {
    if (!clip) return;
    const sheet = new Image();
    sheet.onload = () => setLoaded({ sheet, overlay });
    sheet.src = media(heat, end);
  }, [end, clip]);
  return loaded;
}

// The clip's own clock starts at 0, and stills play faster than they were taken.
function clipClock({ start, end, overlay }) {
  const played = overlay.end - overlay.start;
  const speed = played > 0 && end > start ? (end - start) / played : 1;
  const lead = overlay.start - overlay.clipStart;
  return {
    toClip: (time) => lead + (time - start) / speed,
    fromClip: (seconds) => start + (seconds - lead) * speed,
  };
}

// Which entry of the track is on screen, or -1 between and around the alarms.
function trackIndex({ track, start, end, clipStart }, seconds, isNearMiss) {
  const time = clipStart + seconds + 0.002; // the track's times are rounded
  const index = track.findLastIndex(([each]) => each <= time);
  const usualGap = (end - start) / Math.max(1, track.length - 1);
  const shownFor = isNearMiss ? 0.6 : Math.max(0.25, 1.5 * usualGap);
  return index >= 0 && time - track[index][0] <= shownFor ? index : -1;
}

// The sheet has a map for each entry of the track, row by row.
function drawHeat(context, { sheet, overlay: { track, heatColumns, crop } }, index) {
  if (index < 0) return;
  const width = sheet.naturalWidth / heatColumns;
  const height = sheet.naturalHeight / Math.ceil(track.length / heatColumns);
  const corner = [(index % heatColumns) * width, Math.floor(index / heatColumns) * height];
  const [left, top, right, bottom] = crop;
  context.drawImage(sheet, ...corner, width, height, left, top, right - left, bottom - top);
}
