// The graph around the position: a column for its parents, and one for each move ahead.

import { byId, classes, redraw, svg } from "./dom.js";
import { linkTo, placeOf } from "./places.js";
import { compact, highOf, interval, lowOf, number, shortened } from "./words.js";

const [WIDTH, HEIGHT] = [92, 34];
const [COLUMN, ROW] = [152, 46];
const [SIDE, TOP] = [34, 16];
const [LANE, LANES] = [7, 12];
const NAME_LETTERS = 11;
const LEAST_ZOOM = 0.8;
const TEXT_WIDTH = WIDTH - 8;
/** With more edges than this for each box, only those that give the picture its shape are drawn. */
const CROWDED = 1.5;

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
  const fits = Boolean(node.position) && node.position.length <= NAME_LETTERS;
  if (node.is_start && !fits) return "start";
  const fallback = node.layer === 0 ? "here" : node.key.slice(-8);
  return shortened(fits ? node.position : (node.move ?? fallback), NAME_LETTERS);
}

function bounds(node) {
  const short = (bound) => number(Math.abs(bound) < 1e4 || !isFinite(bound) ? bound : compact(bound));
  return `[${short(lowOf(node))}, ${short(highOf(node))}]`;
}

function box(node, visit, light) {
  const { x, y } = node;
  const state = node.terminal ? "game over" : node.final ? "final" : "open";
  const look = { node: true, centre: node.layer === 0, open: !node.final };
  return svg(
    "a",
    {
      ...linkTo(placeOf(node), () => visit(node)), class: classes(look), "data-id": node.key,
      pointerenter: () => light(node), focus: () => light(node), pointerleave: () => light(null), blur: () => light(null),
    },
    svg("title", {}, `${node.position === "" ? "start" : (node.position ?? node.key)}: ${interval(node)}, ${state}`),
    svg("rect", { x: x - WIDTH / 2, y: y - HEIGHT / 2, width: WIDTH, height: HEIGHT, rx: 6 }),
    svg("text", { x, y: y - 7, class: "name" }, name(node)),
    svg("text", { x, y: y + 8 }, bounds(node)),
    node.hidden > 0 && svg("text", { x: x + WIDTH / 2 - 2, y: y + HEIGHT / 2 + 6, class: "more" }, `+${node.hidden}`),
  );
}

const arrowhead = (id) =>
  svg(
    "marker",
    { id, markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: "auto", markerUnits: "userSpaceOnUse" },
    svg("path", { d: "M0 0.5L8 4L0 7.5z" }),
  );

/** Best moves, a way round each loop, and for each box one edge that joins it to the rest. */
function outline(nodes, edges, byKey) {
  if (edges.length <= CROWDED * nodes.length) return edges;
  const [start, end] = ["from", "to"].map((side) => (edge) => byKey.get(edge[side]).layer);
  const forward = edges.filter((edge) => end(edge) === start(edge) + 1);
  const joining = nodes.map(({ key, layer }) => forward.find((edge) => edge[layer < 0 ? "from" : "to"] === key));
  const isBest = (edge) => edge.best && (start(edge) === 0 || forward.includes(edge));
  return edges.filter((edge) => edge.round || isBest(edge) || joining.includes(edge));
}

export function showGraph({ nodes, edges }, visit) {
  const [width, floor] = layOut(nodes);
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const span = ({ from, to }) => Math.abs(byKey.get(from).x - byKey.get(to).x);
  const drawn = outline(nodes, edges, byKey);
  const long = [...new Set([...drawn, ...edges])].filter((edge) => span(edge) > COLUMN);
  const height = floor + Math.min(long.length, LANES) * LANE;
  const arrow = (edge) => {
    const { best, loop, left_out } = edge;
    const [a, b, lane] = [byKey.get(edge.from), byKey.get(edge.to), long.indexOf(edge)];
    return svg(
      "path",
      {
        d: lane < 0 ? course(a, b) : detour(a, b, lane % LANES, floor),
        class: classes({ edge: true, best, loop, spare: !drawn.includes(edge), "left-out": left_out }),
        "marker-end": `url(#${loop ? "loop" : best ? "best" : "plain"}-head)`,
      },
      svg("title", {}, left_out ? `by way of ${left_out} more` : edge.moves.join(", ")),
    );
  };
  const arrows = edges.map(arrow);
  const light = (node) =>
    edges.forEach(({ from, to }, i) => arrows[i].classList.toggle("lit", [from, to].includes(node?.key)));
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, role: "group", "aria-label": "Nearby positions" },
    svg("defs", {}, ["plain-head", "best-head", "loop-head"].map(arrowhead)),
    arrows,
    nodes.map((node) => box(node, visit, light)),
  );
  picture.style.minWidth = `${width * LEAST_ZOOM}px`;
  const [frame, centre] = [byId("graph"), nodes.find((node) => node.layer === 0)];
  const [isNew, scrolled] = [frame.dataset.centre !== centre.key, frame.scrollLeft];
  redraw(frame, picture);
  frame.dataset.centre = centre.key;
  frame.scrollLeft = isNew ? (centre.x / width) * frame.scrollWidth - frame.clientWidth / 2 : scrolled;
  for (const text of picture.querySelectorAll(".node text")) {
    if (text.getComputedTextLength() <= TEXT_WIDTH) continue;
    text.setAttribute("textLength", TEXT_WIDTH);
    text.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
}
