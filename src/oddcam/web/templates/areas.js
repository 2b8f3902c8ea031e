const AREA_COLOURS = { watch: "#35c46a", ignore: "#ff4030", corners: "#4d9aff" };
let drawing = null;

function drawAreas() {
  const canvas = byId("board").querySelector("canvas");
  const context = freshContext(canvas);
  const { watch, ignore, corners } = drawing;
  for (const [use, polygons] of Object.entries({ watch, ignore, corners: [corners] })) {
    for (const polygon of polygons) {
      const points = polygon.map(([x, y]) => [x * canvas.clientWidth, y * canvas.clientHeight]);
      context.beginPath();
      for (const point of points) context.lineTo(...point);
      context.closePath();
      context.fillStyle = `${AREA_COLOURS[use]}55`;
      context.fill();
      context.fillStyle = context.strokeStyle = AREA_COLOURS[use];
      context.stroke();
      for (const [x, y] of points) context.fillRect(x - 3, y - 3, 6, 6);
    }
  }
  byId("add-watch").disabled = byId("add-ignore").disabled = corners.length < 3;
  byId("save-areas").disabled = corners.length > 0;
}

const editAreas = guarded(async (camera) => {
  drawing = { camera: camera.id, corners: [], ...(await api(`cameras/${camera.id}/areas`)) };
  byId("editor-name").textContent = `Areas of ${camera.name}`;
  byId("editor-problem").textContent = "";
  byId("board").querySelector("img").src = `api/cameras/${camera.id}/picture.jpg?${Date.now()}`;
  byId("editor").showModal();
  drawAreas();
});

function changeDrawing(changes) {
  Object.assign(drawing, changes);
  drawAreas();
}

const addCorner = (point) => changeDrawing({ corners: [...drawing.corners, point] });
onGesture(byId("board"), { click: addCorner, drag() {}, drop: (_, point) => addCorner(point) });
new ResizeObserver(() => drawing && drawAreas()).observe(byId("board"));
for (const use of ["watch", "ignore"]) {
  byId(`add-${use}`).onclick = () => changeDrawing({ [use]: [...drawing[use], drawing.corners], corners: [] });
}
byId("clear-areas").onclick = () => changeDrawing({ watch: [], ignore: [], corners: [] });
byId("cancel-areas").onclick = () => byId("editor").close();

async function saveAreas(query = "") {
  try {
    await api(`cameras/${drawing.camera}/areas${query}`, "PUT", { watch: drawing.watch, ignore: drawing.ignore });
    byId("editor").close();
  } catch (error) {
    byId("editor-problem").textContent = `Not saved: ${error.message}.`;
    const question = "This camera has learned only part of its view. To watch more, it will forget what is usual, and raise no events until it has learned again.";
    if (error.status === 409 && confirm(question)) await saveAreas("?learn=true");
  }
}

byId("save-areas").onclick = () => saveAreas();
