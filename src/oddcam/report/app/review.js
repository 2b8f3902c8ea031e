// The events: filters, the timeline, cards, and the player.

import { get, hasServer, send, useList } from "./api.js";
import { Cards, EventCard, useStepping } from "./cards.js";
import { EventPlayer } from "./event-player.js";
import { during, Filters, LabelFilter, sharedKey, sharedQuery } from "./filters.js";
import { useEffect, useRef } from "./preact-hooks.js";
import { RecordingPlayer } from "./recording-player.js";
import { filter, go, isOpen, open, route } from "./route.js";
import { useLibrary } from "./state.js";
import { Timeline } from "./timeline.js";
import { attempt, Button, Empty, html, Notice, Select, Tabs } from "./ui.js";
import { counted, KINDS, stateOf } from "./words.js";

const SHOWN = {
  "": ["All", {}],
  unreviewed: ["Unreviewed", { reviewed: false }],
  reviewed: ["Reviewed", { reviewed: true }],
  starred: ["Starred", { starred: true }],
  near: ["Near misses", { near_misses: true }],
};
const BY_SCORE = ["score", "Most unusual first"];
const BY_TIME = ["time", "Newest first"];
const ORDERS = hasServer ? [BY_TIME, BY_SCORE] : [BY_SCORE, ["oldest", "Oldest first"], BY_TIME];
const NEAREST_OF = 200; // events under a click on the timeline

export function Review() {
  const chosen = route.use();
  const { revision } = useLibrary();
  const { kind, show, order = ORDERS[0][0] } = chosen;
  const filters = [...sharedKey(chosen), kind, show];
  const query = () => ({ ...sharedQuery(chosen), kind, ...SHOWN[show]?.[1] });
  const events = useList("events", [filters, order], () => ({ ...query(), order }), revision);
  const items = useKeptOpen(events.items, chosen.event);
  const hasRoom = events.isLoaded && !events.next && !show;
  const near = useList("events", hasRoom ? filters : null, () => ({ ...query(), near_misses: true, order: "score" }), revision);
  const stepping = useStepping("event", [...items, ...near.items], events.next ? events : near);

  // A report opens on its first event, where there is room for the player beside the cards.
  const isLoaded = events.isLoaded && items.length > 0;
  const hasOpened = useRef(hasServer);
  useEffect(() => {
    if (!isLoaded || hasOpened.current) return;
    hasOpened.current = true;
    if (!isOpen(chosen) && matchMedia("(width > 900px)").matches) go({ event: items[0].id }, { replace: true });
  }, [isLoaded]);

  async function pick(camera, time, reach) {
    const around = { ...query(), ...during(time - reach, time + reach), camera: camera.id, limit: NEAREST_OF };
    const away = ({ start, end }) => Math.max(start - time, time - end, 0);
    const [nearest] = (await get("events", around)).events.sort((a, b) => away(a) - away(b));
    // An event too short to aim within plays from its start.
    if (nearest) open({ event: nearest.id, at: !away(nearest) && nearest.end - nearest.start > 2 * reach ? time.toFixed(2) : null });
    else open({ on: camera.id, at: time.toFixed(2) });
  }

  const card = (event) => html`<${EventCard} key=${event.id} event=${event} />`;
  const unreviewed = hasServer ? items.filter((event) => !event.reviewed && !event.near_miss).map(({ id }) => id) : [];
  const markAll = () => attempt(() => send("PATCH", "events", { ids: unreviewed, reviewed: true }));
  const count = counted(items.length, show === "near" ? "near miss" : "event");
  return html`
    <header class="top">
      ${hasServer && html`<${Tabs} label="Show" value=${show} options=${Object.entries(SHOWN).map(([value, [text]]) => [value, text])} onChange=${(value) => filter({ show: value })} />`}
      <${Filters} own=${["kind"]}>
        <${LabelFilter} />
        <${Select} id="kind" label="Reason" value=${kind} options=${[["", "Any reason"], ...Object.entries(KINDS)]} onChange=${(value) => filter({ kind: value })} />
      <//>
    </header>
    <${Trouble} />
    <${Timeline} filters=${filters} query=${query} onPick=${(...where) => attempt(() => pick(...where))} />
    <div class="split">
      <section aria-label="Events">
        ${items.length > 0 && html`
          <header class="row">
            <h2 id="count" class="spacer">${events.next ? `The first ${count}` : count}</h2>
            ${unreviewed.length > 0 && html`<${Button} icon="check" look="plain" onClick=${markAll}>Mark ${unreviewed.length} reviewed<//>`}
            <${Select} id="order" label="Order" value=${order} options=${ORDERS} onChange=${(value) => go({ order: value })} />
          </header>`}
        ${events.isLoaded && !items.length && html`<${NoEvents} show=${show} isFiltered=${filters.slice(0, -1).some(Boolean)} />`}
        <${Cards} id="events" list=${{ ...events, items }} card=${card} />
        ${near.items.length > 0 && html`
          <header><h2>Near misses</h2><small>Not events: each camera's most unusual moments under the alarm threshold.</small></header>
          <${Cards} id="near-misses" list=${near} card=${card} />`}
      </section>
      ${chosen.event ? html`<${EventPlayer} id=${chosen.event} at=${chosen.at} stepping=${stepping} />`
        : chosen.on && html`<${RecordingPlayer} camera=${chosen.on} at=${Number(chosen.at)} />`}
    </div>`;
}

// Opening an event reviews it, which takes it off the Unreviewed list. It keeps its place while it is open.
function useKeptOpen(items, id) {
  const last = useRef([]);
  const place = last.current.findIndex((event) => event.id === id);
  const hasLeft = route.get().show && place >= 0 && !items.some((event) => event.id === id);
  const before = new Set(last.current.slice(0, place).map((event) => event.id));
  const kept = () => items.toSpliced(items.findLastIndex((event) => before.has(event.id)) + 1, 0, { ...last.current[place], reviewed: true });
  last.current = hasLeft ? kept() : items;
  return last.current;
}

// A quiet list must not hide that a camera is not watching.
function Trouble() {
  const troubled = useLibrary().cameras.filter(({ state }) => state === "offline" || state === "blind");
  return troubled.length > 0 && html`
    <${Notice} id="trouble">${troubled.map((camera) => html`<p><strong>${camera.name}</strong> · ${stateOf(camera)[0]}</p>`)}<//>`;
}

function NoEvents({ show, isFiltered }) {
  const { site, cameras } = useLibrary();
  const learning = cameras.filter(({ state }) => state === "learning");
  if (isFiltered || (show && show !== "unreviewed")) return html`<${Empty} icon="filters" title="Nothing matches these filters" />`;
  if (show) return html`<${Empty} icon="check" title="Nothing left to review" />`;
  const text = learning.length
    ? `${counted(learning.length, "camera")} still learning what is usual. A camera raises no events until it has learned.`
    : "Nothing that was analysed scored above the alarm threshold. The timeline shows what was analysed.";
  return html`<${Empty} icon="review" title=${site.live ? "No events yet" : "No events"}><p>${text}</p><//>`;
}
