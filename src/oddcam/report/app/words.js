// One word for each thing, on cards and in filters alike.

import { duration, elapsed, isDated, moment } from "./time.js";

export const KINDS = {
  speed: "Speed",
  direction: "Direction",
  presence: "Unusual place",
  appearance: "Unusual look",
  crowd: "Crowd",
  loitering: "Loitering",
  "left-object": "Left behind",
  "removed-object": "Taken away",
  "scene-change": "Scene changed",
  "view-changed": "View changed",
  rule: "Rule",
};

export const COVERAGE = {
  analysed: "Analysed",
  learning: "Learning",
  "not-analysed": "Not analysed",
  blind: "Could not see",
  damaged: "Damaged",
  gap: "No footage",
};

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) =>
  (text.startsWith("oddcam") ? text : capital(text)) + (/[.?!]$/.test(text) ? "" : ".");
export const counted = (count, thing) =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : thing.endsWith("s") ? "es" : "s"}`;

// Rounding must not lift a score that is under the threshold onto it.
export const scoreText = (score) => (score < 1 ? Math.min(score, 0.99) : score).toFixed(2);

export const fileName = (source) => source.split(/[\\/]/).findLast(Boolean);

// When an event, a track or a clip began. Without a date, that is its place in its file.
export function began({ start, source, offset }) {
  return isDated(start) || !source ? moment(start) : `${elapsed(offset)} in ${fileName(source)}`;
}

export function lengthOf({ start, end, ongoing, near_miss }) {
  if (near_miss) return "Near miss";
  return ongoing ? "Going on" : duration(end - start);
}

export const isTroubled = ({ state }) => state === "offline" || state === "blind";

// A camera's state in words, and the tone of its colour.
export function stateOf({ state, problem, learned, provisional, alarm, waiting }) {
  if (!state || state === "stored") return ["Not being watched", "quiet"];
  if (state === "following" && problem) return [capital(problem), "warning"];
  if (state === "following" && waiting) return [`Scanning, ${counted(waiting, "file")} to go`, "busy"];
  if (state === "following") return ["Following its recordings", "good"];
  if (state === "offline") return [`Offline: ${problem}`, "bad"];
  if (state === "blind") return [`Cannot see: ${problem}`, "warning"];
  if (state === "learning") return [`Learning, ${Math.floor(learned * 100)}%`, "busy"];
  if (state === "connecting") return ["Connecting", "busy"];
  if (alarm) return ["Unusual now", "bad"];
  return [provisional ? "Watching, provisional" : "Watching", "good"];
}
