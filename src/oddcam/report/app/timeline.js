// One wall-clock axis, with a lane for each camera. The stretch that it shows is the time filter.

import { get, hasServer } from "./api.js";
import { ANY_TIME, chosenTime, during } from "./filters.js";
import { describe, Lane, Legend, Patterns } from "./lane.js";
import { playhead } from "./player.js";
import { useEffect, useRef, useState } from "./preact-hooks.js";
import { CLOSED, filter, go, route } from "./route.js";
import { useKeys, useLatest, useLibrary, useLoaded, useWidth } from "./state.js";
import { DAY, isDated, MINUTE, moment, now, stretch, ticks, UNDATED_BEFORE, zoneAt } from "./time.js";
import { Button, Failure, html, Tabs } from "./ui.js";
import { stateOf } from "./words.js";

const [SHORTEST, LONGEST] = [5, 3650 * DAY]; // seconds across
const STEP_WIDTH = 3; // pixels
const TICK_WIDTH = 76;
const CLICK_REACH = 6;
const SETTLE_MS = 200; // after a wheel or a finger stops, before the address follows

// What is shown while no time is chosen.
function wholeSpan({ start, end, undated_start = 0, undated_end }, isLive, isUndated) {
  if (undated_end != null && (isUndated || (start === null && !isLive))) return [undated_start, undated_end];
  return isLive || start === null ? [Math.min(start ?? now(), now() - 10 * MINUTE), Math.max(end, now())] : [start, end];
}

// Kept to a length that can be drawn, and on its own side of the line between dated and undated.
function limited([start, end], hasDate) {
  const length = Math.min(LONGEST, Math.max(SHORTEST, end - start));
  const from = Math.max(hasDate ? UNDATED_BEFORE : 0, end - start > LONGEST ? end - length : (start + end - length) / 2);
  return [from, from + length];
}

const zoomed = ([start, end], factor, share = 0.5) => [start, end].map((edge) => edge + (factor - 1) * (edge - start - share * (end - start)));
const shifted = ([start, end], share) => [start, end].map((edge) => edge + share * (end - start));

