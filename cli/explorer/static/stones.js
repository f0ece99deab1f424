// Connect Four, m,n,k and Go.

import { svg } from "./dom.js";
import { at, CELL, cells, disc, middle, tile } from "./grid.js";

const ALL_EDGES = ["top", "right", "bottom", "left"];

/** A cross or a ring, so that the players differ by more than colour. */
function mark(cell, r) {
  if (cell.sign === "o") return disc(cell, r, "mark o");
  const d = `M${cell.cx - r} ${cell.cy - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
  return svg("path", { d, class: "mark x" });
}

const stones = (board) => cells(board).filter((cell) => cell.sign !== ".");

export const winningCells = (board) => (board.winning ?? []).map((place) => tile(at(board, place), { class: "winning" }));

/** Go's usual mark for the stones that a problem is about. */
const atStake = (board) =>
  (board.at_stake ?? [])
    .map((place) => at(board, place))
    .map(({ cx, cy, sign }) => svg("path", { d: `M${cx} ${cy - 10}l9 15.5h-18z`, class: `at-stake ${sign}` }));

export const connectFour = (board, last) => ({
  columns: board.points[0],
  parts: [
    winningCells(board),
    cells(board).map((cell) => disc(cell, 16, cell.sign === "." ? "hole" : `stone ${cell.sign}`)),
    stones(board).map((cell) => mark(cell, cell.sign === "x" ? 5.5 : 6.5)),
    last.map((cell) => disc(cell, 17.5, "last-move")),
  ],
});

export const mnkBoard = (board, last) => ({
  columns: board.points[0].map((name) => name[0]),
  rows: board.points.map(([name]) => name.slice(1)),
  parts: [
    cells(board).map((cell) => tile(cell, { class: "cell" })),
    winningCells(board),
    stones(board).map((cell) => mark(cell, cell.sign === "x" ? 9.5 : 11)),
    last.map((cell) => disc(cell, 17.5, "last-move")),
  ],
});

/** A problem shows part of a board, so its lines run off the sides that are not edges. */
function goLines({ rows, edges = ALL_EDGES }) {
  const inset = (edge) => (edges.includes(edge) ? CELL / 2 : 0);
  const [left, right] = [inset("left"), rows[0].length * CELL - inset("right")];
  const [top, bottom] = [inset("top"), rows.length * CELL - inset("bottom")];
  const sides = {
    top: `M${left} ${top}H${right}`,
    right: `M${right} ${top}V${bottom}`,
    bottom: `M${left} ${bottom}H${right}`,
    left: `M${left} ${top}V${bottom}`,
  };
  const across = rows.map((_, y) => `M${left} ${middle(y)}H${right}`);
  const down = [...rows[0]].map((_, x) => `M${middle(x)} ${top}V${bottom}`);
  return [
    svg("path", { d: [...across, ...down].join(""), class: "lines" }),
    svg("path", { d: edges.map((edge) => sides[edge]).join(""), class: "lines edge" }),
  ];
}

export const goBoard = (board, last) => ({
  parts: [
    goLines(board),
    cells(board).map((cell) => board.points[cell.y][cell.x] === null && tile(cell, { class: "outside" })),
    stones(board).map((cell) => disc(cell, 18.5, `stone ${cell.sign}`)),
    atStake(board),
    last.map((cell) => disc(cell, 14, "last-move")),
  ],
});
