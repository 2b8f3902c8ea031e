const byId = (id) => document.getElementById(id);

function clock(seconds, decimals = 0) {
  const unit = 10 ** decimals;
  const ticks = Math.floor(seconds * unit + 1e-6);
  const minutes = Math.floor(ticks / (60 * unit));
  const rest = ((ticks % (60 * unit)) / unit).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

// A context for `canvas` that is cleared, sharp on any screen, and measured in CSS pixels.
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

// Points are [x, y] in shares of `element`. A press that barely moves is a click.
function onGesture(element, { move, drag, drop, click }) {
  let press = null;
  const share = (value) => Math.min(1, Math.max(0, value));
  const point = ({ clientX, clientY }) => {
    const box = element.getBoundingClientRect();
    return [share((clientX - box.left) / box.width), share((clientY - box.top) / box.height)];
  };
  const isDrag = (now) => Math.hypot(now.clientX - press.clientX, now.clientY - press.clientY) > 5;
  element.addEventListener("pointerdown", (now) => {
    press = now;
    element.setPointerCapture(now.pointerId);
  });
  element.addEventListener("pointermove", (now) => {
    move?.(point(now));
    if (press && isDrag(now)) drag(point(press), point(now));
  });
  element.addEventListener("pointerup", (now) => {
    if (press && isDrag(now)) drop(point(press), point(now));
    else if (press) click(point(now));
    press = null;
  });
  element.addEventListener("pointercancel", () => (press = null));
}
