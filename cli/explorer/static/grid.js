// What all boards share. A cell is CELL wide, and (x, y) counts cells from the top left.

import { classes, svg } from "./dom.js";
import { interval, signed } from "./words.js";

export const CELL = 40;
const MARGIN = 18;
const GREATEST_ZOOM = 2.2;

export const middle = (index) => (index + 0.5) * CELL;

export const cells = (board) =>
  board.rows.flatMap((row, y) => [...row].map((sign, x) => ({ x, y, sign, name: board.points[y][x] })));

export const square = ({ x, y }, attributes) =>
  svg("rect", { x: x * CELL, y: y * CELL, width: CELL, height: CELL, ...attributes });

export const disc = ({ x, y }, r, name) =>
  svg("circle", { cx: middle(x), cy: middle(y), r, class: name });

export const text = ({ x, y }, name, words) =>
  svg("text", { x: middle(x), y: middle(y), class: name }, words);

/** The whole picture: a ground, the parts, and names for the columns and rows. */
export function frame(board, columns, rows, ...parts) {
  const [width, height] = [board.rows[0].length * CELL, board.rows.length * CELL];
  const box = [-MARGIN, -2, width + 2 * MARGIN, height + MARGIN + 2];
  const label = (x, y, name) => svg("text", { x, y, class: "label" }, name);
  return svg(
    "svg",
    { class: `board ${board.kind}`, role: "img", viewBox: box.join(" "), width: box[2] * GREATEST_ZOOM },
    svg("rect", { width, height, rx: 5, class: "ground" }),
    columns.map((name, x) => label(middle(x), height + MARGIN / 2 + 1, name)),
    rows.map((name, y) => label(-MARGIN / 2, middle(y), name)),
    parts,
  );
}

/** Not round, so that it cannot be taken for a stone. */
const badge = ({ x, y }) =>
  svg("rect", { x: middle(x) - 12, y: middle(y) - 7.5, width: 24, height: 15, rx: 3, class: "badge" });

/** A move to click, marked at `cell` if it is best or its value is exact. */
export function target(cell, move, position, play, area = square(cell, { class: "area" })) {
  const best = move.move === position.best_move;
  const exact = move.low !== null && move.low === move.high;
  const worth = move.fate ?? (exact ? signed(move.low) : null);
  return svg(
    "g",
    { class: classes({ target: true, best }), "data-move": move.move, click: () => play(move) },
    svg("title", {}, `${move.move} ${interval(move)}`),
    area,
    (best || worth) && [badge(cell), text(cell, move.fate ? "value word" : "value", worth ?? "★")],
  );
}
