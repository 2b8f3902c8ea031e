const PAGE = 60;
const filter = { time: null, area: null };
let listed = [];

const view = () => filter.time ?? [0, totalSeconds];
const secondsAt = (share) => view()[0] + share * (view()[1] - view()[0]);
const stretch = ([x1], [x2]) => [secondsAt(Math.min(x1, x2)), secondsAt(Math.max(x1, x2))];
const redraw = () => drawTimeline(view(), playing && [playing.from, playing.to]);

function passes(event) {
  const { time, area } = filter;
  const touches = ([x, y, w, h]) => x <= area[2] && x + w >= area[0] && y <= area[3] && y + h >= area[1];
  return (
    (!byId("kind").value || event.kind === byId("kind").value) &&
    (!time || (event.to >= time[0] && event.from <= time[1])) &&
    (!area || event.track.some(([, boxes]) => boxes.some(touches)))
  );
}

function makeCard(event) {
  const card = byId("card").content.firstElementChild.cloneNode(true);
  const length = event.end - event.start;
  const fill = (name, text) => (card.querySelector(`.${name}`).textContent = text);
  card.dataset.id = event.id;
  card.title = sources[event.source].name;
  card.querySelector("img").src = event.thumbnail;
  fill("score", event.score.toFixed(2));
  fill("when", `${clock(event.start)} for ${length < 60 ? `${Math.max(0.1, length).toFixed(1)} s` : clock(length)}`);
  fill("why", event.reason);
  fill("where", sources.length > 1 ? sources[event.source].shortName : "");
  card.addEventListener("click", () => {
    select(event);
    byId("screen").scrollIntoView({ block: "nearest" });
  });
  return card;
}

function showCards(count) {
  const cards = byId("events");
  cards.append(...listed.slice(cards.children.length, count).map(makeCard));
  for (const card of cards.children) card.setAttribute("aria-current", card.dataset.id == playing?.id);
  byId("more").hidden = cards.children.length >= listed.length;
}

function select(event, time) {
  play(event, time);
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
  byId("clear").disabled = !(filter.time || filter.area || byId("kind").value);
  byId("area").hidden = !filter.area;
  byId("events").replaceChildren();
  if (listed.length && !listed.includes(playing)) play(listed[0]);
  showCards(PAGE);
  redraw();
}

onGesture(byId("timeline"), {
  move: ([x]) => (byId("pointed").textContent = describeMoment(secondsAt(x))),
  drag: (from, to) => drawTimeline(view(), stretch(from, to)),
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
  byId("kind").value = "";
  applyFilters();
});
for (const id of ["kind", "order"]) byId(id).addEventListener("change", applyFilters);
byId("more").addEventListener("click", () => showCards(byId("events").children.length + PAGE));
byId("next").addEventListener("click", () => step(1));
byId("previous").addEventListener("click", () => step(-1));
addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (!ctrlKey && !metaKey && (key === "j" || key === "k")) step(key === "j" ? 1 : -1);
});
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
applyFilters();
