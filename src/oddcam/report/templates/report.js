const { sources, events, nearMisses } = JSON.parse(byId("data").textContent);

// The recordings lie end to end on one axis, in seconds.
let totalSeconds = 0;
for (const source of sources) {
  source.offset = totalSeconds;
  source.shortName = source.name.split(/[\\/]/).filter(Boolean).pop() ?? source.name;
  if (source.startedAt) source.shortName = source.camera;
  totalSeconds += source.duration;
}
for (const event of [...events, ...nearMisses]) {
  event.from = sources[event.source].offset + event.start;
  event.to = sources[event.source].offset + event.end;
}

const PAGE = 60;
const filter = { time: null, area: null };
const CHOICES = ["camera", "kind", "label"];
let listed = [];
let listedNear = [];

const view = () => filter.time ?? [0, totalSeconds];
const secondsAt = (share) => view()[0] + share * (view()[1] - view()[0]);
const stretch = ([x1], [x2]) => [secondsAt(Math.min(x1, x2)), secondsAt(Math.max(x1, x2))];
const draw = (marked) => drawTimeline(sources, view(), marked, nameOf);
const redraw = () => draw(playing && [playing.from, playing.to]);

// On the camera's clock, whatever the browser's zone is.
function nameOf({ startedAt }, time, decimals = 0) {
  if (!startedAt) return clock(time, decimals);
  return new Date(Date.parse(`${startedAt}Z`) + time * 1000).toISOString().slice(5, 19).replace("T", " ");
}

function describeMoment(seconds) {
  const source = sources.findLast(({ offset, duration }) => duration && offset <= seconds);
  const time = seconds - source.offset;
  const score = source.scores[source.times.findLastIndex((each) => each <= time)];
  const unjudged = source.unjudged.find(([start, end]) => start <= time && time < end);
  const state = unjudged ? `not judged: ${unjudged[2]}` : score === undefined ? "not read" : `score ${score.toFixed(2)}`;
  return `${source.shortName} at ${nameOf(source, time, 1)} · ${state}`;
}

function passes(event) {
  const { time, area } = filter;
  const touches = ([x, y, w, h]) => x <= area[2] && x + w >= area[0] && y <= area[3] && y + h >= area[1];
  return (
    (!byId("kind").value || event.kinds.includes(byId("kind").value)) &&
    (!byId("label").value || event.label === byId("label").value) &&
    (!byId("camera").value || sources[event.source].camera === byId("camera").value) &&
    (!time || (event.to >= time[0] && event.from <= time[1])) &&
    (!area || event.track.some(([, boxes]) => boxes.some(touches)))
  );
}

function cardOf(event) {
  const when = (event.when ?? clock(event.start)) + (event.isNearMiss ? "" : ` for ${lengthOf(event)}`);
  const card = makeCard(event, when, sources.length > 1 ? sources[event.source].shortName : "", select);
  if (event.isNearMiss) card.classList.replace("event", "near-miss");
  return card;
}

function showCards(count) {
  const cards = byId("events");
  cards.append(...listed.slice(cards.children.length, count).map(cardOf));
  markPlaying();
  byId("more").hidden = cards.children.length >= listed.length;
}

const inPlayback = ({ start, end, played: [from, to] }, time) => from + ((time - start) * (to - from)) / (end - start || 1);

function select(event, time) {
  const { camera, name } = sources[event.source];
  const span = clock(event.start, 1) + (event.isNearMiss ? "" : ` to ${clock(event.end, 1)}`);
  const title = event.isNearMiss ? "Near miss, not an event" : `Event ${event.id}`;
  const others = event.reasons.slice(1).map((reason) => `also ${reason}`);
  const details = [title, camera, `score ${scoreOf(event)}`, `${span} in ${name}`, ...others].join(" · ");
  play(event, details, time && inPlayback(event, time));
  showCards(0);
  redraw();
}

function step(by) {
  const all = [...listed, ...listedNear];
  const place = all.indexOf(playing) + by;
  if (!all[place]) return;
  showCards(place + 1);
  select(all[place]);
  document.querySelector('[aria-current="true"]').scrollIntoView({ block: "nearest" });
}

function applyFilters() {
  const byScore = byId("order").value === "score";
  listed = events.filter(passes).sort((a, b) => (byScore ? b.score - a.score : a.from - b.from));
  const all = `${events.length} event${events.length === 1 ? "" : "s"}`;
  byId("count").textContent = listed.length === events.length ? all : `${listed.length} of ${all}`;
  byId("clear").disabled = !(filter.time || filter.area || CHOICES.some((id) => byId(id).value));
  byId("area").hidden = !filter.area;
  byId("events").replaceChildren();
  listedNear = nearMisses.filter(passes);
  byId("near-misses").replaceChildren(...listedNear.map(cardOf));
  byId("under").hidden = !listedNear.length;
  const shown = [...listed, ...listedNear];
  if (shown.length && !(listed.length ? listed : shown).includes(playing)) select(shown[0]);
  showCards(PAGE);
  redraw();
}

onGesture(byId("timeline"), {
  move: ([x]) => (byId("pointed").textContent = describeMoment(secondsAt(x))),
  drag: (from, to) => draw(stretch(from, to)),
  drop(from, to) {
    const [start, end] = stretch(from, to);
    filter.time = [start, Math.max(end, start + 1)];
    applyFilters();
  },
  click([x]) {
    const seconds = secondsAt(x);
    const away = (event) => Math.max(event.from - seconds, seconds - event.to, 0);
    // Without events there are no filters, and so no button that clears them.
    if (!events.length && filter.time) {
      filter.time = null;
      return applyFilters();
    }
    const shown = [...listed, ...listedNear];
    if (!shown.length) return;
    const nearest = shown.reduce((best, event) => (away(event) < away(best) ? event : best));
    select(nearest, away(nearest) ? undefined : seconds - sources[nearest.source].offset);
  },
});

function markArea([x1, y1], [x2, y2]) {
  filter.area = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  const [left, top, right, bottom] = filter.area.map((share) => share * 100);
  byId("area").style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  byId("area").hidden = false;
}

onGesture(byId("scene"), {
  drag: markArea,
  drop(from, to) {
    markArea(from, to);
    applyFilters();
  },
  click() {
    filter.area = null;
    applyFilters();
  },
});

byId("clear").addEventListener("click", () => {
  filter.time = filter.area = null;
  for (const id of CHOICES) byId(id).value = "";
  applyFilters();
});
for (const id of [...CHOICES, "order"]) byId(id).addEventListener("change", applyFilters);
byId("more").addEventListener("click", () => showCards(byId("events").children.length + PAGE));
onReview(step, redraw);
applyFilters();
