// One camera's lane: what is known of each stretch, how unusual it was, and its events.
// A lane has a value for each `step` from `since`, drawn where it belongs while newer ones load.

import { html } from "./ui.js";
import { counted, COVERAGE, scoreText } from "./words.js";

const THRESHOLD_HEIGHT = 0.62; // of the lane, for a score of 1
const [MARGIN, NARROWEST] = [2, 3]; // pixels; no trouble is too short to see
const HATCHED = ["not-analysed", "blind", "damaged"];

const hatching = (state) => html`
  <pattern id="hatch-${state}" class=${state} width="6" height="6"
    patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
    <rect width="6" height="6" opacity="0.25" /><rect width="2" height="6" />
  </pattern>`;

export const Patterns = () => html`<defs>${HATCHED.map(hatching)}</defs>`;

const heightOf = (score) => Math.min(1, THRESHOLD_HEIGHT * (score < 1 ? score : 1 + Math.log(score) / 2));

export function Lane({ lane: { since, step, scores, events, spans }, x, width, height }) {
  // A part of a path, from the lane's foot up to `share` of its height.
  function bar(start, end, share, narrowest = 0) {
    const [left, right] = [Math.max(x(start), -NARROWEST), Math.min(x(end), width)];
    if (right < left) return "";
    const sides = [Math.max(right - left, narrowest), share * (height - 2 * MARGIN)];
    const [across, up] = sides.map((side) => side.toFixed(2));
    return `M${left.toFixed(2)} ${height - MARGIN}v-${up}h${across}v${up}z`;
  }
  const stepBar = (n, share) => bar(since + n * step, since + (n + 1) * step, share);
  const bars = (values, share) => values.map((value, n) => (value ? stepBar(n, share(value)) : "")).join("");
  function stretches(state) {
    const own = spans.filter((span) => span.state === state);
    const d = own.map(({ start, end }) => bar(start, end, 1, NARROWEST)).join("");
    const fill = HATCHED.includes(state) ? `url(#hatch-${state})` : "currentColor";
    return d && html`<path class=${state} d=${d} fill=${fill} />`;
  }
  return html`
    <path class="gap" d="M0 ${Math.round(height / 2) + 0.5}h${width}" />
    ${["analysed", "learning"].map(stretches)}
    <path class="scores" d=${bars(scores, heightOf)} />
    <path class="events" d=${bars(events, () => 1)} />
    ${HATCHED.map(stretches)}`;
}

export function describe({ since, step, scores, events, spans }, time) {
  const n = Math.floor((time - since) / step);
  const here = spans.filter(({ start, end }) => start <= time + step / 2 && time - step / 2 <= end);
  const { state, reason } = here.find((span) => span.state !== "analysed") ?? here[0] ?? { state: "gap" };
  const hasScore = state === "analysed" && scores[n] != null;
  const known = hasScore ? `score ${scoreText(scores[n])}` : COVERAGE[state] + (reason ? `: ${reason}` : "");
  return events[n] > 0 ? `${counted(events[n], "event")} · ${known}` : known;
}

export function Legend({ lanes }) {
  const present = new Set(lanes.flatMap((lane) => lane?.spans.map(({ state }) => state) ?? []));
  const states = Object.entries(COVERAGE).filter(([state]) => present.has(state) || state === "gap");
  const entries = [["events", "Event"], ["scores", "Score"], ...states];
  const entry = ([look, text]) => html`<li><i class=${look} />${text}</li>`;
  return html`<ul class="legend">${entries.map(entry)}</ul>`;
}
