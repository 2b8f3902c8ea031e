// Any moment of a camera's recordings, played as one short clip after another. A track is such a moment.

import { get, hasServer, media, path } from "./api.js";
import { ExportButton } from "./export.js";
import { drawBoxes, OtherCameras, Player, Screen, Still, usePlayhead } from "./player.js";
import { useState } from "./preact-hooks.js";
import { CLOSED, go, open } from "./route.js";
import { useLoaded } from "./state.js";
import { duration, moment } from "./time.js";
import { Button, html } from "./ui.js";
import { began, capital, sentence } from "./words.js";

const SKIP = 10; // seconds
const EXPORTED = 30; // seconds offered, either side of the moment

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
  const when = part ? began({ ...part, start: time, offset: part.offset + time - part.start }) : camera && moment(time);

  const problem = !hasServer ? html`There is no event here. <code>oddcam review</code> plays any moment.`
    : error ? sentence(error.message) : hasFailed && "This browser cannot play the recording.";
  if (problem || !part) return { time, when, screen: html`<${Still} picture=${picture}>${problem || "Loading…"}<//>` };

  const speed = (video) => (part.end - part.start) / video.duration;
  const timeIn = (video) => part.start + video.currentTime * speed(video);
  const screen = html`
    <${Screen} key=${key} src=${media(part.clip)} draw=${draw && ((context, video) => draw(context, timeIn(video)))}
      onReady=${(video) => (video.currentTime = Math.max(0, part.from - part.start) / speed(video))}
      onTimeUpdate=${({ target }) => target.readyState && value && change({ time: timeIn(target) })}
      onEnded=${() => change({ from: part.end, time: part.end })} onError=${() => change({ hasFailed: true })} />`;
  return { time, when, screen };
}

export function RecordingPlayer({ camera, at }) {
  const { time, when, screen } = useRecording(camera, at);
  const skip = (by) => () => open({ on: camera, at: Math.max(0, time + by).toFixed(2) });
  return html`
    <${Player} camera=${camera} when=${when}>
      ${screen}
      ${hasServer && html`
        <div class="about">
          <div class="actions">
            <${Button} icon="left" onClick=${skip(-SKIP)}>Back ${SKIP} s<//><${Button} icon="right" onClick=${skip(SKIP)}>Forward ${SKIP} s<//>
            <${ExportButton} camera=${camera} span=${[Math.max(0, time - EXPORTED), time + EXPORTED]} />
          </div>
          <${OtherCameras} key="${camera} ${at}" camera=${camera} time=${time} />
        </div>`}
    <//>`;
}

export function TrackPlayer({ id, stepping }) {
  const { value: track, error } = useLoaded(id, () => get(path`tracks/${id}`));
  const draw = (context, time) => drawBoxes(context, boxesAt(track.path, time), "#38bdf8");
  const { time, when, screen } = useRecording(track?.camera, track?.start, { picture: media(track?.thumbnail), draw });
  return html`
    <${Player} camera=${track?.camera} when=${when} stepping=${stepping}>
      ${error ? html`<${Still}>${sentence(error.message)}<//>` : screen}
      ${track && html`
        <div class="about">
          <h2 id="reason">${capital(track.label ?? "something that moved")}, for ${duration(track.duration)}</h2>
          <div class="actions">
            <${Button} icon="similar" onClick=${() => go({ ...CLOSED, like: `track:${id}` })}>More like this<//>
            ${track.event && html`<${Button} icon="review" onClick=${() => go({ ...CLOSED, view: null, like: null, event: track.event })}>Its event<//>`}
            <${ExportButton} camera=${track.camera} span=${[Math.max(0, track.start - 2), track.end + 3]} />
          </div>
          <${OtherCameras} key=${id} camera=${track.camera} time=${time} />
        </div>`}
    <//>`;
}

// A path is thinned, so its box is interpolated. There is none before or after it.
function boxesAt(points, time) {
  const index = points.findLastIndex(([each]) => each <= time);
  if (index < 0 || index === points.length - 1) return [];
  const [[start, from], [end, to]] = points.slice(index, index + 2);
  return [from.map((value, n) => value + ((to[n] - value) * (time - start)) / (end - start))];
}
