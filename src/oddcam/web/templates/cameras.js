const cameraCards = new Map();
const cameraNames = new Map();

function stateOf({ state, problem, learned, provisional, alarm }) {
  if (state === "offline") return `offline: ${problem}`;
  if (state === "blind") return `cannot see: ${problem}`;
  if (state === "learning") return `learning, ${Math.floor(learned * 100)}%`;
  return (alarm ? "unusual now" : state) + (provisional && state === "watching" ? " (provisional)" : "");
}

function addCamera(camera) {
  const card = byId("camera-card").content.firstElementChild.cloneNode(true);
  card.querySelector(".name").textContent = camera.name;
  card.querySelector(".areas").onclick = () => editAreas(camera);
  card.querySelector(".learn").onclick = guarded(async () => {
    const question = `${camera.name} will forget what is usual, and raise no events until it has learned again.`;
    if (confirm(question)) await api(`cameras/${camera.id}/learn`, "POST");
  });
  byId("cameras").append(card);
  byId("camera").append(new Option(camera.name, camera.id));
  cameraNames.set(camera.id, camera.name);
  return cameraCards.set(camera.id, card).get(camera.id);
}

const refreshCameras = guarded(async () => {
  const { cameras, problems } = await api("cameras");
  byId("notices").textContent = problems.map((text) => `${text[0].toUpperCase()}${text.slice(1)}.`).join(" ");
  byId("notices").hidden = !problems.length;
  for (const camera of cameras) {
    const card = cameraCards.get(camera.id) ?? addCamera(camera);
    const image = card.querySelector("img");
    Object.assign(card.dataset, { state: camera.state, alarm: camera.alarm });
    card.querySelector(".state").textContent = stateOf(camera);
    card.querySelector(".areas").disabled = !camera.has_picture;
    const { top, bottom, left, right } = card.getBoundingClientRect();
    const isInSight = bottom > 0 && top < innerHeight && right > 0 && left < innerWidth;
    if (camera.has_picture && isInSight && image.complete) image.src = `api/cameras/${camera.id}/picture.jpg?${Date.now()}`;
  }
  const counts = Object.entries(Object.groupBy(cameras, ({ state }) => state));
  byId("summary").textContent = counts.map(([state, those]) => `${those.length} ${state}`).join(", ");
});
