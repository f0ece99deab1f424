// The best line. It stays while the user walks along it, and always goes on with the marked move.

import { byId, html, redraw } from "./dom.js";
import { go, isSame, linkTo, stopAfter, trail } from "./places.js";
import { patiently } from "./requests.js";
import { bestMove, complain, page, stopOf } from "./state.js";

const THINK_SECONDS = 20;
const ENDINGS = {
  terminal: "This line plays the game to its end.",
  loop: "The last move repeats a position, and play goes on for ever.",
  unknown: "After that, no best move is known.",
};

/** Its `stops`, the trail that led to the first, and its `end`: null while the rest is being found. */
let line = JSON.parse(sessionStorage.getItem("line"));
let finding = null;

function keep(changed) {
  finding?.abort();
  [line, finding] = [changed, null];
  sessionStorage.setItem("line", JSON.stringify(line));
}

export const forgetLine = () => keep(null);

export function beginLine(here) {
  keep({ stops: [stopOf(here)], way: trail(), end: null });
  page.changed();
}

async function findRest(thinks) {
  const { signal } = (finding = new AbortController());
  const stops = [...line.stops];
  try {
    const { place } = stops.at(-1);
    const found = await patiently("page/line", thinks ? { ...place, think: THINK_SECONDS } : place, signal);
    for (const move of found.moves) stops.push(stopAfter(stops.at(-1), move));
    keep({ ...line, stops, end: found.end });
    page.here.reread();
  } catch (error) {
    if (!signal.aborted) forgetLine();
    complain(error);
  }
}

/** Brings the line up to date with the view, and gives the place in it. */
function follow(here) {
  const [stop, best, before] = [stopOf(here), bestMove(here.view), trail().at(-1)];
  const placeInLine = () => line.stops.findIndex(({ place }) => isSame(place, stop.place));
  if (placeInLine() < 0 && !line.end && before && isSame(before.place, line.stops.at(-1).place)) {
    keep({ ...line, stops: [...line.stops, stop] }); // the user was quicker
  }
  const step = placeInLine();
  const next = line.stops[step + 1];
  const differs = best && here.view.position.best_by === "proof" && best.move !== next?.move.name;
  if (step >= 0 && differs) {
    keep({ ...line, stops: [...line.stops.slice(0, step + 1), stopAfter(stop, best)], end: null });
  }
  return step;
}

export function showLine(here) {
  const step = line ? follow(here) : -1;
  if (step < 0) {
    if (line) forgetLine();
    return redraw(byId("line"));
  }
  const { stops, way, end } = line;
  if (!end && !finding) findRest(here.view.has_rules);
  const item = (stop, i) => {
    const link = linkTo(stop.place, () => go(stop, [...way, ...stops.slice(0, i)], i > step ? i - step : null));
    return i > 0 && html("li", {}, html("a", { ...link, "data-id": i, "aria-current": i === step ? "step" : null }, stop.move?.label));
  };
  redraw(
    byId("line"),
    html("h3", {}, "Best line"),
    html("ol", { class: "mono chips" }, stops.map(item)),
    html("p", { class: end ? "note" : "note busy" }, ENDINGS[end] ?? "Finding the best line…"),
  );
}
