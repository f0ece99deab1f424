// Moves by clicking and dragging. A cell is "x,y", and `held` has those of a move that is half made.

import { byId } from "./dom.js";

const DRAG_PIXELS = 6;

/** The ways of making a move that begin with these cells, each with the cells that are left. */
export const goingOn = (moves, held) =>
  moves.flatMap((move) =>
    move.ways
      .filter((way) => held.every((cell, i) => String(way[i]) === cell))
      .map((way) => ({ move, rest: way.slice(held.length) })),
  );

/** What a click leads to: a `move`, or the cells that are then `held`. */
export function afterClick(moves, held, cell) {
  const tries = held.at(-1) === cell ? [[...held, cell]] : [[...held, cell], [cell]];
  for (const cells of tries) {
    const ways = goingOn(moves, cells);
    if (ways.length === 1 && !ways[0].rest.length) return { move: ways[0].move, held: [] };
    if (ways.length) return { held: cells };
  }
  return { held: [] };
}

const cellOf = (element) => element?.closest("[data-cell]")?.dataset.cell;

/** `lift(cell)` says whether a piece can be dragged from there. Letting go of it is a click. */
export function listen(click, lift) {
  const board = byId("board");
  let [drag, dropped] = [null, false];
  board.addEventListener("click", (event) => {
    if (cellOf(event.target) && !dropped) click(cellOf(event.target));
  });
  board.addEventListener("pointerdown", (event) => {
    const cell = cellOf(event.target);
    [drag, dropped] = [cell && event.button === 0 ? { cell, x: event.clientX, y: event.clientY } : null, false];
  });
  addEventListener("pointermove", (event) => {
    if (!drag) return;
    const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!drag.lifted) {
      if (Math.hypot(dx, dy) < DRAG_PIXELS) return;
      if (!lift(drag.cell)) return void (drag = null);
      Object.assign(drag, { lifted: true, piece: board.querySelector(`[data-piece="${drag.cell}"]`) });
      drag.piece?.classList.add("dragged");
      drag.piece?.ownerSVGElement.append(drag.piece);
    }
    const zoom = board.querySelector("svg").getScreenCTM().a;
    drag.piece?.setAttribute("transform", `translate(${dx / zoom} ${dy / zoom})`);
  });
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, (event) => {
      const ended = drag;
      drag = null;
      if (!ended?.lifted) return;
      dropped = true;
      ended.piece?.removeAttribute("transform");
      const cell = name === "pointerup" && cellOf(document.elementFromPoint(event.clientX, event.clientY));
      if (cell && cell !== ended.cell) click(cell);
    });
  }
}
