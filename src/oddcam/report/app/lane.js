// One camera's lane: what is known of each stretch, how unusual it was, and its events.

import { html } from "./ui.js";
import { counted, COVERAGE, scoreText } from "./words.js";

const THRESHOLD_HEIGHT = 0.62; // of the lane, for a score of 1
const NARROWEST = 3; // pixels, so that no trouble is too short to see
const HATCHED = ["not-analysed", "blind", "damaged"];

export const Patterns = () => html`
  <defs>
    ${HATCHED.map((state) => html`
      <pattern id="hatch-${state}" class=${state} width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width="6" height="6" opacity="0.25" /><rect width="2" height="6" />
      </pattern>`)}
  </defs>`;

// `data` has the `since` and `step` of the lane's values, which are drawn where they belong while newer ones load.
export function Lane({ lane, data, x, width, height }) {
  const [top, bottom] = [2, height - 2];
  const gap = html`<path class="gap" d="M0 ${Math.round(height / 2) + 0.5}h${width}" />`;
  if (!lane) return null;
  function bar(start, end, from, narrowest = 0) {
    const [left, right] = [Math.max(x(start), -NARROWEST), Math.min(x(end), width)];
    return right < left ? "" : `M${left.toFixed(1)} ${from.toFixed(1)}H${Math.max(right, left + narrowest).toFixed(1)}V${bottom}H${left.toFixed(1)}z`;
  }
  const step = (n, from) => bar(data.since + n * data.step, data.since + (n + 1) * data.step, from);
  const level = (score) => bottom - (bottom - top) * Math.min(1, THRESHOLD_HEIGHT * (score < 1 ? score : 1 + Math.log(score) / 2));
  const scores = lane.scores.map((score, n) => (score ? step(n, level(score)) : "")).join("");
  const events = lane.events.map((count, n) => (count ? step(n, top) : "")).join("");
  function stretches(state) {
    const own = lane.spans.filter((span) => span.state === state);
    const d = own.map(({ start, end }) => bar(start, end, top, state === "analysed" ? 1 : NARROWEST)).join("");
    return d && html`<path class=${state} d=${d} fill=${HATCHED.includes(state) ? `url(#hatch-${state})` : "currentColor"} />`;
  }
  return html`
    ${gap}${stretches("analysed")}${stretches("learning")}
    <path class="scores" d=${scores} /><path class="events" d=${events} />
    ${HATCHED.map(stretches)}`;
}

export function describe(lane, data, time) {
  if (!lane) return "";
  const n = Math.floor((time - data.since) / data.step);
  const here = lane.spans.filter(({ start, end }) => start <= time + data.step / 2 && time - data.step / 2 <= end);
  const { state, reason } = here.find((span) => span.state !== "analysed") ?? here[0] ?? { state: "gap" };
  const parts = [
    lane.events[n] > 0 && counted(lane.events[n], "event"),
    state === "analysed" && lane.scores[n] != null ? `score ${scoreText(lane.scores[n])}` : COVERAGE[state] + (reason ? `: ${reason}` : ""),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function Legend({ lanes }) {
  const present = new Set(lanes.flatMap((lane) => lane?.spans.map(({ state }) => state) ?? []));
  const states = Object.entries(COVERAGE).filter(([state]) => present.has(state) || state === "gap");
  const entry = ([look, text]) => html`<li><i class=${look} />${text}</li>`;
  return html`<ul class="legend">${[["events", "Event"], ["scores", "Score"], ...states].map(entry)}</ul>`;
}
