// The address holds all that is chosen: the view and the filters in its query, the open event after "#".

import { observable } from "./state.js";

function read() {
  const event = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");
  return { ...Object.fromEntries(new URLSearchParams(location.search)), event };
}

export const route = observable(read());
addEventListener("popstate", () => route.set(read()));

export const CLOSED = { event: null, track: null, on: null, at: null };
export const isOpen = ({ event, track, on }) => Boolean(event || track || on);

export function address(changes) {
  const { event, ...rest } = { ...route.get(), ...changes };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value || value === 0)));
  return location.pathname + (query && `?${query}`) + (event ? `#${encodeURIComponent(event)}` : "");
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  route.set(read());
}

// What was playing may not pass the new filters, so it is closed.
export const filter = (changes) => go({ ...CLOSED, ...changes });

// Back closes the player, however many things were played in it.
export const open = (what) => go({ ...CLOSED, ...what }, { replace: isOpen(route.get()) });
export const close = () => go(CLOSED);
