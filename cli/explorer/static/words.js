// Numbers and bounds as text. In the JSON, an infinite bound is null.

export const lowOf = (item) => item.low ?? -Infinity;
export const highOf = (item) => item.high ?? Infinity;

export const number = (value) => String(value).replace("Infinity", "∞").replace("-", "−");
export const signed = (value) => (value > 0 ? "+" : "") + number(value);
export const interval = (item) => `[${number(lowOf(item))}, ${number(highOf(item))}]`;
export const mean = (value) => (value === null ? "" : number(value.toFixed(3)));
export const whole = (count) => count.toLocaleString("en");
export const compact = (count) => count.toLocaleString("en", { notation: "compact" });
export const counted = (count, noun, plural = "s") =>
  `${whole(count)} ${noun}${count === 1 ? "" : plural}`;
export const plies = (count) => `${whole(count)} ${count === 1 ? "ply" : "plies"}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

const SHORT_ROOT = 11;

/** A root's text, unless it is the start's and is empty or long. */
export const rootName = ({ position }, start) =>
  !position || (position === start && position.length > SHORT_ROOT) ? "the start" : position;

export function duration(seconds) {
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const two = (count) => String(Math.floor(count) % 60).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}

export function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** How far from 0 an axis must reach. Without a greatest value, its ends stand for infinity. */
export function reach(items, maxValue) {
  if (maxValue !== null) return Math.max(maxValue, 1);
  const sizes = items.flatMap((item) => [item.low, item.high]).map(Math.abs);
  return Math.ceil(Math.max(1, ...sizes) * 1.3);
}
