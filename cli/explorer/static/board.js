// The position as a picture. Its moves are also links in the table, which serves the keyboard.

import { chessBoard } from "./chess.js";
import { byId, html } from "./dom.js";
import { connectFour, goBoard, mnkBoard } from "./stones.js";

const KINDS = new Map([["connect4", connectFour], ["mnk", mnkBoard], ["go", goBoard], ["chess", chessBoard]]);

/** `last` is the name of the move that led here, if that is known. */
export function showBoard({ board, drawing, position, mover, fates }, last, play) {
  const draw = KINDS.get(board?.kind);
  const turn = mover && !position.terminal && `${mover[0].toUpperCase()}${mover.slice(1)} to move`;
  byId("promotion").hidden = true;
  byId("mover").textContent = [last && `Last move ${last}`, turn].filter(Boolean).join(" · ");
  if (!draw) {
    const text = drawing ?? `Key ${position.key}`;
    byId("board").replaceChildren(html("pre", { class: text.includes("\n") ? null : "one-line" }, text));
    return;
  }
  const moves = position.moves.map((move, i) => ({ ...move, fate: fates[i] }));
  const picture = draw(board, { ...position, moves }, last, play);
  picture.setAttribute("aria-label", drawing);
  byId("board").replaceChildren(picture);
}
