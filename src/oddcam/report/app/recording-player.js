// Any moment of a camera's recordings, played as one short clip after another. A track is such a moment.

import { get, hasServer, media, path } from "./api.js";
import { ExportButton } from "./export.js";
import { OtherCameras } from "./other-cameras.js";
import { drawBoxes, MoreLikeThis, Player, Screen, Still, usePlayhead } from "./player.js";
import { useState } from "./preact-hooks.js";
import { CLOSED, go, open } from "./route.js";
import { useLoaded } from "./state.js";
import { duration, moment } from "./time.js";
import { Button, html } from "./ui.js";
import { began, capital, sentence } from "./words.js";

const SKIP = 10; // seconds
const EXPORTED = 30; // seconds offered, either side of a moment
const TRACK_MARGIN = 3; // and of a track
const BOX_COLOUR = "#38bdf8";

export function RecordingPlayer({ camera, at }) {
  const { time, when, screen } = useRecording(camera, at);
  const skip = (by) => () => open({ on: camera, at: Math.max(0, time + by).toFixed(2) });
  return html`
    <${Player} camera=${camera} when=${when}>
      ${screen}
      ${hasServer && html`
        <div class="about">
          <div class="actions">
            <${Button} icon="left" onClick=${skip(-SKIP)}>Back ${SKIP} s<//>
            <${Button} icon="right" onClick=${skip(SKIP)}>Forward ${SKIP} s<//>
            <${ExportButton} camera=${camera} span=${widened(time, time, EXPORTED)} />
          </div>
          <${OtherCameras} key="${camera} ${at}" camera=${camera} time=${time} />
        </div>`}
    <//>`;
}

export function TrackPlayer({ id, stepping }) {
  const { value: track, error } = useLoaded(id, () => get(path`tracks/${id}`));
  const draw = (context, time) => drawBoxes(context, boxesAt(track.path, time), BOX_COLOUR);
  const picture = media(track?.thumbnail);
  const { time, when, screen } = useRecording(track?.camera, track?.start, { picture, draw });
  return html`
    <${Player} camera=${track?.camera} when=${when} stepping=${stepping}>
      ${error ? html`<${Still}>${sentence(error.message)}<//>` : screen}
      ${track && html`<${AboutTrack} key=${id} track=${track} time=${time} />`}
    <//>`;
}

function AboutTrack({ track: { id, camera, label, start, end, event }, time }) {
  const openEvent = () => go({ ...CLOSED, view: null, like: null, event });
  return html`
    <div class="about">
      <h2 id="reason">${capital(label ?? "something that moved")}, for ${duration(end - start)}</h2>
      <div class="actions">
        <${MoreLikeThis} type="track" id=${id} />
        ${event && html`<${Button} icon="review" onClick=${openEvent}>Its event<//>`}
        <${ExportButton} camera=${camera} span=${widened(start, end, TRACK_MARGIN)} />
      </div>
      <${OtherCameras} camera=${camera} time=${time} />
    </div>`;
}

const widened = (start, end, margin) => [Math.max(0, start - margin), end + margin];

// Plays on from `at`. Gives the screen, and the time on it as a number and in words.
function useRecording(camera, at, { picture, draw } = {}) {
  const key = `${camera} ${at}`;
  const [state, setState] = useState({});
  const { from = at, time = at, hasFailed } = state.key === key ? state : {};
  const change = (changes) => setState({ key, from, time, ...changes });
  const load = async () => ({ ...(await get(path`cameras/${camera}/moment`, { at: from })), key, from });
  const { value, stale, error } = useLoaded(hasServer && camera ? [key, from] : null, load);
  const part = value ?? (stale?.key === key ? stale : null); // its last frame stays while the next loads
  usePlayhead(camera && { camera, start: time, end: time, time });
  const inPart = part && { source: part.source, start: time, offset: part.offset + time - part.start };
  const when = part ? began(inPart) : camera && moment(time);

  const still = (text) => ({ time, when, screen: html`<${Still} picture=${picture}>${text}<//>` });
  if (!hasServer) return still(html`There is no event here. <code>oddcam review</code> plays any moment.`);
  if (error) return still(sentence(error.message));
  if (hasFailed) return still("This browser cannot play the recording.");
  if (!part) return still("Loading…");

  const speed = (video) => (part.end - part.start) / video.duration;
  const timeIn = (video) => part.start + video.currentTime * speed(video);
  const screen = html`
    <${Screen} key=${key} src=${media(part.clip)} draw=${(context, video) => draw?.(context, timeIn(video))}
      onReady=${(video) => (video.currentTime = Math.max(0, part.from - part.start) / speed(video))}
      onTimeUpdate=${({ target }) => target.readyState && value && change({ time: timeIn(target) })}
      onEnded=${() => change({ from: part.end, time: part.end })}
      onError=${() => change({ hasFailed: true })} />`;
  return { time, when, screen };
}

// A path is thinned, so its box is interpolated. There is none before or after it.
function boxesAt(points, time) {
  const index = points.findLastIndex(([each]) => each <= time);
  if (index < 0 || index === points.length - 1) return [];
  const [[start, from], [end, to]] = points.slice(index, index + 2);
  return [from.map((value, n) => value + ((to[n] - value) * (time - start)) / (end - start))];
}