// `query()` gives the event filters and `filters` their key. `onPick` gets a camera, a time, and how
// many seconds a click may be off.
export function Timeline({ filters, query, onPick }) {
  const { site, cameras, extent, revision } = useLibrary();
  const chosen = route.use();
  const plot = useRef();
  const width = useWidth(plot);
  const [moving, setMoving] = useState(null);
  const [pointed, setPointed] = useState(null);

  const [since, until] = chosenTime(chosen);
  const hasDate = isDated(until ?? wholeSpan(extent, site.live)[1]);
  const whole = wholeSpan(extent, site.live, !hasDate);
  const settled = limited([since ?? Math.min(whole[0], (until ?? Infinity) - SHORTEST), until ?? (chosen.last ? now() : Math.max(whole[1], since))], hasDate);
  const span = moving ?? settled;
  const [start, end] = span;
  const x = (time) => ((time - start) / (end - start)) * width;
  const timeAt = (share) => start + share * (end - start);

  const steps = Math.min(1000, Math.ceil(width / STEP_WIDTH));
  const load = async () => ({ since: settled[0], ...(await get("lanes", { ...query(), ...during(...settled), steps })) });
  const { value, stale, error } = useLoaded(steps ? [filters, steps] : null, load, revision);
  const data = value ?? stale;
  const laneOf = (camera) => data?.lanes.find((lane) => lane.camera === camera.id);
  const isOnAxis = (camera) => (camera.dated || camera.live) === hasDate || laneOf(camera)?.spans.length > 0;
  const shown = cameras.filter((camera) => (chosen.camera ? camera.id === chosen.camera : isOnAxis(camera)));
  const height = Math.max(20, Math.min(64, Math.round(60 / Math.sqrt(shown.length))));

  function show(wanted, options) {
    const [from, to] = limited(wanted, hasDate);
    const playing = playhead.get();
    const isOutside = playing && (playing.end < from || playing.start > to);
    go({ ...during(from, to), ...(isOutside && CLOSED) }, options);
    setMoving(null);
  }
  const latestShow = useLatest(show);
  useEffect(() => {
    const timer = moving && setTimeout(() => latestShow.current(moving, { replace: since !== null && until !== null }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moving]);

  const cameraAt = (top) => shown[Math.floor(top / height)];
  const { selection, handlers } = useGestures({
    move: (change) => setMoving((old) => limited(change(old ?? settled), hasDate)),
    select: (shares) => show(shares.map(timeAt)),
    point: setPointed,
    click: ({ share, top }) => cameraAt(top) && onPick(cameraAt(top), timeAt(share), (CLICK_REACH / width) * (end - start)),
  });

  function zoom(factor) {
    const share = x(playhead.get()?.time) / width;
    show(zoomed(span, factor, share >= 0 && share <= 1 ? share : 0.5));
  }
  useKeys({ "+": () => zoom(1 / 3), "=": () => zoom(1 / 3), "-": () => zoom(3) });

  const marks = width ? ticks(start, end, width / TICK_WIDTH).filter(({ time }) => x(time) >= 0 && x(time) < width - 44) : [];
  const pointedCamera = pointed && cameraAt(pointed.top);
  const hasBothAxes = extent.undated_end != null && (extent.start !== null || site.live);
  const chooseAxis = (axis) => filter(axis ? during(...wholeSpan(extent, site.live, true)) : ANY_TIME);
  return html`
    <section class="panel timeline" aria-label="Timeline" style=${{ "--lane": `${height}px` }}>
      <header>
        <strong id="stretch">${stretch(start, end)}</strong>
        <small id="zone" class="spacer">${hasDate ? zoneAt(end) : "Undated recordings, end to end"}</small>
        ${hasBothAxes && html`<${Tabs} label="Recordings" value=${hasDate ? "" : "undated"} options=${[["", "Dated"], ["undated", "Undated"]]} onChange=${chooseAxis} />`}
        <span class="joined">
          <${Button} icon="left" label="Earlier" onClick=${() => show(shifted(span, -0.5))} />
          <${Button} icon="less" label="Zoom out" shortcut="-" onClick=${() => zoom(3)} />
          <${Button} icon="add" label="Zoom in" shortcut="+" onClick=${() => zoom(1 / 3)} />
          <${Button} icon="right" label="Later" onClick=${() => show(shifted(span, 0.5))} />
        </span>
      </header>
      <${Failure} error=${error?.status && error} />
      <div class="lanes">
        <ul>${shown.map((camera) => html`<${LaneName} key=${camera.id} camera=${camera} />`)}</ul>
        <div id="plot" ref=${plot} aria-busy=${!value} ...${handlers}>
          <svg width=${width} height=${height * shown.length} aria-hidden="true">
            <${Patterns} />
            ${shown.map((camera, row) => html`
              <g key=${camera.id} data-camera=${camera.id} transform="translate(0 ${row * height})">
                <${Lane} lane=${laneOf(camera)} data=${data} x=${x} width=${width} height=${height} />
              </g>`)}
            <path class="grid" d=${marks.map(({ time }) => `M${Math.round(x(time)) + 0.5} 0v${height * shown.length}`).join("")} />
            <${Playhead} x=${x} cameras=${shown} height=${height} />
            ${selection && html`<rect class="selection" x=${selection[0] * width} width=${(selection[1] - selection[0]) * width} height="100%" />`}
          </svg>
          <div class="axis">${marks.map(({ time, text, isDay }) => html`<span class=${isDay ? "day" : ""} style=${{ left: `${Math.round(x(time))}px` }}>${text}</span>`)}</div>
          ${pointedCamera && html`
            <div id="pointed" style=${{ "--share": pointed.share, top: `${(shown.indexOf(pointedCamera) + 1) * height}px` }}>
              <strong>${moment(timeAt(pointed.share))}</strong> ${describe(laneOf(pointedCamera), data, timeAt(pointed.share))}
            </div>`}
        </div>
      </div>
      <footer>
        <${Legend} lanes=${shown.map(laneOf)} />
        <small class="for-mouse">Click to play${hasServer ? "" : " an event"}. Drag, or Ctrl and scroll, to zoom.</small>
      </footer>
    </section>`;
}

function LaneName({ camera }) {
  const [state, tone] = stateOf(camera);
  return html`<li title="${camera.name}: ${state}">${camera.live && html`<i class="dot ${tone}" />`}<span>${camera.name}</span></li>`;
}

// Apart from the lanes, which need not be drawn again as it moves.
function Playhead({ x, cameras, height }) {
  const { camera, start, end, time } = playhead.use() ?? {};
  const row = cameras.findIndex(({ id }) => id === camera);
  return row >= 0 && html`
    <rect class="playing" x=${x(start) - 2} y=${row * height + 1} width=${x(end) - x(start) + 5} height=${height - 2} rx="3" />
    <rect class="playhead" x=${x(time) - 1} width="2" height="100%" />`;
}

// A mouse selects a stretch, and its wheel zooms with Ctrl. Fingers pan and pinch. `move` is given a
// function from the old span to the new.
function useGestures({ move, select, point, click }) {
  const { current: pointers } = useRef(new Map());
  const [selection, setSelection] = useState(null);
  function locate({ clientX, clientY, currentTarget }) {
    const { left, top, width } = currentTarget.getBoundingClientRect();
    return { share: Math.min(1, Math.max(0, (clientX - left) / width)), top: clientY - top, width };
  }
  const between = (a, b) => [Math.min(a, b), Math.max(a, b)];
  function onPointerDown(event) {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const { share } = locate(event);
    pointers.set(event.pointerId, { first: share, share });
  }
  function onPointerMove(event) {
    const [here, pointer] = [locate(event), pointers.get(event.pointerId)];
    const isMouse = event.pointerType === "mouse";
    if (isMouse) point(here);
    if (!pointer) return;
    const other = [...pointers.values()].find((each) => each !== pointer);
    pointer.isDrag ||= Boolean(other) || Math.abs(here.share - pointer.first) * here.width > CLICK_REACH;
    if (!pointer.isDrag) return;
    const [before, after] = [pointer.share, here.share];
    pointer.share = after;
    if (isMouse) return setSelection(between(pointer.first, after));
    if (!other) return move((span) => shifted(span, before - after));
    other.isDrag = true;
    const apart = (share) => Math.max(0.05, Math.abs(share - other.share));
    move((span) => zoomed(span, apart(before) / apart(after), other.share));
  }
  function onPointerCancel(event) {
    pointers.delete(event.pointerId);
    setSelection(null);
  }
  function onPointerUp(event) {
    const pointer = pointers.get(event.pointerId);
    if (pointer && !pointer.isDrag) click(locate(event));
    else if (pointer && event.pointerType === "mouse") select(between(pointer.first, pointer.share));
    onPointerCancel(event);
  }
  function onWheel(event) {
    const { share, width } = locate(event);
    const { deltaX, deltaY } = event;
    if (event.ctrlKey || event.metaKey) move((span) => zoomed(span, Math.exp(Math.max(-50, Math.min(50, deltaY)) / 100), share));
    else if (Math.abs(deltaX) > Math.abs(deltaY)) move((span) => shifted(span, deltaX / width));
    else return;
    event.preventDefault();
  }
  return { selection, handlers: { onPointerDown, onPointerMove, onPointerUp, onPointerCancel, onWheel, onPointerLeave: () => point(null) } };
}
