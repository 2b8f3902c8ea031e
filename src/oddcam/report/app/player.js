// What playing an event and playing a recording share. On a phone, the player covers the page.

import { useEffect, useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { close, CLOSED, go } from "./route.js";
import { observable, useCamera, useKeys, useLatest, useWidth } from "./state.js";
import { Button, html } from "./ui.js";

// The `camera`, `start` and `end` of what is open, and the `time` on screen.
export const playhead = observable(null);

export function usePlayhead(position) {
  useEffect(() => playhead.set(position), [JSON.stringify(position)]);
  useEffect(() => () => playhead.set(null), []);
}

export function Player({ camera, when, stepping, children }) {
  useKeys({ escape: close });
  const name = useCamera(camera)?.name ?? camera;
  const step = (id, icon, label, shortcut) => html`
    <${Button} id=${id} icon=${icon} label=${label} shortcut=${shortcut}
      disabled=${!stepping[id]} onClick=${stepping[id]} />`;
  return html`
    <aside id="player" class="panel" aria-label="Player">
      <header>
        <div class="spacer"><strong title=${name}>${name}</strong><small id="when">${when}</small></div>
        ${stepping && html`
          <span class="joined">
            ${step("previous", "left", "Previous", "K")}${step("next", "right", "Next", "J")}
          </span>`}
        <${Button} icon="close" label="Close" shortcut="Esc" look="plain" onClick=${close} />
      </header>
      ${children}
    </aside>`;
}

export const MoreLikeThis = ({ type, id }) => html`
  <${Button} icon="similar" onClick=${() => go({ ...CLOSED, view: "search", like: `${type}:${id}` })}>
    More like this
  <//>`;

// In place of a video: why there is none, over a picture if there is one.
export const Still = ({ picture, children }) => html`
  <div class="screen">
    ${picture && html`<img src=${picture} alt="" />`}
    <p class=${picture ? "caption" : ""} role="status">${children}</p>
  </div>`;

// A video that starts once `onReady` has sought in it. `draw` gets a context on which the picture is
// the unit square, and the video.
export function Screen({ draw, onReady, ...rest }) {
  const [screen, video, canvas] = [useRef(), useRef(), useRef()];
  const [aspect, setAspect] = useState(null);
  useWidth(screen); // so that it is painted again at a new size
  const paint = useLatest(() => {
    const context = canvas.current && clearedOver(canvas.current, video.current);
    if (context) draw?.(context, video.current);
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
    target.play().catch(() => {}); // refused if another clip has been chosen since, which is no fault
  }
  return html`
    <div class="screen" ref=${screen} style=${{ "--aspect": aspect }}>
      <video id="video" ref=${video} controls muted playsinline preload="auto"
        onLoadedMetadata=${start} onSeeked=${() => paint.current()} ...${rest} />
      <canvas ref=${canvas} />
    </div>`;
}

// The canvas's context, with the unit square on the video's picture. Null until it has one.
function clearedOver(canvas, { videoWidth, videoHeight }) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  if (!videoWidth) return null;
  const scale = Math.min(canvas.width / videoWidth, canvas.height / videoHeight);
  const [width, height] = [scale * videoWidth, scale * videoHeight];
  const context = canvas.getContext("2d");
  context.setTransform(width, 0, 0, height, (canvas.width - width) / 2, (canvas.height - height) / 2);
  return context;
}

export function drawBoxes(context, boxes, colour) {
  context.beginPath();
  for (const box of boxes) context.rect(...box);
  context.resetTransform(); // so that the line is as thick one way as the other
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 * devicePixelRatio }).stroke();
}
