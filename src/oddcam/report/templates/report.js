const { sources, events } = JSON.parse(byId("data").textContent);

// The recordings lie end to end on one axis, in seconds.
let totalSeconds = 0;
for (const source of sources) {
  source.offset = totalSeconds;
  source.shortName = source.name.split(/[\\/]/).filter(Boolean).pop() ?? source.name;
  if (source.startedAt) source.shortName = source.camera;
  totalSeconds += source.duration;
}
for (const event of events) {
  event.from = sources[event.source].offset + event.start;
  event.to = sources[event.source].offset + event.end;
}

const PAGE = 60;
const filter = { time: null, area: null };
let listed = [];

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
  const isUnread = score === undefined || source.damage.some(([start, end]) => start <= time && time < end);
  return `${source.shortName} at ${nameOf(source, time, 1)} · ${isUnread ? "not read" : `score ${score.toFixed(2)}`}`;
}

function passes(event) {
  const { time, area } = filter;
  const touches = ([x, y, w, h]) => x <= area[2] && x + w >= area[0] && y <= area[3] && y + h >= area[1];
  return (
    (!byId("kind").value || event.kind === byId("kind").value) &&
    (!byId("camera").value || sources[event.source].camera === byId("camera").value) &&
    (!time || (event.to >= time[0] && event.from <= time[1])) &&
    (!area || event.track.some(([, boxes]) => boxes.some(touches)))
  );
}

function cardOf(event) {
  const when = `${event.when ?? clock(event.start)} for ${lengthOf(event)}`;
  return makeCard(event, when, sources.length > 1 ? sources[event.source].shortName : "", select);
}

function showCards(count) {
  const cards = byId("events");
  cards.append(...listed.slice(cards.children.length, count).map(cardOf));
  markPlaying();
  byId("more").hidden = cards.children.length >= listed.length;
}

const inPlayback = ({ start, end, played: [from, to] }, time) => from + ((time - start) * (to - from)) / (end - start || 1);

function select(event, time) {
  const span = `${clock(event.start, 1)} to ${clock(event.end, 1)} in ${sources[event.source].name}`;
  const details = `Event ${event.id} · ${sources[event.source].camera} · score ${event.score.toFixed(2)} · ${span}`;
  play(event, details, time && inPlayback(event, time));
  showCards(0);
  redraw();
}

function step(by) {
  const place = listed.indexOf(playing) + by;
  if (!listed[place]) return;
  showCards(place + 1);
  select(listed[place]);
  byId("events").children[place].scrollIntoView({ block: "nearest" });
}

function applyFilters() {
  const byScore = byId("order").value === "score";
  listed = events.filter(passes).sort((a, b) => (byScore ? b.score - a.score : a.from - b.from));
  const all = `${events.length} event${events.length === 1 ? "" : "s"}`;
  byId("count").textContent = listed.length === events.length ? all : `${listed.length} of ${all}`;
  byId("clear").disabled = !(filter.time || filter.area || byId("kind").value || byId("camera").value);
  byId("area").hidden = !filter.area;
  byId("events").replaceChildren();
  if (listed.length && !listed.includes(playing)) select(listed[0]);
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
    if (!events.length) {
      filter.time = null;
      return redraw();
    }
    if (!listed.length) return;
    const nearest = listed.reduce((best, event) => (away(event) < away(best) ? event : best));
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
  byId("kind").value = byId("camera").value = "";
  applyFilters();
});
for (const id of ["camera", "kind", "order"]) byId(id).addEventListener("change", applyFilters);
byId("more").addEventListener("click", () => showCards(byId("events").children.length + PAGE));
onReview(step, redraw);
applyFilters();
