// The best line. It stays while the user walks along it, since probes may have found moves that
// the store does not hold.

import { byId, html, redraw } from "./dom.js";
import { go, linkTo, placeOf, query, read, trail } from "./places.js";

const ENDINGS = {
  terminal: "The game is over.",
  loop: "The last move repeats a position, and play goes on for ever.",
  unknown: "After that, no best move is known.",
};

/** The line's moves and end, its `places` from the first, and the trail that led to that. */
let line = null;
let wanted = null;

const stepOf = (position) =>
  line?.places.findIndex((place) => query(place) === query(placeOf(position))) ?? -1;

export const nextInLine = (position) => line?.moves[stepOf(position)];

/** Resolves to whether the user is still at the position. */
export async function findLine(position) {
  const [place, way] = [placeOf(position), trail()];
  if (wanted === query(place)) return false;
  wanted = query(place);
  redraw(byId("line"), html("p", { class: "note" }, "Finding the best line…"));
  try {
    const found = await read("api/line", place);
    if (wanted !== query(place)) return false;
    line = { ...found, way, places: [place, ...found.moves.map(placeOf)] };
    return true;
  } finally {
    if (wanted === query(place)) {
      wanted = null;
      showLine(position);
    }
  }
}

export function showLine(position) {
  if (wanted === query(placeOf(position))) return;
  wanted = null;
  const step = stepOf(position);
  if (step < 0) {
    line = null;
    redraw(byId("line"));
    return;
  }
  const { moves, places, way, end } = line;
  const item = (move, i) => {
    const link = linkTo(places[i + 1], () => go(places[i + 1], [...way, ...places.slice(0, i + 1)]));
    const here = i + 1 === step ? "step" : null;
    return html("li", {}, html("a", { ...link, "data-id": i, "aria-current": here }, move.move));
  };
  redraw(
    byId("line"),
    html("h3", {}, "Best line"),
    html("ol", { class: "mono" }, moves.map(item)),
    html("p", { class: "note" }, ENDINGS[end]),
  );
}
