// The API's answers for report.html, worked out from the data in the page.

import { parsePolygon, touches } from "./polygons.js";
import { seconds } from "./time.js";

const ORDERS = {
  time: (a, b) => b.start - a.start,
  oldest: (a, b) => a.start - b.start,
  score: (a, b) => b.score - a.score,
};

export function embeddedSource({ site, cameras, extent, events, lanes }) {
  function matching({ camera, kind, label, since, until, area, near_misses = false }) {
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

  function listed({ order = "time", before = 0, limit, ...query }) {
    const all = matching(query).sort(ORDERS[order]);
    return {
      events: all.slice(before, before + limit),
      next: before + limit < all.length ? before + limit : null,
    };
  }

  function inSteps({ steps, ...query }) {
    const [since, until] = [seconds(query.since), seconds(query.until)];
    const step = (until - since) / steps;
    function fill(values, start, end, change) {
      const last = Math.min(steps - 1, Math.floor((end - since) / step));
      for (let at = Math.max(0, Math.floor((start - since) / step)); at <= last; at++)
        values[at] = change(values[at]);
    }
    function lane({ camera, spans, runs }) {
      const [scores, counts] = [Array(steps).fill(null), Array(steps).fill(0)];
      for (const { times, highest } of runs) {
        highest.forEach((score, n) => fill(scores, times[n], times[n + 1], (old) => Math.max(old, score)));
      }
      // A score holds until the next, but not through damage or a pause.
      const isAnalysed = Array(steps).fill(false);
      for (const { start, end, state } of spans)
        if (state === "analysed") fill(isAnalysed, start, end, () => true);
      for (const { start, end } of matching({ ...query, camera }))
        fill(counts, start, end, (count) => count + 1);
      return {
        camera,
        scores: scores.map((score, n) => (isAnalysed[n] ? score : null)),
        events: counts,
        spans: spans.filter(({ start, end }) => end >= since && start <= until),
      };
    }
    return { step, lanes: lanes.map(lane) };
  }

  const labels = [...new Set(events.map(({ label }) => label).filter(Boolean))].sort();
  const answers = {
    site: () => site,
    cameras: () => ({ cameras }),
    extent: () => extent,
    labels: () => ({ labels }),
    events: listed,
    lanes: inSteps,
  };
  return (where, query) => {
    const answer = answers[where]?.(query) ?? events.find(({ id }) => where === `events/${id}`);
    if (!answer) throw Object.assign(new Error("no such event"), { status: 404 });
    return answer;
  };
}
