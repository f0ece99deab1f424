// The graph around the position: a column for its parents, and one for each move ahead.

import { byId, classes, redraw, svg } from "./dom.js";
import { linkTo, placeOf } from "./places.js";
import { interval, shortened } from "./words.js";

const [WIDTH, HEIGHT] = [84, 34];
const [COLUMN, ROW] = [144, 46];
const [SIDE, TOP] = [34, 16];
const [LANE, LANES] = [7, 12];
const NAME_LETTERS = 11;
const LEAST_ZOOM = 0.8;

/** Gives each node the x and y of its middle, and returns the picture's size. */
function layOut(nodes) {
  const layers = [...new Set(nodes.map((node) => node.layer))].sort((a, b) => a - b);
  const columns = layers.map((layer) => nodes.filter((node) => node.layer === layer));
  const height = Math.max(...columns.map((column) => column.length), 2) * ROW + 2 * TOP;
  columns.forEach((column, i) => {
    const gap = Math.min((height - 2 * TOP) / column.length, 1.6 * ROW);
    column.forEach((node, j) => {
      node.x = SIDE + WIDTH / 2 + i * COLUMN;
      node.y = height / 2 + (j - (column.length - 1) / 2) * gap;
    });
  });
  return [2 * SIDE + WIDTH + (columns.length - 1) * COLUMN, height];
}

/** Forward edges join the middles of facing sides; the others keep off them, a little lower. */
function course(a, b) {
  const [side, off] = [WIDTH / 2, 9];
  if (a === b) return `M${a.x - off} ${a.y - HEIGHT / 2}c${-off} -15 ${3 * off} -15 ${2 * off} 0`;
  if (a.x === b.x) {
    const way = a.y < b.y ? 1 : -1;
    const [x, bend] = [a.x + way * side, way * (22 + Math.min(Math.abs(a.y - b.y) / 12, 18))];
    const [y1, y2] = [a.y + way * off, b.y - way * off];
    return `M${x} ${y1}C${x + bend} ${y1} ${x + bend} ${y2} ${x} ${y2}`;
  }
  const way = Math.sign(b.x - a.x);
  const drop = way < 0 ? off : 0;
  const [x1, y1, x2, y2] = [a.x + way * side, a.y + drop, b.x - way * side, b.y + drop];
  const bend = (way * (COLUMN - WIDTH)) / 2;
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}

/** An edge past other columns goes round them, by a lane of its own below all the boxes. */
function detour(a, b, lane, floor) {
  const way = Math.sign(b.x - a.x);
  const [x1, x2] = [a.x + (way * WIDTH) / 2, b.x - (way * WIDTH) / 2];
  const out = way * (12 + (lane % 4) * 4);
  const drop = HEIGHT / 2 - 4;
  return `M${x1} ${a.y + drop}h${out}V${floor + lane * LANE}H${x2 - out}V${b.y + drop}H${x2}`;
}

function name(node) {
  if (node.position === "") return "start";
  const fits = node.position !== null && node.position.length <= NAME_LETTERS;
  const fallback = node.layer === 0 ? "here" : node.key.slice(-8);
  return shortened(fits ? node.position : (node.move ?? fallback), NAME_LETTERS);
}

function box(node, visit) {
  const { x, y } = node;
  const state = node.terminal ? "game over" : node.final ? "final" : "open";
  const look = { node: true, centre: node.layer === 0, open: !node.final };
  return svg(
    "a",
    { ...linkTo(placeOf(node), () => visit(node)), class: classes(look), "data-id": node.key },
    svg("title", {}, `${node.position === "" ? "start" : (node.position ?? node.key)}: ${interval(node)}, ${state}`),
    svg("rect", { x: x - WIDTH / 2, y: y - HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 6 }),
    svg("text", { x, y: y - 7, class: "name" }, name(node)),
    svg("text", { x, y: y + 8 }, shortened(interval(node), NAME_LETTERS + 2)),
    node.hidden > 0 && svg("text", { x: x + WIDTH / 2 + 3, y: y - 13, class: "more" }, `+${node.hidden}`),
  );
}

const arrowhead = (id) =>
  svg(
    "marker",
    { id, markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: "auto", markerUnits: "userSpaceOnUse" },
    svg("path", { d: "M0 0.5L8 4L0 7.5z" }),
  );

export function showGraph({ nodes, edges }, visit) {
  const [width, floor] = layOut(nodes);
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const span = ({ from, to }) => Math.abs(byKey.get(from).x - byKey.get(to).x);
  const long = edges.filter((edge) => span(edge) > COLUMN).sort((a, b) => span(a) - span(b));
  const height = floor + Math.min(long.length, LANES) * LANE;
  const arrow = (edge) => {
    const { best, loop } = edge;
    const [a, b, lane] = [byKey.get(edge.from), byKey.get(edge.to), long.indexOf(edge)];
    return svg(
      "path",
      {
        d: lane < 0 ? course(a, b) : detour(a, b, lane % LANES, floor),
        class: classes({ edge: true, best, loop }),
        "marker-end": `url(#${loop ? "loop" : best ? "best" : "plain"}-head)`,
      },
      svg("title", {}, edge.moves.join(", ")),
    );
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": "Nearby positions" },
    svg("defs", {}, ["plain-head", "best-head", "loop-head"].map(arrowhead)),
    edges.map(arrow),
    nodes.map((node) => box(node, visit)),
  );
  picture.style.minWidth = `${width * LEAST_ZOOM}px`;
  redraw(byId("graph"), picture);
}
