const video = byId("video");
const heatSheet = new Image();
let playing = null;

// Stills are played faster than they were taken.
const playedSpan = ({ played, start, end }) => played ?? [start, end];

// `time` is on the clock of `clipStart`; without it the clip starts shortly before the event.
function play(event, details, time = playedSpan(event)[0] - (["left-object", "removed-object"].includes(event.kind) ? 10 : 1)) {
  playing = event;
  byId("reason").textContent = event.reason;
  byId("details").textContent = details;
  video.hidden = !event.clip;
  byId("still").hidden = !!event.clip;
  for (const control of document.querySelectorAll(".playback")) control.hidden = !event.clip;
  if (!event.clip) {
    byId("still").src = event.thumbnail;
    return;
  }
  heatSheet.src = event.heat;
  video.src = event.clip;
  video.currentTime = Math.max(0, time - event.clipStart) || 0;
  // Choosing another event while this one loads rejects the promise, which is no fault.
  video.play().catch(() => {});
}

function lengthOf({ start, end }) {
  return end - start < 59.95 ? `${Math.max(0.1, end - start).toFixed(1)} s` : clock(Math.round(end - start));
}

// Rounding must not lift a score that is under the threshold onto it.
const scoreOf = ({ score }) => (score < 1 ? Math.min(score, 0.99) : score).toFixed(2);

function makeCard(event, when, where, select) {
  const card = byId("card").content.firstElementChild.cloneNode(true);
  const texts = { score: scoreOf(event), when, why: event.reason, where };
  for (const [name, text] of Object.entries(texts)) card.querySelector(`.${name}`).textContent = text;
  card.dataset.id = event.id;
  card.querySelector("img").src = event.thumbnail;
  // Its thumbnail shows before and after.
  card.classList.toggle("wide", !event.isNearMiss && ["removed-object", "scene-change"].includes(event.kind));
  card.addEventListener("click", () => {
    select(event);
    byId("screen").scrollIntoView({ block: "nearest" });
  });
  return card;
}

function markPlaying() {
  for (const card of document.querySelectorAll(".event, .near-miss")) card.setAttribute("aria-current", card.dataset.id === String(playing?.id));
}

// The buttons and keys that go through the events. `keys` are a page's own further ones.
function onReview(step, redraw, keys = {}) {
  const actions = { j: () => step(1), k: () => step(-1), ...keys };
  byId("next").addEventListener("click", actions.j);
  byId("previous").addEventListener("click", actions.k);
  addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey, target }) => {
    if (!(ctrlKey || metaKey || altKey || target.closest("select, dialog"))) actions[key]?.();
  });
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

// Which entry of the track is on screen, or -1 between and around the alarms.
function trackIndex(event) {
  const { track, clipStart } = event;
  const [start, end] = playedSpan(event);
  const time = clipStart + video.currentTime + 0.002;
  const index = track.findLastIndex(([each]) => each <= time);
  const usualGap = (end - start) / Math.max(1, track.length - 1);
  const shownFor = event.isNearMiss ? 0.6 : Math.max(0.25, 1.5 * usualGap);
  return index >= 0 && time - track[index][0] <= shownFor ? index : -1;
}

function drawOverlay() {
  const canvas = byId("overlay");
  const context = freshContext(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const index = playing?.clip ? trackIndex(playing) : -1;
  if (index < 0) return;
  if (byId("show-heat").checked && heatSheet.complete && heatSheet.naturalWidth) {
    const { heatColumns, crop } = playing;
    const tileWidth = heatSheet.naturalWidth / heatColumns;
    const tileHeight = heatSheet.naturalHeight / Math.ceil(playing.track.length / heatColumns);
    const [left, top] = [(index % heatColumns) * tileWidth, Math.floor(index / heatColumns) * tileHeight];
    context.drawImage(heatSheet, left, top, tileWidth, tileHeight, crop[0] * width, crop[1] * height, (crop[2] - crop[0]) * width, (crop[3] - crop[1]) * height);
  }
  if (byId("show-boxes").checked) {
    context.strokeStyle = "#ff4030";
    context.lineWidth = 2.5;
    for (const [x, y, w, h] of playing.track[index][1]) {
      context.strokeRect(x * width, y * height, w * width, h * height);
    }
  }
}

video.requestVideoFrameCallback(function onFrame() {
  drawOverlay();
  video.requestVideoFrameCallback(onFrame);
});
video.addEventListener("seeked", drawOverlay);
video.addEventListener("loadedmetadata", () => {
  byId("screen").style.setProperty("--aspect", video.videoWidth / video.videoHeight);
});
heatSheet.addEventListener("load", drawOverlay);
new ResizeObserver(drawOverlay).observe(byId("screen"));
for (const id of ["show-boxes", "show-heat"]) byId(id).addEventListener("change", drawOverlay);
