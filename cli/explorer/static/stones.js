// Connect Four, m,n,k and Go.

import { svg } from "./dom.js";
import { CELL, cells, disc, frame, middle, square, target } from "./grid.js";

const ALL_EDGES = ["top", "right", "bottom", "left"];

/** A cross or a ring, so that the players differ by more than colour. */
function mark(cell, r) {
  if (cell.sign === "o") return disc(cell, r, "mark o");
  const d = `M${middle(cell.x) - r} ${middle(cell.y) - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
  return svg("path", { d, class: "mark x" });
}

const stones = (board) => cells(board).filter((cell) => cell.sign !== ".");

/** Rings the topmost stone that has the last move's name: in Connect Four, a whole column has. */
function lastMove(board, last, r) {
  const cell = stones(board).find((stone) => last && stone.name === last);
  return cell && disc(cell, r, "last-move");
}

const winningRow = ({ winning = [] }) => winning.map(([x, y]) => square({ x, y }, { class: "winning" }));

/** Go's usual mark for the stones that a problem is about. */
const atStake = ({ rows, at_stake = [] }) =>
  at_stake.map(([x, y]) =>
    svg("path", { d: `M${middle(x)} ${middle(y) - 10}l9 15.5h-18z`, class: `at-stake ${rows[y][x]}` }),
  );

function pointTargets(board, position, play) {
  const moves = new Map(position.moves.map((move) => [move.move, move]));
  return cells(board)
    .filter((cell) => moves.has(cell.name))
    .map((cell) => target(cell, moves.get(cell.name), position, play));
}

export function connectFour(board, position, last, play) {
  const columns = board.points[0];
  const targets = position.moves.map((move) => {
    const x = columns.indexOf(move.move);
    const y = board.rows.findLastIndex((row) => row[x] === ".");
    const area = square({ x, y: 0 }, { class: "area", height: board.rows.length * CELL });
    return target({ x, y }, move, position, play, area);
  });
  return frame(
    board, columns, [],
    winningRow(board),
    cells(board).map((cell) => disc(cell, 16, cell.sign === "." ? "hole" : `stone ${cell.sign}`)),
    stones(board).map((cell) => mark(cell, cell.sign === "x" ? 5.5 : 6.5)),
    lastMove(board, last, 17.5),
    targets,
  );
}

export function mnkBoard(board, position, last, play) {
  return frame(
    board,
    board.points[0].map((name) => name[0]),
    board.points.map(([name]) => name.slice(1)),
    cells(board).map((cell) => square(cell, { class: "cell" })),
    winningRow(board),
    stones(board).map((cell) => mark(cell, cell.sign === "x" ? 9.5 : 11)),
    lastMove(board, last, 17.5),
    pointTargets(board, position, play),
  );
}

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

export function goBoard(board, position, last, play) {
  const outside = cells(board).filter((cell) => cell.name === null);
  return frame(
    board, board.columns ?? [], board.row_labels ?? [],
    goLines(board),
    outside.map((cell) => square(cell, { class: "outside" })),
    stones(board).map((cell) => disc(cell, 18.5, `stone ${cell.sign}`)),
    atStake(board),
    lastMove(board, last, 14),
    pointTargets(board, position, play),
  );
}
