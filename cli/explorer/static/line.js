// The best line. It stays while the user walks along it, since it may have moves that the store
// does not hold.

import { byId, html, redraw } from "./dom.js";
import { go, linkTo, noteMove, placeOf, query, read, stopAfter, stopAt, trail } from "./places.js";

const THINK_SECONDS = 20;
const ENDINGS = {
  terminal: "This line plays the game to its end.",
  loop: "The last move repeats a position, and play goes on for ever.",
  unknown: "After that, no best move is known.",
};

/** The line's moves and end, its `stops` from the first, and the trail that led to that. */
let line = null;
let wanted = null;

const stepOf = (position) =>
  line?.stops.findIndex(({ place }) => query(place) === query(placeOf(position))) ?? -1;

export const nextInLine = (position) => line?.moves[stepOf(position)];

export function forgetLine() {
  line = null;
}

export async function findLine(view, signal) {
  const { position, has_rules } = view;
  const [place, way] = [placeOf(position), trail()];
  wanted = query(place);
  redraw(byId("line"), html("p", { class: "note" }, "Finding the best line…"));
  try {
    const found = await read("api/line", has_rules ? { ...place, think: THINK_SECONDS } : place, signal);
    const stops = [stopAt(view)];
    for (const move of found.moves) stops.push(stopAfter(stops.at(-1), move));
    line = { ...found, way, stops };
    found.moves.forEach(noteMove);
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
  const { moves, stops, way, end } = line;
  const item = (move, i) => {
    const link = linkTo(stops[i + 1].place, () => go(stops[i + 1], [...way, ...stops.slice(0, i + 1)]));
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
