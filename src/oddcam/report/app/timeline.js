// One wall-clock axis, with a lane for each camera.

import { get, hasServer } from "./api.js";
import { CLICK_REACH, useGestures } from "./gestures.js";
import { describe, Lane, Legend, Patterns } from "./lane.js";
import { Failure } from "./notices.js";
import { playhead } from "./player.js";
import { useRef } from "./preact-hooks.js";
import { ANY_TIME, during } from "./query.js";
import { filter, route } from "./route.js";
import { shifted, undatedSpan, useSpan, zoomed } from "./span.js";
import { useKeys, useLibrary, useLoaded, useWidth } from "./state.js";
import { moment, stretch, ticks, zoneAt } from "./time.js";
import { Button, html, Tabs } from "./ui.js";
import { stateOf } from "./words.js";

const [STEP_WIDTH, TICK_WIDTH, LABEL_WIDTH] = [3, 76, 52]; // pixels
const MOST_STEPS = 1000;
const ZOOM = 3;
const AXES = [
  ["", "Dated"],
  ["undated", "Undated"],
];

// `query()` gives the event filters and `filters` their key. `onPick` gets a camera, a time, and how
// many seconds a click may be off.
export function Timeline({ filters, query, onPick }) {
  const { cameras, revision } = useLibrary();
  const chosen = route.use().camera;
  const view = useSpan();
  const area = useRef();
  const width = useWidth(area);

  const steps = Math.min(MOST_STEPS, Math.ceil(width / STEP_WIDTH));
  async function load() {
    const answer = await get("lanes", { ...query(), ...during(...view.settled), steps });
    const lanes = answer.lanes.map((lane) => ({ ...lane, since: view.settled[0], step: answer.step }));
    return new Map(lanes.map((lane) => [lane.camera, lane]));
  }
  const { value, stale, error } = useLoaded(steps ? [filters, steps] : null, load, revision);
  const lanes = value ?? stale ?? new Map();
  const isOnAxis = ({ id, dated, live }) =>
    Boolean(dated || live) === view.hasDate || lanes.get(id)?.spans.length > 0;
  const rows = cameras
    .filter((camera) => (chosen ? camera.id === chosen : isOnAxis(camera)))
    .map((camera) => ({ camera, lane: lanes.get(camera.id) }));
  const height = Math.max(20, Math.min(56, Math.round(56 / Math.sqrt(rows.length))));
  return html`
    <section class="panel timeline" aria-label="Timeline" style=${{ "--lane": `${height}px` }}>
      <${Controls} ...${view} />
      <${Failure} error=${error?.status && error} />
      <div class="lanes">
        <ul>${rows.map(({ camera }) => html`<${LaneName} key=${camera.id} camera=${camera} />`)}</ul>
        <div ref=${area} class="spacer" aria-busy=${!value}>
          <${Plot} view=${view} rows=${rows} width=${width} height=${height} onPick=${onPick} />
        </div>
      </div>
      <footer>
        <${Legend} lanes=${rows.map(({ lane }) => lane)} />
        <small class="for-mouse">
          Click to play${hasServer ? "" : " an event"}. Drag, or Ctrl and scroll, to zoom.
        </small>
      </footer>
    </section>`;
}

