// What playing an event and playing a recording share. On a phone, the player covers the page.

import { hasServer, media, path } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { close, open } from "./route.js";
import { observable, useCamera, useKeys, useLatest, useLibrary, useWidth } from "./state.js";
import { isDated } from "./time.js";
import { Button, html } from "./ui.js";

const STILLS_EVERY = 2; // seconds

// The `camera`, `start` and `end` of what is open, and the `time` on screen.
export const playhead = observable(null);

export function usePlayhead(position) {
  useEffect(() => playhead.set(position), [JSON.stringify(position)]);
  useEffect(() => () => playhead.set(null), []);
}

export function Player({ camera, when, stepping, children }) {
  useKeys({ escape: close });
  const name = useCamera(camera)?.name ?? camera;
  return html`
    <aside id="player" class="panel" aria-label="Player">
      <header>
        <div class="spacer"><strong title=${name}>${name}</strong><small id="when">${when}</small></div>
        ${stepping && html`
          <span class="joined">
            <${Button} id="previous" icon="left" label="Previous" shortcut="K" disabled=${!stepping.previous} onClick=${stepping.previous} />
            <${Button} id="next" icon="right" label="Next" shortcut="J" disabled=${!stepping.next} onClick=${stepping.next} />
          </span>`}
        <${Button} icon="close" label="Close" shortcut="Esc" look="plain" onClick=${close} />
      </header>
      ${children}
    </aside>`;
}

// In place of a video: why there is none, over a picture if there is one.
export function Still({ picture, children }) {
  return html`<div class="screen">${picture && html`<img src=${picture} alt="" />`}<p class=${picture ? "caption" : ""} role="status">${children}</p></div>`;
}

// A video that starts once `onReady` has sought in it. `draw` gets a context on which the picture is
// the unit square, and the video.
export function Screen({ draw, onReady, ...rest }) {
  const [screen, video, canvas] = [useRef(), useRef(), useRef()];
  const [aspect, setAspect] = useState(null);
  useWidth(screen);
  const paint = useLatest(() => {
    if (!canvas.current) return;
    const [width, height] = [canvas.current.clientWidth, canvas.current.clientHeight].map((side) => side * devicePixelRatio);
    const context = Object.assign(canvas.current, { width, height }).getContext("2d");
    const { videoWidth, videoHeight } = video.current;
    if (!videoWidth) return;
    const scale = Math.min(width / videoWidth, height / videoHeight);
    context.setTransform(scale * videoWidth, 0, 0, scale * videoHeight, (width - scale * videoWidth) / 2, (height - scale * videoHeight) / 2);
    draw?.(context, video.current);
  });
  useLayoutEffect(() => paint.current());
  useEffect(() => {
    const element = video.current;
    element.requestVideoFrameCallback(function onFrame() {
      paint.current();
      element.requestVideoFrameCallback(onFrame);
    });
    screen.current.scrollIntoView({ block: "nearest" });
  }, []);
  function start({ target }) {
    setAspect(target.videoWidth / target.videoHeight);
    onReady(target);
    target.play().catch(() => {}); // it is refused if another clip has been chosen since, which is no fault
  }
  return html`
    <div class="screen" ref=${screen} style=${{ "--aspect": aspect }}>
      <video id="video" ref=${video} controls muted playsinline preload="auto" onLoadedMetadata=${start} onSeeked=${() => paint.current()} ...${rest} />
      <canvas ref=${canvas} />
    </div>`;
}

export function drawBoxes(context, boxes, colour) {
  context.beginPath();
  for (const box of boxes) context.rect(...box);
  context.resetTransform(); // so that the line is as thick one way as the other
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 * devicePixelRatio }).stroke();
}

// Stills that follow `time`. They load one at a time, to leave the server free for the clip.
export function OtherCameras({ camera, time }) {
  const others = useLibrary().cameras.filter(({ id }) => hasServer && isDated(time) && id !== camera);
  const [stills, setStills] = useState({});
  const change = (id, changes) => setStills((old) => ({ ...old, [id]: { ...old[id], ...changes } }));
  useEffect(() => {
    const lag = ({ id }) => Math.abs((stills[id]?.time ?? 0) - time);
    const [due] = others.filter((each) => lag(each) >= STILLS_EVERY).sort((a, b) => lag(b) - lag(a));
    if (due && !others.some(({ id }) => stills[id]?.isLoading)) change(due.id, { time, isLoading: true });
  });
  const isShown = ({ id }) => stills[id]?.isShown;
  const tile = ({ id, name }) => stills[id] && html`
    <button key=${id} hidden=${!stills[id].isShown} title="Play ${name} from here" onClick=${() => open({ on: id, at: time.toFixed(2) })}>
      <img alt="" src=${media(path`/api/cameras/${id}/frame.jpg?at=${stills[id].time}`)}
        onLoad=${() => change(id, { isLoading: false, isShown: true })} onError=${() => change(id, { isLoading: false, isShown: false })} />
      <span class="tag">${name}</span>
    </button>`;
  return html`<section id="others" hidden=${!others.some(isShown)}><h3>Other cameras then</h3><div>${others.map(tile)}</div></section>`;
}
