// Chess, and the boards of users' own games.

import { svg } from "./dom.js";
import { border, cells, disc, text, tile } from "./grid.js";
import { winningCells } from "./stones.js";

const GLYPHS = { k: "♚", q: "♛", r: "♜", b: "♝", n: "♞", p: "♟" };
const NOT_EMOJI = "\ufe0e";

const pieces = (board) => cells(board).filter((cell) => cell.sign !== ".");
const isCapital = (sign) => sign !== sign.toLowerCase();

const movable = (cell, look, ...parts) => svg("g", { class: look, "data-piece": cell.id }, parts);

export const chessBoard = (board, last) => ({
  columns: [..."abcdefgh"],
  rows: [..."87654321"],
  parts: [
    cells(board).map((cell) => tile(cell, { class: (cell.x + cell.y) % 2 ? "dark" : "light" })),
    last.map((cell) => tile(cell, { class: "last-move" })),
    pieces(board).map((cell) => {
      const glyph = GLYPHS[cell.sign.toLowerCase()] + NOT_EMOJI;
      return movable(cell, null, text(cell, `piece ${isCapital(cell.sign) ? "white" : "black"}`, glyph));
    }),
  ],
});

export function ownBoard(board, last) {
  const signs = pieces(board).map((cell) => cell.sign).join("");
  const areStones = /^([xo]*|[bw]*)$/i.test(signs);
  const hasKings = /[a-z]/.test(signs); // beside small letters, capitals must look different
  const piece = (cell) => {
    const { sign } = cell;
    if (areStones) {
      const crown = hasKings && isCapital(sign) && disc(cell, 8, "crown");
      return movable(cell, /[xb]/i.test(sign) ? "black" : "white", disc(cell, 15.5, "stone"), crown);
    }
    if (sign.toLowerCase() === sign.toUpperCase()) return movable(cell, null, text(cell, "sign", sign));
    return movable(cell, isCapital(sign) ? "white" : "black", disc(cell, 15.5, "stone"), text(cell, "sign", sign));
  };
  const side = (sign, i) => {
    const [d, isBlack] = [border(board, i), areStones ? /[xb]/i.test(sign) : !isCapital(sign)];
    return sign !== "." && [svg("path", { d, class: "side" }), svg("path", { d, class: `side ${isBlack ? "black" : "white"}` })];
  };
  // A board without `to_play` may turn round with each move.
  const marked = "to_play" in board ? last : [];
  return {
    parts: [
      board.sides?.map(side),
      cells(board).map((cell) => tile(cell, { class: "cell" })),
      winningCells(board),
      marked.slice(0, -1).map((cell) => tile(cell, { class: "trail" })),
      pieces(board).map(piece),
      marked.slice(-1).map((cell) => disc(cell, 16.5, "last-move")),
    ],
  };
}
