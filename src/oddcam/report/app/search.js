// Questions about everything that moved, usual or not, and about what changed.

import { given, media, useJob, useList } from "./api.js";
import { AreaFilter } from "./areas.js";
import { Cards, TrackCard, useStepping } from "./cards.js";
import { Filters, LabelFilter, sharedKey, sharedQuery } from "./filters.js";
import { parsePolygon, polygonText } from "./polygons.js";
import { useLayoutEffect, useMemo, useState } from "./preact-hooks.js";
import { RecordingPlayer, TrackPlayer } from "./recording-player.js";
import { filter, open, route } from "./route.js";
import { duration, HOUR, MINUTE, stretch } from "./time.js";
import { Button, DialogButton, Empty, html, Notice, Progress, Select, Tabs } from "./ui.js";
import { counted, sentence } from "./words.js";

const QUESTIONS = [["", "What moved?"], ["changes", "When did this change?"]];
const COMMON_LABELS = ["person", "bicycle", "car", "motorcycle", "bus", "truck", "dog", "cat", "bird"];
const MOST_COUNTED = 1000; // unlabelled tracks, by the server
const HOURS = [["", "Any hour"], ...["06:00-18:00", "18:00-06:00", "22:00-06:00", "00:00-05:00"].map((hours) => [hours, hours.replace("-", " – ")])];
const STAYS = [["", "Any length of stay"], ...[5, 20, MINUTE, 5 * MINUTE, HOUR].map((least) => [String(least), `At least ${duration(least)}`])];

export function Search() {
  const chosen = route.use();
  const { ask, like, stay, hours } = chosen;
  const View = like ? Similar : ask === "changes" ? Changes : Tracks;
  return html`
    <header class="top">
      <${Tabs} label="Question" value=${like ? "like" : ask} options=${like ? [...QUESTIONS, ["like", "More like this"]] : QUESTIONS}
        onChange=${(value) => value === "like" || filter({ ask: value, like: null })} />
      ${!like && html`
        <${Filters} own=${["stay", "hours"]}>
          ${View === Tracks && html`
            <${Select} id="hours" label="Hours of the day" value=${hours} options=${HOURS} onChange=${(value) => filter({ hours: value })} />
            <${LabelFilter} suggested=${COMMON_LABELS} />
            <${Select} id="stay" label="Length of stay" value=${stay} options=${STAYS} onChange=${(value) => filter({ stay: value })} />`}
        <//>`}
    </header>
    <${View} chosen=${chosen} />`;
}

// The results, beside whatever is played from them.
function Results({ list = { items: [], isLoaded: true }, children }) {
  const { track, on, at } = route.use();
  const stepping = useStepping("track", list.items, list);
  return html`
    <div class="split">
      <section aria-label="Results">
        ${children}
        <${Cards} id="tracks" list=${list} card=${(each) => html`<${TrackCard} key=${each.id} track=${each} />`} />
      </section>
      ${track ? html`<${TrackPlayer} id=${track} stepping=${stepping} />` : on && html`<${RecordingPlayer} camera=${on} at=${Number(at)} />`}
    </div>`;
}

function Tracks({ chosen }) {
  const key = JSON.stringify([sharedKey(chosen), chosen.stay, chosen.hours]);
  const query = () => ({ ...sharedQuery(chosen), min_duration: chosen.stay, hours: chosen.hours });
  const [asked, setAsked] = useState({ attempt: 0 });
  const label = () => setAsked({ key, attempt: asked.attempt + 1 });
  const body = useMemo(() => {
    const { camera, label, ...rest } = given(query());
    return { ...rest, camera: camera ? [camera] : [], label: label ? [label] : [] };
  }, [key]);
  const job = useJob("labels", asked.key === key ? body : null, asked.attempt);
  // A search may read the whole library, so it is not repeated whenever a camera writes.
  const list = useList("tracks", key, query, [job?.state, job?.done]);
  // A search by label would miss what has none yet, so that starts the labelling by itself.
  useLayoutEffect(() => void (chosen.label && list.unlabelled > 0 && !job && label()));
  const isLabelling = job?.state === "running";
  const count = counted(list.items.length, "track");
  return html`
    <${Results} list=${list}>
      ${job && html`<${Progress} job=${job}>Labelling…<//>`}
      ${list.unlabelled > 0 && !isLabelling && html`
        <${Notice} id="unlabelled" tone=${chosen.label ? "warning" : "quiet"}>
          <div class="row">
            <span class="spacer">${counted(list.unlabelled, "track")}${list.unlabelled >= MOST_COUNTED && " or more"} not labelled yet${chosen.label ? ", and left out here" : ""}.</span>
            <${Button} onClick=${label}>Label now<//>
          </div>
        <//>`}
      ${list.items.length > 0 && html`<h2 id="count">${list.next ? `The newest ${count}` : count}</h2>`}
      ${list.isLoaded && !list.items.length && !isLabelling && html`
        <${Empty} icon="search" title="Nothing moved that matches"><p>This searches all that was analysed, usual or not.</p><//>`}
    <//>`;
}

function Similar({ chosen: { like } }) {
  const [type, id] = like.split(":");
  const job = useJob("similar", { [type]: id });
  const items = job.result?.tracks ?? [];
  return html`
    <${Results} list=${{ items, isLoaded: true }}>
      <${Progress} job=${job}>Comparing…<//>
      ${items.length > 0 && html`<header><h2 id="count">${counted(items.length, "track")}, the most alike first</h2><small>By general look, across all cameras. It does not tell who someone is.</small></header>`}
      ${job.state === "done" && !items.length && html`<${Empty} icon="similar" title="There is nothing to compare it with" />`}
    <//>`;
}

function Changes({ chosen }) {
  const body = useMemo(() => given({ ...sharedQuery(chosen), label: null }), [JSON.stringify(sharedKey(chosen))]);
  const job = useJob("changes", body.area ? body : null);
  const changes = job?.result?.changes ?? [];
  const figure = (caption, url) => html`
    <figure>
      <img src=${media(url)} alt=${caption} loading="lazy" /><figcaption class="tag">${caption}</figcaption>
      <svg viewBox="0 0 1 1" preserveAspectRatio="none"><polygon class="chosen" points=${polygonText(parsePolygon(body.area))} /></svg>
    </figure>`;
  const change = ({ start, end, before, after }) => html`
    <article class="panel change">
      <div class="pair">${figure("Before", before)}${figure("After", after)}</div>
      <div class="row"><strong class="spacer">${stretch(start, end)}</strong><${Button} icon="play" onClick=${() => open({ on: body.camera, at: start })}>Play<//></div>
    </article>`;
  return html`
    <${Results}>
      ${job ? html`<${Progress} job=${job}>Looking through the recordings…<//>` : html`
        <${Empty} icon="area" title="When did this change?">
          <p>Draw around a parked bicycle, a door or a pallet. You get each time that its lasting look changed, with before and after.</p>
          <${DialogButton} look="primary" icon="area" dialog=${(onClose) => html`<${AreaFilter} onClose=${onClose} />`}>Draw an area<//>
        <//>`}
      ${job?.result?.note && html`<${Notice}>${sentence(job.result.note)}<//>`}
      ${changes.length > 0 && html`<h2 id="count">${counted(changes.length, "change")}</h2><div class="changes">${changes.map(change)}</div>`}
      ${job?.state === "done" && !changes.length && html`<${Empty} icon="check" title="No lasting change in this area" />`}
    <//>`;
}
