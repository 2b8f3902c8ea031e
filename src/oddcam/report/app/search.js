// Questions about everything that moved, usual or not.

import { given, useJob, useList } from "./api.js";
import { Cards, TrackCard, useStepping } from "./cards.js";
import { Changes } from "./changes.js";
import { Choice, Filters, LabelFilter } from "./filters.js";
import { Empty, Notice, Progress, Warnings } from "./notices.js";
import { useLayoutEffect, useMemo, useState } from "./preact-hooks.js";
import { sharedKey, sharedQuery } from "./query.js";
import { RecordingPlayer, TrackPlayer } from "./recording-player.js";
import { filter, route } from "./route.js";
import { duration, HOUR, MINUTE } from "./time.js";
import { Button, Heading, html, Tabs } from "./ui.js";
import { counted } from "./words.js";

const QUESTIONS = [
  ["", "What moved?"],
  ["changes", "When did this change?"],
];
const COMMON_LABELS = ["person", "bicycle", "car", "motorcycle", "bus", "truck", "dog", "cat", "bird"];
const MOST_COUNTED = 1000; // unlabelled tracks, by the server
const DAY_PARTS = ["06:00-18:00", "18:00-06:00", "22:00-06:00", "00:00-05:00"];
const HOURS = [["", "Any hour"], ...DAY_PARTS.map((hours) => [hours, hours.replace("-", " – ")])];
const STAYS = [
  ["", "Any length of stay"],
  ...[5, 20, MINUTE, 5 * MINUTE, HOUR].map((least) => [String(least), `At least ${duration(least)}`]),
];

export function Search() {
  const chosen = route.use();
  const { ask, like } = chosen;
  const questions = like ? [...QUESTIONS, ["like", "More like this"]] : QUESTIONS;
  const choose = (value) => value === "like" || filter({ ask: value, like: null });
  const Answer = like ? Similar : ask === "changes" ? ChangedArea : Tracks;
  return html`
    <header class="top">
      <${Tabs} label="Question" value=${like ? "like" : ask} options=${questions} onChange=${choose} />
      ${Answer === ChangedArea && html`<${Filters} />`}
      ${Answer === Tracks && html`
        <${Filters} own=${["stay", "hours"]}>
          <${Choice} name="hours" label="Hours of the day" options=${HOURS} />
          <${LabelFilter} suggested=${COMMON_LABELS} />
          <${Choice} name="stay" label="Length of stay" options=${STAYS} />
        <//>`}
    </header>
    <${Answer} chosen=${chosen} />`;
}

// The results, beside whatever is played from them.
function Results({ list = { items: [], isLoaded: true }, children }) {
  const { track, on, at } = route.use();
  const stepping = useStepping("track", list.items, list);
  return html`
    <div class="split">
      <section aria-label="Results">
        ${children}
        <${Cards} id="tracks" list=${list} card=${TrackCard} />
      </section>
      ${track && html`<${TrackPlayer} id=${track} stepping=${stepping} />`}
      ${!track && on && html`<${RecordingPlayer} camera=${on} at=${Number(at)} />`}
    </div>`;
}

const ChangedArea = ({ chosen }) => html`<${Results}><${Changes} chosen=${chosen} /><//>`;

function Tracks({ chosen }) {
  const key = JSON.stringify([sharedKey(chosen), chosen.stay, chosen.hours]);
  const query = () => ({ ...sharedQuery(chosen), min_duration: chosen.stay, hours: chosen.hours });
  const [job, label] = useLabelling(key, query);
  // A search may read the whole library, so it is not repeated whenever a camera writes.
  const list = useList("tracks", key, query, [job?.state, job?.done]);
  // A search by label would miss what has none yet, so that starts the labelling by itself.
  useLayoutEffect(() => {
    if (chosen.label && list.unlabelled > 0 && !job) label();
  });
  const isLabelling = job?.state === "running";
  const count = counted(list.items.length, "track");
  return html`
    <${Results} list=${list}>
      ${job && html`<${Progress} job=${job}>Labelling…<//>`}
      ${list.unlabelled > 0 && !isLabelling && html`
        <${Unlabelled} count=${list.unlabelled} areLeftOut=${Boolean(chosen.label)} onLabel=${label} />`}
      ${list.items.length > 0 && html`
        <${Heading} id="count" title=${list.next ? `The newest ${count}` : count} />`}
      ${list.isLoaded && !list.items.length && !isLabelling && html`
        <${Empty} icon="search" title="Nothing moved that matches">
          <p>This searches all that was analysed, usual or not.</p>
        <//>`}
    <//>`;
}

// The job that labels what `query()` finds, if it has been started for this `key`, and how to start it.
function useLabelling(key, query) {
  const [asked, setAsked] = useState({ attempt: 0 });
  const body = useMemo(() => {
    const { camera, label, ...rest } = given(query());
    return { ...rest, camera: camera ? [camera] : [], label: label ? [label] : [] };
  }, [key]);
  const job = useJob("labels", asked.key === key ? body : null, asked.attempt);
  return [job, () => setAsked({ key, attempt: asked.attempt + 1 })];
}

const Unlabelled = ({ count, areLeftOut, onLabel }) => html`
  <${Notice} id="unlabelled" tone=${areLeftOut ? "warning" : "quiet"}>
    <div class="row">
      <span class="spacer">
        ${counted(count, "track")}${count >= MOST_COUNTED && " or more"} not labelled
        yet${areLeftOut && ", and left out here"}.
      </span>
      <${Button} onClick=${onLabel}>Label now<//>
    </div>
  <//>`;

function Similar({ chosen: { like } }) {
  const [type, id] = like.split(":");
  const job = useJob("similar", { [type]: id });
  const { tracks: items = [], note } = job.result ?? {};
  return html`
    <${Results} list=${{ items, isLoaded: true }}>
      <${Progress} job=${job}>Comparing…<//>
      <${Warnings} lines=${[note]} />
      ${items.length > 0 && html`
        <${Heading} id="count" title="${counted(items.length, "track")}, the most alike first"
          note="By general look, across all cameras. It does not tell who someone is." />`}
      ${job.state === "done" && !items.length && html`
        <${Empty} icon="similar" title="There is nothing to compare it with" />`}
    <//>`;
}
