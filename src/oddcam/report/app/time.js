// Times are seconds since 1970, and are shown on the site's clock, whatever the browser's zone is.

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

// Recordings of unknown time lie end to end from 0.
export const UNDATED_BEFORE = 3650 * DAY;
export const isDated = (time) => time >= UNDATED_BEFORE;

export const now = () => Date.now() / 1000;
export const iso = (time) => (time == null ? null : new Date(time * 1000).toISOString());
export const seconds = (text) => (Number.isNaN(Date.parse(text)) ? null : Date.parse(text) / 1000);

let zone = { name: null, offsetText: null };

// An IANA name, an offset such as "+01:00", or null for the browser's own.
export function setZone(name) {
  name ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (name === zone.name) return;
  const format =
    !/^[+-]/.test(name) && new Intl.DateTimeFormat("en", { timeZone: name, timeZoneName: "longOffset" });
  zone = { name, offsetText: (time) => (format ? format.format(time * 1000) : name) };
}

function offsetAt(time) {
  const [, sign, hours, minutes] = zone.offsetText(time).match(/([+-])(\d\d):(\d\d)/) ?? [];
  return sign ? Number(`${sign}1`) * (hours * HOUR + minutes * MINUTE) : 0;
}

export function zoneAt(time) {
  const offset = offsetAt(time);
  const utc = offset
    ? `UTC${offset < 0 ? "−" : "+"}${elapsed(Math.abs(offset)).replace(/(:00){1,2}$/, "")}`
    : "UTC";
  return zone.name.includes("/") && !zone.name.startsWith("Etc/")
    ? `${zone.name.replaceAll("_", " ")}, ${utc}`
    : utc;
}

const toWall = (time) => time + offsetAt(time);
const fromWall = (wall) => wall - offsetAt(wall - offsetAt(wall));

// As an <input type="datetime-local"> has them.
export const toInput = (time) => iso(toWall(time)).slice(0, -5);
export const fromInput = (text) => fromWall(seconds(`${text}Z`));

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export function day(time) {
  const date = new Date(toWall(time) * 1000);
  const year = date.getUTCFullYear() === new Date().getFullYear() ? "" : ` ${date.getUTCFullYear()}`;
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}${year}`;
}

export const clock = (time) => toInput(time).slice(-8);

export function elapsed(length) {
  const whole = Math.floor(length + 1e-6);
  const [minutes, rest] = [Math.floor(whole / MINUTE) % 60, whole % MINUTE].map((part) =>
    String(part).padStart(2, "0"),
  );
  return whole < HOUR ? `${Number(minutes)}:${rest}` : `${Math.floor(whole / HOUR)}:${minutes}:${rest}`;
}

export const moment = (time) => (isDated(time) ? `${day(time)}, ${clock(time)}` : elapsed(Math.max(0, time)));

export function stretch(start, end) {
  if (!isDated(start)) return `${moment(start)} – ${moment(end)}`;
  const shown = (time) => clock(time).slice(0, end - start < HOUR ? 8 : 5);
  return `${day(start)}, ${shown(start)} – ${day(start) === day(end) ? "" : `${day(end)}, `}${shown(end)}`;
}

export function duration(length) {
  if (length < 9.95) return `${+Math.max(0.1, length).toFixed(1)} s`;
  if (length < 89.5) return `${Math.round(length)} s`;
  if (length < 59.5 * MINUTE) return `${Math.round(length / MINUTE)} min`;
  return length < 2 * DAY ? `${+(length / HOUR).toFixed(1)} h` : `${Math.round(length / DAY)} days`;
}

const TICK_STEPS = [
  ...[1, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28, 91, 364].map((count) => count * DAY),
];

// At most about `most` round times of the site's clock, each with its text.
export function ticks(start, end, most) {
  const least = (end - start) / most;
  const step = TICK_STEPS.find((each) => each >= least) ?? least;
  const offset = isDated(start) ? offsetAt(start) : 0;
  const found = [];
  for (let wall = Math.ceil((start + offset) / step) * step; wall - offset <= end; wall += step) {
    // Short steps keep their length through a change of the clocks, so a repeated hour shows twice.
    const time = isDated(start) && step > HOUR ? fromWall(wall) : wall - offset;
    const isDay = isDated(start) && (step >= DAY || toWall(time) % DAY === 0);
    const text = !isDated(start)
      ? elapsed(time)
      : isDay
        ? day(time)
        : clock(time).slice(0, step < MINUTE ? 8 : 5);
    found.push({ time, text, isDay });
  }
  return found;
}
