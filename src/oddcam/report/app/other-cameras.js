// What the other cameras saw at the time on screen.

import { hasServer, media, path } from "./api.js";
import { useEffect, useState } from "./preact-hooks.js";
import { open } from "./route.js";
import { useLibrary } from "./state.js";
import { isDated } from "./time.js";
import { html } from "./ui.js";

const EVERY = 2; // seconds

// Stills that follow `time`. They load one at a time, to leave the server free for the clip.
export function OtherCameras({ camera, time }) {
  const others = useLibrary().cameras.filter(({ id }) => hasServer && isDated(time) && id !== camera);
  const [stills, setStills] = useState({});
  const change = (id, changes) => setStills((old) => ({ ...old, [id]: { ...old[id], ...changes } }));
  useEffect(() => {
    if (others.some(({ id }) => stills[id]?.isLoading)) return;
    const lag = ({ id }) => Math.abs((stills[id]?.time ?? 0) - time);
    const [due] = others.filter((each) => lag(each) >= EVERY).sort((a, b) => lag(b) - lag(a));
    if (due) change(due.id, { time, isLoading: true });
  });
  const tile = ({ id, name }) => stills[id] && html`
    <button key=${id} hidden=${!stills[id].isShown} title="Play ${name} from here"
      onClick=${() => open({ on: id, at: time.toFixed(2) })}>
      <img alt="" src=${media(path`/api/cameras/${id}/frame.jpg?at=${stills[id].time}`)}
        onLoad=${() => change(id, { isLoading: false, isShown: true })}
        onError=${() => change(id, { isLoading: false, isShown: false })} />
      <span class="tag">${name}</span>
    </button>`;
  return html`
    <section id="others" hidden=${!others.some(({ id }) => stills[id]?.isShown)}>
      <h3>Other cameras then</h3>
      <div>${others.map(tile)}</div>
    </section>`;
}
