const PAGE = 48;
let listed = [];
let wanted = PAGE;
let dragged = null;
let shown = { sources: [], view: [0, 1] };
let latestRequest = 0;

const dateOf = (seconds, options) => new Date(seconds * 1000).toLocaleString([], options);
const DAY_AND_TIME = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", second: "2-digit" };
const secondsAt = (share) => shown.view[0] + share * (shown.view[1] - shown.view[0]);
const stretch = ([x1], [x2]) => [secondsAt(Math.min(x1, x2)), secondsAt(Math.max(x1, x2))];
const cameraOf = (event) => cameraNames.get(event.camera) ?? event.camera;

function period() {
  const [choice, now] = [byId("period").value, Date.now() / 1000];
  return choice === "chosen" ? dragged : choice ? [now - choice * 3600, now + 1] : null;
}

function query(span, more = {}) {
  const [since, until] = span?.map((seconds) => new Date(seconds * 1000).toISOString()) ?? [];
  const starred = byId("only-starred").checked;
  const values = { camera: byId("camera").value, kind: byId("kind").value, label: byId("label").value, starred, since, until, ...more };
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value));
}

function redraw(marked = playing?.span) {
  const isLong = shown.view[1] - shown.view[0] > 2 * 86400;
  const style = isLong ? { month: "short", day: "numeric", hour: "numeric" } : { timeStyle: "short" };
  drawTimeline(shown.sources, shown.view, marked, ({ offset }, time) => dateOf(offset + time, style));
}

async function loadTimeline() {
  const now = Date.now() / 1000;
  // With no time chosen, it reaches back over the events that are listed.
  const view = period() ?? [Math.min(now - 600, (listed.at(-1)?.start ?? now) - 60), now + 1];
  const { step, scores } = await api(`timeline?${query(view)}`);
  const offset = new Date(view[0] * 1000).setHours(0, 0, 0, 0) / 1000; // so that ticks fall on round times
  const times = scores.map((_, number) => view[0] - offset + number * step);
  shown = { view, sources: [{ offset, duration: view[1] - offset, times, scores, damage: [] }] };
  redraw();
}

async function loadLabels() {
  const known = [...byId("label").options].map(({ value }) => value);
  const { labels } = await api("labels");
  byId("label").append(...labels.filter((label) => !known.includes(label)).map((label) => new Option(label)));
  byId("label-filter").hidden = byId("label").length < 2;
}

function showCards() {
  const old = new Map([...byId("events").children].map((card) => [card.dataset.looks, card]));
  const cards = listed.map((event) => {
    const marks = [event.label, event.starred && "★", event.normal && "normal", event.provisional && "provisional"];
    const length = event.ongoing ? ", going on" : ` for ${lengthOf(event)}`;
    const where = [cameraOf(event), ...marks].filter(Boolean).join(" · ");
    const looks = [event.id, event.score, event.reason, length, where].join();
    const thumbnail = `.${event.thumbnail}?${event.end}`;
    const card = old.get(looks) ?? makeCard({ ...event, thumbnail }, dateOf(event.start, DAY_AND_TIME) + length, where, select);
    card.dataset.looks = looks;
    return card;
  });
  const isSame = cards.length === old.size && cards.every((card, at) => card === byId("events").children[at]);
  if (!isSame) byId("events").replaceChildren(...cards);
  markPlaying();
}

const refreshEvents = guarded(async () => {
  const request = ++latestRequest;
  let [events, next] = [[], null];
  do {
    const page = await api(`events?${query(period(), { limit: Math.min(500, wanted - events.length), before: next })}`);
    [events, next] = [events.concat(page.events), page.next];
  } while (next && events.length < wanted);
  if (request !== latestRequest) return;
  listed = events;
  const current = listed.find(({ id }) => id === playing?.id);
  if (listed.length && !playing) await select(listed[0]);
  // A clip goes on for a little after its event, so it is loaded again once it is whole.
  else if (current && !current.ongoing && !playing.isWhole && Date.now() / 1000 > current.end + 6) await select(current);
  else if (current) byId("reason").textContent = current.reason; // its label may come late
  byId("more").hidden = !next;
  byId("nothing").hidden = listed.length > 0;
  byId("nothing").textContent = String(query(period())) ? "No events match." : "No events yet.";
  showCards();
  await loadTimeline();
  await loadLabels();
});

function showMarks({ starred, normal, kind }) {
  Object.assign(playing, { starred, normal });
  byId("star").textContent = starred ? "Unstar" : "Star";
  byId("normal").textContent = normal ? "Undo “normal”" : "This is normal";
  byId("normal").hidden = kind === "view-changed";
}

const select = guarded(async ({ id }) => {
  const event = await api(`events/${encodeURIComponent(id)}`);
  const media = Object.fromEntries(["thumbnail", "heat", "clip"].map((name) => [name, event[name] && `.${event[name]}?${event.end}`]));
  const isWhole = !event.ongoing && Date.now() / 1000 > event.end + 6;
  const others = event.reasons.slice(1).map((reason) => `also ${reason}`);
  const details = [cameraOf(event), dateOf(event.start, DAY_AND_TIME), `score ${event.score.toFixed(2)}`, ...others].join(" · ");
  document.querySelector("main").hidden = false;
  play({ ...event, ...event.overlay, ...media, isWhole, span: [event.start, event.end] }, details);
  showMarks(event);
  markPlaying();
  redraw();
});

const toggle = guarded(async (mark) => {
  if (!playing || byId(mark === "normal" ? "normal" : "star").hidden) return;
  showMarks(await api(`events/${playing.id}`, "PATCH", { [mark]: !playing[mark] }));
  await refreshEvents();
});

async function showMore() {
  wanted += PAGE;
  await refreshEvents();
}

async function step(by) {
  const place = () => listed.findIndex(({ id }) => id === playing?.id) + by;
  if (place() >= listed.length && !byId("more").hidden) await showMore();
  const card = byId("events").children[place()];
  if (listed[place()]) await select(listed[place()]);
  card?.scrollIntoView({ block: "nearest" });
}

function applyFilters() {
  [wanted, playing] = [PAGE, null];
  video.pause();
  document.querySelector("main").hidden = true;
  refreshEvents();
}

onGesture(byId("timeline"), {
  drag: (from, to) => redraw(stretch(from, to)),
  drop(from, to) {
    const [start, end] = stretch(from, to);
    dragged = [start, Math.max(end, start + 1)];
    byId("period").value = "chosen";
    applyFilters();
  },
  click: guarded(async ([x]) => {
    const until = secondsAt(x + 0.01);
    const { events } = await api(`events?${query([shown.view[0], until], { limit: 1 })}`);
    const away = (event) => Math.abs(event.start - secondsAt(x));
    const [nearest] = [...events, ...listed].sort((a, b) => away(a) - away(b));
    if (nearest) await select(nearest);
  }),
});

for (const id of ["camera", "kind", "label", "period", "only-starred"]) byId(id).onchange = applyFilters;
byId("more").onclick = showMore;
byId("star").onclick = () => toggle("starred");
byId("normal").onclick = () => toggle("normal");
onReview(step, () => redraw(), { s: () => toggle("starred"), n: () => toggle("normal") });
const openLink = () => location.hash && select({ id: location.hash.slice(1) });
addEventListener("hashchange", openLink);

await refreshCameras();
await openLink();
keepDoing(refreshCameras, 1);
keepDoing(refreshEvents, 2);
