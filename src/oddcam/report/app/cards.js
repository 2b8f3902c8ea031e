// Events and tracks as a grid of cards, beside the player.

import { hasServer, media } from "./api.js";
import { Failure } from "./notices.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { open, route } from "./route.js";
import { useCamera, useKeys } from "./state.js";
import { duration } from "./time.js";
import { Button, html, Icon } from "./ui.js";
import { began, capital, KINDS, lengthOf, scoreText } from "./words.js";

const PREVIEW_MS = 400; // for which a mouse rests on a card before its clip plays there

function Card({ item, type, look, length, marks, children }) {
  const element = useRef();
  const isCurrent = route.use()[type] === String(item.id);
  useEffect(() => {
    if (isCurrent) element.current.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const camera = useCamera(item.camera)?.name ?? item.camera_name;
  const [isResting, handlers] = useResting();
  return html`
    <button ref=${element} class="card ${look}" data-id=${item.id} aria-current=${isCurrent}
      onClick=${() => open({ [type]: item.id })} ...${handlers}>
      <span class="picture">
        <img loading="lazy" alt="" src=${media(item.thumbnail, item.ongoing ? item.end : undefined)} />
        ${isResting && item.clip && !isCurrent && html`
          <video src=${media(item.clip)} autoplay muted loop playsinline />`}
        ${item.label && html`<span class="tag label">${capital(item.label)}</span>`}
        <span class="tag length ${item.ongoing ? "ongoing" : ""}">${length}</span>
        <span class="marks">${marks}</span>
      </span>
      <span class="heading">
        <strong class="where" title=${camera}>${camera}</strong><span class="when">${began(item)}</span>
      </span>
      ${children}
    </button>`;
}

function useResting() {
  const [isResting, setResting] = useState(false);
  const timer = useRef();
  function onPointerEnter({ pointerType }) {
    if (pointerType === "mouse") timer.current = setTimeout(() => setResting(true), PREVIEW_MS);
  }
  function onPointerLeave() {
    clearTimeout(timer.current);
    setResting(false);
  }
  return [isResting, { onPointerEnter, onPointerLeave }];
}

export function EventCard({ item: event }) {
  const isNew = hasServer && !event.reviewed && !event.near_miss;
  const look = `${event.near_miss ? "near-miss" : "event"} ${isNew ? "unreviewed" : ""}`;
  const marks = html`
    ${event.starred && html`
      <span class="tag starred" role="img" aria-label="Starred"><${Icon} name="star" /></span>`}
    ${event.normal && html`<span class="tag">Normal</span>`}
    ${event.provisional && html`<span class="tag">Provisional</span>`}`;
  return html`
    <${Card} item=${event} type="event" look=${look} length=${lengthOf(event)} marks=${marks}>
      <span class="why">${event.reason}</span>
      <span class="foot">
        ${isNew && html`<i class="dot busy" role="img" aria-label="Unreviewed" title="Unreviewed" />`}
        <span class="kind spacer">${event.kinds.map((kind) => KINDS[kind] ?? kind).join(" · ")}</span>
        <span class="score" title="Score: 1 or more is unusual">${scoreText(event.score)}</span>
      </span>
    <//>`;
}

export const TrackCard = ({ item: track }) => html`
  <${Card} item=${track} type="track" look="track" length=${duration(track.duration)}
    marks=${track.event && html`<span class="tag ongoing">Event</span>`} />`;

// That oddcam does not answer at all is said once, by the frame.
export const Cards = ({ list, card, ...rest }) => html`
  <${Failure} error=${list.error?.status && list.error} />
  <div class="cards" aria-busy=${!list.isLoaded} ...${rest}>
    ${list.items.map((item) => html`<${card} key=${item.id} item=${item} />`)}
  </div>
  ${list.next && html`<${Button} look="more" onClick=${list.more}>Show more<//>`}`;

// Next and previous among `items`, by key too. Going past the end loads more of `list`.
export function useStepping(type, items, list) {
  const [isWaiting, setWaiting] = useState(false);
  const place = () => items.findIndex(({ id }) => String(id) === route.get()[type]);
  function step(by) {
    const item = items[place() + by];
    const needsMore = !item && by > 0 && Boolean(list.next);
    setWaiting(needsMore);
    if (item) open({ [type]: item.id });
    if (needsMore) list.more();
  }
  const [previous, next] = [() => step(-1), () => step(1)];
  useLayoutEffect(() => {
    if (isWaiting) next();
  }, [items.length]);
  useKeys({ j: next, k: previous });
  return {
    previous: place() > 0 ? previous : null,
    next: place() < items.length - 1 || list.next ? next : null,
  };
}
