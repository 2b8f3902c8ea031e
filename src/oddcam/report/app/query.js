// From the filters in the address to the API's query.

import { iso, now, seconds } from "./time.js";

export const ANY_TIME = { last: null, since: null, until: null };
export const SHARED = ["camera", "label", "area", ...Object.keys(ANY_TIME)]; // by Review and Search

export const during = (start, end) => ({ last: null, since: iso(start), until: iso(end) });

// The chosen start and end, of which either may be null.
export function chosenTime({ last, since, until }) {
  return last > 0 ? [Math.max(0, now() - last), null] : [seconds(since), seconds(until)];
}

// An area is a place in one camera's view, so it counts only together with that camera.
export function sharedQuery(chosen) {
  const { camera, label, area } = chosen;
  const [since, until] = chosenTime(chosen).map(iso);
  return { camera, label, area: camera && area, since, until };
}

// What a query depends on, for use as a key.
export const sharedKey = (chosen) => SHARED.map((name) => chosen[name]);
