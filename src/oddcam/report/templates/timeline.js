const AXIS_HEIGHT = 18;
const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 259200, 604800];

function colour(name) {
  const probe = byId("timeline");
  probe.style.color = `var(--${name})`;
  return getComputedStyle(probe).color;
}

// The highest score under each pixel, so that no peak is lost however long the footage is.
function columnScores(sources, width, toX) {
  const columns = new Float32Array(width);
  for (const { times, scores, offset, duration, damage } of sources) {
    times.forEach((time, i) => {
      const unread = damage.find(([start]) => start >= time)?.[0] ?? duration;
      const first = Math.floor(toX(offset + time));
      const last = Math.max(first, Math.ceil(toX(offset + Math.min(times[i + 1] ?? duration, unread))) - 1);
      for (let x = Math.max(0, first); x <= Math.min(width - 1, last); x++) {
        columns[x] = Math.max(columns[x], scores[i]);
      }
    });
  }
  return columns;
}

function drawAxis(context, sources, [from, to], toX, width, floor, nameOf) {
  context.font = "12px system-ui, sans-serif";
  const [text, line, alarm] = [colour("muted"), colour("line"), colour("alarm")];
  const step = TICK_SECONDS.find((seconds) => (seconds / (to - from)) * width > 100) ?? to - from;
  let free = 0;
  const label = (words, x, end) => {
    const right = x + context.measureText(words).width + 10;
    if (x < free || right > end + 6) return;
    context.fillStyle = text;
    context.fillRect(x, floor, 1, 5);
    context.fillText(words, x + 3, floor + 14);
    free = right;
  };
  for (const { offset, duration, damage, unjudged = damage, shortName, startedAt } of sources) {
    if (offset > to || offset + duration < from) continue;
    const [left, right] = [Math.max(0, toX(offset)), Math.min(width, toX(offset + duration))];
    context.fillStyle = line;
    if (right - left > 4) context.fillRect(left, 0, 1, floor);
    context.fillStyle = alarm;
    for (const [start, end] of unjudged) {
      context.fillRect(toX(offset + start), floor, Math.max(2, toX(offset + end) - toX(offset + start)), 3);
    }
    // A recorder's segments are too narrow for a label each, so theirs may run over the next ones.
    if (sources.length > 1 && startedAt) label(`${shortName} ${nameOf({ startedAt }, 0)}`, left, width);
    else if (sources.length > 1) label(shortName, left, right);
    for (let time = Math.max(0, Math.ceil((from - offset) / step)) * step; time < duration && offset + time < to; time += step) {
      label(nameOf({ offset, startedAt }, time), toX(offset + time), right);
    }
  }
}

// `view` is the stretch to show, and `marked` one to shade, both as [from, to].
function drawTimeline(sources, view, marked, nameOf = (source, time) => clock(time)) {
  const canvas = byId("timeline");
  const context = freshContext(canvas);
  const [width, floor] = [canvas.clientWidth, canvas.clientHeight - AXIS_HEIGHT];
  const toX = (seconds) => ((seconds - view[0]) / (view[1] - view[0])) * width;
  const columns = columnScores(sources, width, toX);
  // Above the threshold the scale is logarithmic, so that one huge score flattens nothing else.
  const squash = (score) => (score < 1 ? score : 1 + Math.log(score));
  const top = Math.max(1.3, squash(Math.max(...columns)) * 1.05);
  const toY = (score) => floor * (1 - squash(score) / top);

  const [calm, alarm] = [colour("muted"), colour("alarm")];
  columns.forEach((score, x) => {
    context.fillStyle = score >= 1 ? alarm : calm;
    context.globalAlpha = score >= 1 ? 1 : 0.4;
    context.fillRect(x, toY(score), 1, floor - toY(score));
  });
  if (marked) {
    const [left, size] = [toX(marked[0]) - 2, toX(marked[1]) - toX(marked[0]) + 4];
    context.fillStyle = colour("accent");
    context.globalAlpha = 0.2;
    context.fillRect(left, 0, size, floor);
    context.globalAlpha = 1;
    context.fillRect(left, 0, size, 3);
  }
  context.globalAlpha = 1;
  context.strokeStyle = colour("text");
  context.setLineDash([4, 4]);
  context.beginPath();
  context.moveTo(0, toY(1));
  context.lineTo(width, toY(1));
  context.stroke();
  drawAxis(context, sources, view, toX, width, floor, nameOf);
}
