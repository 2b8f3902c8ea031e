// Events and tracks as a grid of cards, beside the player.

import { hasServer, media } from "./api.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { open, route } from "./route.js";
import { useCamera, useKeys } from "./state.js";
import { duration } from "./time.js";
import { Button, Failure, html, Icon } from "./ui.js";
import { began, capital, KINDS, scoreText } from "./words.js";

function Card({ item, type, look, length, marks, children }) {
  const element = useRef();
  const isCurrent = route.use()[type] === String(item.id);
  useEffect(() => void (isCurrent && element.current.scrollIntoView({ block: "nearest" })), [isCurrent]);
  const camera = useCamera(item.camera)?.name ?? item.camera_name ?? item.camera;
  return html`
    <button ref=${element} class="card ${look}" data-id=${item.id} aria-current=${isCurrent} onClick=${() => open({ [type]: item.id })}>
      <span class="picture">
        <img loading="lazy" alt="" src=${media(item.thumbnail, item.ongoing ? item.end : undefined)} />
        ${item.label && html`<span class="tag label">${capital(item.label)}</span>`}
        <span class="tag length ${item.ongoing ? "ongoing" : ""}">${length}</span>
        <span class="marks">${marks}</span>
      </span>
      <span class="heading"><strong class="where" title=${camera}>${camera}</strong><span class="when">${began(item)}</span></span>
      ${children}
    </button>`;
}

export function EventCard({ event }) {
  const { near_miss, ongoing, starred, normal, provisional, reviewed } = event;
  const isNew = hasServer && !reviewed && !near_miss;
  const marks = html`
    ${starred && html`<span class="tag starred" role="img" aria-label="Starred"><${Icon} name="star" /></span>`}
    ${normal && html`<span class="tag">Normal</span>`}${provisional && html`<span class="tag">Provisional</span>`}`;
  const length = ongoing ? "Going on" : near_miss ? "Near miss" : duration(event.end - event.start);
  return html`
    <${Card} item=${event} type="event" look="${near_miss ? "near-miss" : "event"} ${isNew ? "unreviewed" : ""}" length=${length} marks=${marks}>
      <span class="why">${event.reason}</span>
      <span class="foot">
        ${isNew && html`<i class="dot busy" role="img" aria-label="Unreviewed" title="Unreviewed" />`}
        <span class="kind spacer">${event.kinds.map((kind) => KINDS[kind] ?? kind).join(" · ")}</span>
        <span class="score" title="Score: 1 or more is unusual">${scoreText(event.score)}</span>
      </span>
    <//>`;
}

export function TrackCard({ track }) {
  const marks = track.event && html`<span class="tag ongoing">Event</span>`;
  return html`<${Card} item=${track} type="track" look="track" length=${duration(track.duration)} marks=${marks} />`;
}

export function Cards({ list, card, ...rest }) {
  return html`
    <${Failure} error=${list.error?.status && list.error} />
    <div class="cards" aria-busy=${!list.isLoaded} ...${rest}>${list.items.map(card)}</div>
    ${list.next && html`<${Button} look="more" onClick=${list.more}>Show more<//>`}`;
}

// Next and previous among `items`, by key too. Going past the end loads more of `list`.
export function useStepping(type, items, list) {
  const [isWaiting, setWaiting] = useState(false);
  const place = () => items.findIndex(({ id }) => String(id) === route.get()[type]);
  function step(by) {
    const item = items[place() + by];
    setWaiting(!item && by > 0 && Boolean(list.next));
    if (item) open({ [type]: item.id });
    else if (by > 0 && list.next) list.more();
  }
  useLayoutEffect(() => void (isWaiting && step(1)), [items.length]);
  useKeys({ j: () => step(1), k: () => step(-1) });
  return { previous: place() > 0 ? () => step(-1) : null, next: place() < items.length - 1 || list.next ? () => step(1) : null };
}
