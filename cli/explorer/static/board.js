// The position as a picture. Its moves are also links beside it, which serve the keyboard.

import { goingOn } from "./clicks.js";
import { byId, classes, html, redraw, svg } from "./dom.js";
import { arrow, at, cells, disc, frame, text, tile } from "./grid.js";
import { chessBoard, ownBoard } from "./pieces.js";
import { isConcealed, isStoresTurn, markedMove, page, stopOf } from "./state.js";
import { connectFour, goBoard, mnkBoard } from "./stones.js";
import { capital, interval, signed } from "./words.js";

const KINDS = new Map(Object.entries({ connect4: connectFour, mnk: mnkBoard, go: goBoard, chess: chessBoard, grid: ownBoard, hex: ownBoard }));
const MOST_BUTTONS = 24;

/** Says that a move is best, or its exact value. It is not round, so that it is not taken for a stone. */
function badge(cell, move, best) {
  const worth = move.fate ?? (move.low !== null && move.low === move.high ? signed(move.low) : null);
  return (best || worth) && [
    svg("rect", { x: cell.cx - 12, y: cell.cy - 7.5, width: 24, height: 15, rx: 3, class: "badge" }),
    text(cell, move.fate ? "value word" : "value", worth ?? "★"),
  ];
}

/** What lies over the pieces: the answers, the move that is half made, and an area for each cell. */
function overlay(board, moves, held, best, concealed) {
  const ways = goingOn(moves, held).filter(({ rest }) => rest.length);
  const next = Map.groupBy(ways, ({ rest }) => String(rest[0]));
  const ending = (cell) => (next.get(cell.id)?.length === 1 && next.get(cell.id)[0].rest.length === 1 ? next.get(cell.id)[0].move : null);
  const area = (cell) =>
    tile(cell, { class: classes({ area: true, live: next.has(cell.id) && !ending(cell) }), "data-cell": cell.id });
  const target = ([move, own]) => {
    if (!move) return own.map((cell) => [held.length > 0 && next.has(cell.id) && disc(cell, 5, "hint"), area(cell)]);
    const spot = own.find((cell) => cell.id === String(move.ways[0].at(-1))) ?? own[0];
    return svg(
      "g",
      { class: classes({ target: true, best: move === best }), "data-move": move.move },
      svg("title", {}, concealed ? move.label : `${move.label} ${interval(move)}`),
      own.map(area),
      svg("g", { class: "marks" }, (!concealed && badge(spot, move, move === best)) || (held.length > 0 && disc(spot, 5, "hint"))),
    );
  };
  const path = (best?.ways[0] ?? []).map((place) => at(board, place));
  const isShared = path.length === 1 && !held.length && !ending(path[0]);
  return [
    held.map((cell) => tile(at(board, cell.split(",").map(Number)), { class: "held" })),
    path.slice(1).map((cell, i) => cell.id !== path[i].id && arrow(path[i], cell)),
    isShared && svg("g", { class: "best" }, badge(path[0], best, true)),
    [...Map.groupBy(cells(board), ending)].map(target),
  ];
}

export function showBoard(here, play) {
  const { view, held } = here;
  const { drawing, position, players } = view;
  const [last, concealed, draw] = [stopOf(here).move, isConcealed(here), KINDS.get(view.board?.kind)];
  const turn = players && !position.terminal && `${capital(players[0])} to move`;
  byId("mover").textContent = [last && `Last move ${last.label}`, turn].filter(Boolean).join(" · ");

  const [moves, best] = [isStoresTurn(here) ? [] : position.moves, concealed ? null : markedMove(view)];
  const complete = goingOn(moves, held).filter(({ rest }) => !rest.length).map(({ move }) => move);
  const offered = held.length ? complete : moves.filter((move) => draw && !move.ways.length).slice(0, MOST_BUTTONS);
  const button = (move) => html("button", { class: classes({ best: move === best }), "data-id": move.move, click: () => play(move) }, move.label);
  redraw(byId("choices"), offered.map(button));
  byId("choices").hidden = !offered.length;

  if (!draw) {
    const words = drawing ?? `Key ${position.key}`;
    return redraw(byId("board"), html("pre", { class: words.includes("\n") ? null : "one-line" }, words));
  }
  const isBlack = page.you !== null && isStoresTurn(here) === (view.board.to_play === "w");
  const board = { ...view.board, flipped: view.board.kind === "chess" && isBlack };
  const lastCells = (last?.cells ?? []).map((place) => at(board, place));
  const picture = frame(board, draw(board, lastCells), overlay(board, moves, held, best, concealed));
  picture.setAttribute("aria-label", drawing);
  picture.classList.toggle("draggable", moves.some((move) => move.ways[0]?.length > 1));
  redraw(byId("board"), picture);
}
