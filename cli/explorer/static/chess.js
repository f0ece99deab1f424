// Chess: click a piece, then its square, then the piece to promote to if there is a choice.

import { byId, html, svg } from "./dom.js";
import { cells, disc, frame, middle, square, text } from "./grid.js";

const GLYPHS = { k: "♚", q: "♛", r: "♜", b: "♝", n: "♞", p: "♟" };
const NOT_EMOJI = "\ufe0e";
const PROMOTIONS = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };

const from = (uci) => uci.slice(0, 2);
const to = (uci) => uci.slice(2, 4);

function piece(cell) {
  const kind = cell.sign.toLowerCase();
  return text(cell, `piece ${kind === cell.sign ? "black" : "white"}`, GLYPHS[kind] + NOT_EMOJI);
}

function arrow(start, end) {
  const [x, y] = [middle(start.x), middle(start.y)];
  const [dx, dy] = [middle(end.x) - x, middle(end.y) - y];
  const neck = Math.hypot(dx, dy) - 13;
  return svg("path", {
    d: `M12 -3H${neck}v-6l13 9l-13 9v-6H12z`,
    transform: `translate(${x} ${y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`,
    class: "arrow",
  });
}

function offerPromotions(moves, play) {
  const buttons = Object.entries(PROMOTIONS).map(([letter, name]) =>
    html("button", { click: () => play(moves.find((move) => move.move[4] === letter)) }, name),
  );
  byId("promotion").replaceChildren(...buttons);
  byId("promotion").hidden = false;
  buttons[0].focus();
}

export function chessBoard(board, position, last, play) {
  const squares = new Map(cells(board).map((cell) => [cell.name, cell]));
  const hints = svg("g");
  let held = [];

  function click(cell) {
    const chosen = held.filter((move) => to(move.move) === cell.name);
    if (chosen.length) return chosen.length > 1 ? offerPromotions(chosen, play) : play(chosen[0]);
    const again = held.some((move) => from(move.move) === cell.name);
    held = again ? [] : position.moves.filter((move) => from(move.move) === cell.name);
    byId("promotion").hidden = true;
    hints.replaceChildren(
      ...held.slice(0, 1).map(() => square(cell, { class: "held" })),
      ...held.map((move) => disc(squares.get(to(move.move)), 5, "hint")),
    );
  }

  const all = [...squares.values()];
  const best = position.best_move;
  return frame(
    board, [..."abcdefgh"], [..."87654321"],
    all.map((cell) => square(cell, { class: (cell.x + cell.y) % 2 ? "dark" : "light" })),
    last && [from(last), to(last)].map((name) => square(squares.get(name), { class: "last-move" })),
    best && arrow(squares.get(from(best)), squares.get(to(best))),
    all.filter((cell) => cell.sign !== ".").map(piece),
    hints,
    all.map((cell) => square(cell, { class: "area", "data-square": cell.name, click: () => click(cell) })),
  );
}
