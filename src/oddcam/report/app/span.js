// The stretch of time that the timeline shows, as [start, end]. It is the time filter.

import { playhead } from "./player.js";
import { useEffect, useState } from "./preact-hooks.js";
import { chosenTime, during } from "./query.js";
import { CLOSED, go, route } from "./route.js";
import { useLatest, useLibrary } from "./state.js";
import { DAY, isDated, MINUTE, now, UNDATED_BEFORE } from "./time.js";

const [SHORTEST, LONGEST] = [5, 3650 * DAY]; // seconds across
const SHORTEST_LIVE = 10 * MINUTE;
const SETTLE_MS = 200; // after a wheel or a finger stops, before the address follows

// `share` is the place across the span that stays still.
export function zoomed([start, end], factor, share = 0.5) {
  const still = start + share * (end - start);
  return [start, end].map((edge) => still + factor * (edge - still));
}

export const shifted = ([start, end], share) => [start, end].map((edge) => edge + share * (end - start));

export const undatedSpan = ({ undated_start = 0, undated_end }) => [undated_start, undated_end];

// `span` follows a gesture at once, and `settled` is what the address says. `show` is given a span, and
// `move` a function from the old span to the new.
export function useSpan() {
  const { site, extent } = useLibrary();
  const chosen = route.use();
  const [moving, setMoving] = useState(null);
  const [since, until] = chosenTime(chosen);
  const hasDate = until === null ? extent.start !== null || extent.undated_end === null : isDated(until);
  const whole = hasDate ? datedSpan(extent, site.live) : undatedSpan(extent);
  const start = since ?? Math.min(whole[0], (until ?? Infinity) - SHORTEST);
  const end = until ?? (chosen.last ? now() : Math.max(whole[1], start));
  const settled = limited([start, end], hasDate);

  function show(wanted, options) {
    const [from, to] = limited(wanted, hasDate);
    const playing = playhead.get();
    const isFilteredOut = playing && (playing.end < from || playing.start > to);
    go({ ...during(from, to), ...(isFilteredOut && CLOSED) }, options);
    setMoving(null);
  }
  const settle = useLatest(() => show(moving, { replace: since !== null && until !== null }));
  useEffect(() => {
    const timer = moving && setTimeout(() => settle.current(), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moving]);
  const move = (change) => setMoving((old) => limited(change(old ?? settled), hasDate));
  return { span: moving ?? settled, settled, hasDate, show, move };
}

function datedSpan({ start, end }, isLive) {
  if (start !== null && !isLive) return [start, end];
  return [Math.min(start ?? now(), now() - SHORTEST_LIVE), Math.max(end, now())];
}

// Kept to a length that can be drawn, and on its own side of the line between dated and undated.
function limited([start, end], hasDate) {
  const length = Math.min(LONGEST, Math.max(SHORTEST, end - start));
  const wanted = end - start > LONGEST ? end - length : (start + end - length) / 2;
  const from = Math.max(hasDate ? UNDATED_BEFORE : 0, wanted);
  return [from, from + length];
}
