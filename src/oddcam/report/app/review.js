// The events: filters, the timeline, cards, and the player.

import { get, hasServer, send, useList } from "./api.js";
import { Cards, EventCard, useStepping } from "./cards.js";
import { EventPlayer } from "./event-player.js";
import { Choice, Filters, LabelFilter } from "./filters.js";
import { attempt, Empty, Notice } from "./notices.js";
import { useEffect, useRef } from "./preact-hooks.js";
import { during, sharedKey, sharedQuery } from "./query.js";
import { RecordingPlayer } from "./recording-player.js";
import { filter, go, isOpen, open, route } from "./route.js";
import { useLibrary } from "./state.js";
import { Timeline } from "./timeline.js";
import { Button, Heading, html, Select, Tabs } from "./ui.js";
import { counted, isTroubled, KINDS, stateOf } from "./words.js";

const SHOWN = {
  "": { text: "All" },
  unreviewed: { text: "Unreviewed", query: { reviewed: false } },
  reviewed: { text: "Reviewed", query: { reviewed: true } },
  starred: { text: "Starred", query: { starred: true } },
  near: { text: "Near misses", query: { near_misses: true } },
};
const TABS = Object.entries(SHOWN).map(([value, { text }]) => [value, text]);
const REASONS = [["", "Any reason"], ...Object.entries(KINDS)];
const BY_SCORE = ["score", "Most unusual first"];
const BY_TIME = ["time", "Newest first"];
const ORDERS = hasServer ? [BY_TIME, BY_SCORE] : [BY_SCORE, ["oldest", "Oldest first"], BY_TIME];
const NEAREST_OF = 200; // events under a click on the timeline

export function Review() {
  const chosen = route.use();
  const { revision } = useLibrary();
  const { kind, show, order = ORDERS[0][0] } = chosen;
  const filters = [...sharedKey(chosen), kind, show];
  const query = () => ({ ...sharedQuery(chosen), kind, ...SHOWN[show]?.query });
  const listed = useList("events", [filters, order], () => ({ ...query(), order }), revision);
  const events = { ...listed, items: useKeptOpen(listed.items, chosen.event) };
  const areAllShown = events.isLoaded && !events.next && !show;
  const nearQuery = () => ({ ...query(), near_misses: true, order: "score" });
  const near = useList("events", areAllShown ? filters : null, nearQuery, revision);
  const stepping = useStepping("event", [...events.items, ...near.items], events.next ? events : near);
  useReportOpening(events.items[0]);

  const pick = (...where) => attempt(() => playNearest(query(), ...where));
  const chooseTab = (value) => filter({ show: value });
  return html`
    <header class="top">
      ${hasServer && html`<${Tabs} label="Show" value=${show} options=${TABS} onChange=${chooseTab} />`}
      <${Filters} own=${["kind"]}>
        <${LabelFilter} />
        <${Choice} name="kind" label="Reason" options=${REASONS} />
      <//>
    </header>
    <${Trouble} />
    <${Timeline} filters=${filters} query=${query} onPick=${pick} />
    <div class="split">
      <section aria-label="Events">
        ${events.items.length > 0 && html`<${ListHeading} events=${events} show=${show} order=${order} />`}
        ${events.isLoaded && !events.items.length && html`
          <${NoEvents} show=${show} isFiltered=${filters.slice(0, -1).some(Boolean)} />`}
        <${Cards} id="events" list=${events} card=${EventCard} />
        ${near.items.length > 0 && html`
          <${Heading} title="Near misses"
            note="Not events: each camera's most unusual moments under the alarm threshold." />
          <${Cards} id="near-misses" list=${near} card=${EventCard} />`}
      </section>
      ${chosen.event && html`<${EventPlayer} id=${chosen.event} at=${chosen.at} stepping=${stepping} />`}
      ${!chosen.event && chosen.on && html`<${RecordingPlayer} camera=${chosen.on} at=${Number(chosen.at)} />`}
    </div>`;
}

// The event within `reach` seconds of `time`, or else the recording.
async function playNearest(query, camera, time, reach) {
  const around = { ...query, ...during(time - reach, time + reach), camera: camera.id, limit: NEAREST_OF };
  const away = ({ start, end }) => Math.max(start - time, time - end, 0);
  const [nearest] = (await get("events", around)).events.sort((a, b) => away(a) - away(b));
  if (!nearest) return open({ on: camera.id, at: time.toFixed(2) });
  const isAimedWithin = !away(nearest) && nearest.end - nearest.start > 2 * reach;
  open({ event: nearest.id, at: isAimedWithin ? time.toFixed(2) : null });
}

// A report opens on its first event, where there is room for the player beside the cards.
function useReportOpening(first) {
  const isDone = useRef(hasServer);
  useEffect(() => {
    if (!first || isDone.current) return;
    isDone.current = true;
    const hasRoom = matchMedia("(width > 900px)").matches;
    if (hasRoom && !isOpen(route.get())) go({ event: first.id }, { replace: true });
  }, [first]);
}

// Opening an event reviews it, which takes it off the Unreviewed list. It keeps its place while it is open.
function useKeptOpen(items, id) {
  const last = useRef([]);
  const place = last.current.findIndex((event) => event.id === id);
  if (route.get().show !== "unreviewed" || place < 0 || items.some((event) => event.id === id)) {
    last.current = items;
  } else {
    const earlier = new Set(last.current.slice(0, place).map((event) => event.id));
    const index = items.findLastIndex((event) => earlier.has(event.id)) + 1;
    last.current = items.toSpliced(index, 0, { ...last.current[place], reviewed: true });
  }
  return last.current;
}

function ListHeading({ events: { items, next }, show, order }) {
  const ids = hasServer ? items.filter((each) => !each.reviewed && !each.near_miss).map(({ id }) => id) : [];
  const markAll = () => attempt(() => send("PATCH", "events", { ids, reviewed: true }));
  const count = counted(items.length, show === "near" ? "near miss" : "event");
  return html`
    <${Heading} id="count" title=${next ? `The first ${count}` : count}>
      ${ids.length > 0 && html`
        <${Button} icon="check" look="plain" onClick=${markAll}>Mark ${ids.length} reviewed<//>`}
      <${Select} id="order" label="Order" value=${order} options=${ORDERS}
        onChange=${(value) => go({ order: value })} />
    <//>`;
}

// A quiet list must not hide that a camera is not watching.
function Trouble() {
  const troubled = useLibrary().cameras.filter(isTroubled);
  const line = (camera) => html`<p><strong>${camera.name}</strong> · ${stateOf(camera)[0]}</p>`;
  return troubled.length > 0 && html`<${Notice} id="trouble">${troubled.map(line)}<//>`;
}

function NoEvents({ show, isFiltered }) {
  const { site, cameras } = useLibrary();
  if (isFiltered || (show && show !== "unreviewed")) {
    return html`<${Empty} icon="filters" title="Nothing matches these filters" />`;
  }
  if (show) return html`<${Empty} icon="check" title="Nothing left to review" />`;
  const learning = cameras.filter(({ state }) => state === "learning").length;
  const text = learning
    ? `${counted(learning, "camera")} still learning what is usual. Until then, a camera raises no events.`
    : "Nothing that was analysed scored above the alarm threshold. The timeline shows what was analysed.";
  return html`<${Empty} icon="review" title=${site.live ? "No events yet" : "No events"}><p>${text}</p><//>`;
}