function Controls({ span, hasDate, show }) {
  const { extent } = useLibrary();
  function zoom(factor) {
    const share = (playhead.get()?.time - span[0]) / (span[1] - span[0]);
    show(zoomed(span, factor, share >= 0 && share <= 1 ? share : 0.5));
  }
  const [zoomIn, zoomOut] = [() => zoom(1 / ZOOM), () => zoom(ZOOM)];
  useKeys({ "+": zoomIn, "=": zoomIn, "-": zoomOut });
  const chooseAxis = (axis) => filter(axis ? during(...undatedSpan(extent)) : ANY_TIME);
  return html`
    <header>
      <div class="spacer">
        <strong id="stretch">${stretch(...span)}</strong>
        <small id="zone">${hasDate ? zoneAt(span[1]) : "Undated recordings, end to end"}</small>
      </div>
      ${extent.undated_end !== null && extent.start !== null && html`
        <${Tabs} label="Recordings" value=${hasDate ? "" : "undated"} options=${AXES}
          onChange=${chooseAxis} />`}
      <span class="joined">
        <${Button} icon="left" label="Earlier" onClick=${() => show(shifted(span, -0.5))} />
        <${Button} icon="less" label="Zoom out" shortcut="-" onClick=${zoomOut} />
        <${Button} icon="add" label="Zoom in" shortcut="+" onClick=${zoomIn} />
        <${Button} icon="right" label="Later" onClick=${() => show(shifted(span, 0.5))} />
      </span>
    </header>`;
}

function LaneName({ camera }) {
  const [state, tone] = stateOf(camera);
  return html`
    <li title="${camera.name}: ${state}">
      ${camera.live && html`<i class="dot ${tone}" />`}<span>${camera.name}</span>
    </li>`;
}

// `height` is that of one of the `rows`.
function Plot({ view: { span, show, move }, rows, width, height, onPick }) {
  const [start, end] = span;
  const x = (time) => ((time - start) / (end - start)) * width;
  const timeAt = (share) => start + share * (end - start);
  const rowAt = (top) => rows[Math.floor(top / height)];
  function click({ share, top }) {
    if (rowAt(top)) onPick(rowAt(top).camera, timeAt(share), (CLICK_REACH / width) * (end - start));
  }
  const select = (shares) => show(shares.map(timeAt));
  const { selection, pointed, handlers } = useGestures({ move, select, click });

  const marks = (width ? ticks(start, end, width / TICK_WIDTH) : [])
    .map((tick) => ({ ...tick, left: Math.round(x(tick.time)) }))
    .filter(({ left }) => left >= 0 && left < width - LABEL_WIDTH);
  const label = ({ left, text, isDay }) => html`
    <span class=${isDay ? "day" : ""} style=${{ left: `${left}px` }}>${text}</span>`;
  const drawn = ({ camera, lane }, n) => html`
    <g key=${camera.id} data-camera=${camera.id} transform="translate(0 ${n * height})">
      ${lane && html`<${Lane} lane=${lane} x=${x} width=${width} height=${height} />`}
    </g>`;
  const pointedRow = pointed && rowAt(pointed.top);
  return html`
    <div id="plot" ...${handlers}>
      <svg width=${width} height=${height * rows.length} aria-hidden="true">
        <${Patterns} />
        ${rows.map(drawn)}
        <path class="grid" d=${marks.map(({ left }) => `M${left + 0.5} 0v${height * rows.length}`).join("")} />
        <${Playhead} x=${x} rows=${rows} height=${height} />
        ${selection && html`
          <rect class="selection" x=${selection[0] * width} width=${(selection[1] - selection[0]) * width}
            height="100%" />`}
      </svg>
      <div class="axis">${marks.map(label)}</div>
      ${pointedRow && html`
        <div id="pointed" style=${{ "--share": pointed.share, "--row": rows.indexOf(pointedRow) }}>
          <strong>${moment(timeAt(pointed.share))}</strong>
          ${pointedRow.lane && ` ${describe(pointedRow.lane, timeAt(pointed.share))}`}
        </div>`}
    </div>`;
}

// Apart from the lanes, which need not be drawn again as it moves.
function Playhead({ x, rows, height }) {
  const { camera, start, end, time } = playhead.use() ?? {};
  const row = rows.findIndex((each) => each.camera.id === camera);
  return row >= 0 && html`
    ${end > start && html`
      <rect class="playing" x=${x(start) - 3} y=${row * height + 1} rx="3"
        width=${x(end) - x(start) + 7} height=${height - 2} />`}
    <rect class="playhead" x=${x(time) - 1} width="2" height="100%" />`;
}
