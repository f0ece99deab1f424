// The position as a picture. Its moves are also links in the table, which serves the keyboard.

import { chessBoard } from "./chess.js";
import { byId, html } from "./dom.js";
import { connectFour, goBoard, mnkBoard } from "./stones.js";

const KINDS = new Map([
  ["connect4", { draw: connectFour, players: { x: "×", o: "○" } }],
  ["mnk", { draw: mnkBoard, players: { x: "×", o: "○" } }],
  ["go", { draw: goBoard, players: { x: "Black", o: "White" } }],
  ["chess", { draw: chessBoard, players: { w: "White", b: "Black" } }],
]);

export function showBoard({ board, drawing, position }, play) {
  const kind = KINDS.get(board?.kind);
  byId("promotion").hidden = true;
  byId("mover").textContent =
    kind && !position.terminal ? `${kind.players[board.to_play]} to move` : "";
  if (!kind) {
    byId("board").replaceChildren(html("pre", {}, drawing ?? `Key ${position.key}`));
    return;
  }
  const picture = kind.draw(board, position, play);
  picture.setAttribute("aria-label", drawing);
  byId("board").replaceChildren(picture);
}
