// What all boards share. A cell is CELL wide, and (x, y) counts cells from the top left.

import { svg } from "./dom.js";

export const CELL = 40;
const RIM = 5;
const GREATEST_ZOOM = 2.4;
/** So that coordinates can be read on a phone, their size grows with the board's. */
const [LEAST_LETTER, LETTERS_ACROSS, GREATEST_LETTER] = [9, 30, 26];
/** A hexagon stands on a corner, which is this far from its middle. */
const CORNER = CELL / Math.sqrt(3);
/** Corners, clockwise from the top and from the top left. */
const HEXAGON = [[0, -1], [1, -0.5], [1, 0.5], [0, 1], [-1, 0.5], [-1, -0.5]].map(([x, y]) => [(x * CELL) / 2, y * CORNER]);
const SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map((corner) => corner.map((way) => (way * CELL) / 2));

export const middle = (index) => (index + 0.5) * CELL;

const sizeOf = ({ rows }) => [[...rows[0]].length, rows.length];

/** A cell, with its middle in the picture. */
export function at(board, [x, y]) {
  const [[width, height], hex] = [sizeOf(board), board.kind === "hex"];
  const [column, row] = board.flipped ? [width - 1 - x, height - 1 - y] : [x, y];
  const [cx, cy] = hex ? [middle(column + row / 2), CORNER * (1 + 1.5 * row)] : [middle(column), middle(row)];
  return { x, y, cx, cy, hex, id: `${x},${y}`, sign: [...(board.rows[y] ?? "")][x] };
}

export const cells = (board) =>
  board.rows.flatMap((row, y) => [...row].map((_, x) => at(board, [x, y]))).filter((cell) => cell.sign !== " ");

export function tile({ cx, cy, hex }, attributes) {
  if (!hex) return svg("rect", { x: cx - CELL / 2, y: cy - CELL / 2, width: CELL, height: CELL, ...attributes });
  return svg("polygon", { points: HEXAGON.map(([x, y]) => [cx + x, cy + y]).join(" "), ...attributes });
}

/** A path along the outer edges of the cells on the top (0), right, bottom or left (3) side. */
export function border(board, side) {
  const [width, height] = sizeOf(board);
  const isOn = ({ x, y }) => [y === 0, x === width - 1, y === height - 1, x === 0][side];
  const hex = board.kind === "hex";
  const corners = hex ? HEXAGON : SQUARE;
  const outer = ({ y }) => {
    if (!hex) return [side, (side + 1) % 4];
    return [[5, 0, 1], y > 0 ? [0, 1, 2] : [1, 2], [2, 3, 4], y < height - 1 ? [3, 4, 5] : [4, 5]][side];
  };
  const stretch = (cell) => `M${outer(cell).map((i) => [cell.cx + corners[i][0], cell.cy + corners[i][1]]).join("L")}`;
  return cells(board).filter(isOn).map(stretch).join("");
}

export const disc = ({ cx, cy }, r, name) => svg("circle", { cx, cy, r, class: name });

export const text = ({ cx, cy }, name, words) => svg("text", { x: cx, y: cy, class: name }, words);

export function arrow(start, end) {
  const [dx, dy] = [end.cx - start.cx, end.cy - start.cy];
  const neck = Math.hypot(dx, dy) - 13;
  return svg("path", {
    d: `M12 -3H${neck}v-6l13 9l-13 9v-6H12z`,
    transform: `translate(${start.cx} ${start.cy}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`,
    class: "arrow",
  });
}

/** The whole picture: a ground, the parts, and names for the columns and rows. */
export function frame(board, { columns = board.columns ?? [], rows = board.row_labels ?? [], parts }, ...more) {
  const [[across, down], hex] = [sizeOf(board), board.kind === "hex"];
  const [width, height] = hex ? [(across + (down - 1) / 2) * CELL, CORNER * (0.5 + 1.5 * down)] : [across * CELL, down * CELL];
  const letter = Math.min(Math.max(LEAST_LETTER, Math.max(width, height) / LETTERS_ACROSS), GREATEST_LETTER);
  const side = RIM + letter * Math.max(0, ...rows.map((name) => 0.5 + 0.6 * name.length));
  const foot = RIM + (columns.length ? 1.6 * letter : 0);
  const box = [-side, -RIM, width + side + Math.min(side, CELL / 3), height + foot + RIM];
  const label = (x, y, name) => svg("text", { x, y, class: "label", "font-size": letter }, name);
  const left = (y) => (hex ? at(board, [0, y]).cx - CELL / 2 : 0) - (side + RIM) / 2;
  return svg(
    "svg",
    { class: `board ${board.kind}`, role: "img", viewBox: box.join(" "), width: box[2] * GREATEST_ZOOM },
    svg("rect", { width, height, rx: 5, class: "ground" }),
    columns.map((name, x) => label(at(board, [x, down - 1]).cx, height + (foot + RIM) / 2, name)),
    rows.map((name, y) => label(left(y), at(board, [0, y]).cy, name)),
    parts,
    more,
  );
}
