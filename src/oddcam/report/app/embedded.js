// The API's answers for report.html, worked out from the data in the page.

import { parsePolygon, touches } from "./polygons.js";
import { seconds } from "./time.js";

const ORDERS = {
  time: (a, b) => b.start - a.start,
  oldest: (a, b) => a.start - b.start,
  score: (a, b) => b.score - a.score,
};

// A function from a path and a query to the answer.
export function embeddedSource({ site, cameras, extent, events, lanes }) {
  const answers = {
    site: () => site,
    cameras: () => ({ cameras }),
    extent: () => extent,
    labels: () => ({ labels: [...new Set(events.flatMap(({ label }) => label ?? []))].sort() }),
    events: (query) => page(matching(events, query), query),
    lanes: (query) => inSteps(lanes, matching(events, query), query),
  };
  return (where, query) => {
    const answer = answers[where]?.(query) ?? events.find(({ id }) => where === `events/${id}`);
    if (!answer) throw Object.assign(new Error("no such event"), { status: 404 });
    return answer;
  };
}

function matching(events, { camera, kind, label, since, until, area, near_misses = false }) {
  const polygon = area && parsePolygon(area);
  const [start, end] = [seconds(since) ?? -Infinity, seconds(until) ?? Infinity];
  return events.filter(
    (event) =>
      event.near_miss === near_misses &&
      (!camera || event.camera === camera) &&
      (!kind || event.kinds.includes(kind)) &&
      (!label || event.label === label) &&
      event.end >= start &&
      event.start <= end &&
      (!polygon || event.overlay.track.some(([, boxes]) => boxes.some((box) => touches(polygon, box)))),
  );
}

function page(events, { order = "time", before = 0, limit }) {
  const next = before + limit;
  return { events: events.sort(ORDERS[order]).slice(before, next), next: next < events.length ? next : null };
}

// Each of a lane's `runs` has the `highest` score between each of its `times` and the next.
function inSteps(lanes, events, query) {
  const [since, until] = [seconds(query.since), seconds(query.until)];
  const step = (until - since) / query.steps;
  // For each step, its `first` value as changed by each of the stretches that overlap it.
  function overSteps(stretches, first, change) {
    const values = Array(query.steps).fill(first);
    for (const stretch of stretches) {
      const [from, to] = [stretch.start, stretch.end].map((time) => Math.floor((time - since) / step));
      for (let n = Math.max(0, from); n <= Math.min(to, query.steps - 1); n++) {
        values[n] = change(values[n], stretch);
      }
    }
    return values;
  }
  function lane({ camera, spans, runs }) {
    const held = runs.flatMap(({ times, highest }) =>
      highest.map((score, n) => ({ start: times[n], end: times[n + 1], score })),
    );
    const scores = overSteps(held, null, (old, { score }) => Math.max(old, score));
    // A score holds until the next, but not through damage or a pause.
    const isAnalysed = overSteps(spans, false, (old, { state }) => old || state === "analysed");
    return {
      camera,
      scores: scores.map((score, n) => (isAnalysed[n] ? score : null)),
      events: overSteps(events, 0, (count, event) => count + (event.camera === camera)),
      spans: spans.filter(({ start, end }) => end >= since && start <= until),
    };
  }
  return { step, lanes: lanes.map(lane) };
}
