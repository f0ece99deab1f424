// A root's bounds closing, and the nodes and playouts growing, from the log of batches.

import { html, svg } from "./dom.js";
import { compact, highOf, interval, lowOf, number, reach, rootName, shortened, whole } from "./words.js";

const [WIDTH, HEIGHT] = [400, 124];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 362, 10, 100];

const scale = (from, to, start, end) => (value) =>
  start + (end - start) * Math.max(0, Math.min(1, (value - from) / (to - from || 1)));

const label = (x, y, name, text) => svg("text", { x, y, class: name }, text);

function figure(id, caption, last, ticks, ...parts) {
  return html(
    "figure",
    { id },
    html("figcaption", {}, caption),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${caption}, by batch` },
      ticks.map(([y, text]) => [
        svg("path", { d: `M${LEFT} ${y}H${RIGHT}`, class: "rule" }),
        label(LEFT - 7, y, "end", text),
      ]),
      label(LEFT, HEIGHT - 9, "start", "0"),
      label(RIGHT, HEIGHT - 9, "end", `batch ${whole(last.number)}`),
      parts,
    ),
  );
}

/** A bound holds until a later batch moves it, so its line goes in steps. */
const steps = (points) => points.flatMap(([x, y], i) => (i ? [[x, points[i - 1][1]], [x, y]] : [[x, y]]));

function boundsPlot({ history, max_value, last_root, start }, x) {
  const last = history.at(-1);
  const own = history.filter((batch) => batch.key === last.key);
  const end = reach(own, max_value);
  const y = scale(-end, end, BOTTOM, TOP);
  // Before a store's first batch nothing is known, which is where its first root starts from.
  const known = own[0].number === 1 ? [{ number: 0, low: null, high: null }, ...own] : own;
  const [lows, highs] = [lowOf, highOf].map((bound) =>
    steps(known.map((batch) => [x(batch.number), y(bound(batch))])),
  );
  const [low, high] = [y(lowOf(last)), y(highOf(last))];
  const apart = Math.max(0, 6 - (low - high) / 2);
  const root = shortened(last_root ? rootName(last_root, start) : last.key, 28);
  return figure(
    "bounds-plot",
    `Bounds of ${root}: ${interval(last)}`,
    last,
    [-1, 0, 1].map((side) => [y(side * end), number(side && side * (max_value ?? Infinity))]),
    svg("polygon", { points: [...highs, ...lows.toReversed()].join(" "), class: "fill" }),
    svg("polyline", { points: highs.join(" "), class: "trace high" }),
    svg("polyline", { points: lows.join(" "), class: "trace low" }),
    [low, high].map((cy) => svg("circle", { cx: RIGHT, cy, r: 3 })),
    label(RIGHT + 8, high - apart, "start", "high"),
    label(RIGHT + 8, low + apart, "start", "low"),
  );
}

function growthPlot(id, name, history, count, x) {
  const last = history.at(-1);
  const most = Math.max(1, ...history.map(count));
  const unit = Math.max(2, 10 ** Math.floor(Math.log10(most)));
  const top = Math.ceil(most / unit) * unit;
  const y = scale(0, top, BOTTOM, TOP);
  const points = [[LEFT, BOTTOM], ...history.map((batch) => [x(batch.number), y(count(batch))])];
  return figure(
    id,
    `${name}: ${whole(count(last))}`,
    last,
    [0, top / 2, top].map((tick) => [y(tick), compact(tick)]),
    svg("polygon", { points: [...points, [RIGHT, BOTTOM]].join(" "), class: "fill" }),
    svg("polyline", { points: points.join(" "), class: "trace" }),
    svg("circle", { cx: RIGHT, cy: y(count(last)), r: 3 }),
  );
}

export function plots(overview) {
  const last = overview.history.at(-1);
  if (!last) return html("p", { class: "note" }, "No batch has been committed yet.");
  const x = scale(0, last.number, LEFT, RIGHT);
  const own = overview.history.filter((batch) => batch.key === last.key);
  return [
    last.key !== null && boundsPlot(overview, x),
    last.visits > 0 && growthPlot("playouts-plot", "Its playouts", own, (batch) => batch.visits, x),
    growthPlot("nodes-plot", "Nodes", overview.history, (batch) => batch.nodes, x),
  ];
}
