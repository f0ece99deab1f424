// Where the page is. A place is {position} or {key}, or {} for the opening view, and is in the URL.
// A stop is a place with how it was reached:
//
//   move   the move that led there: its name, label and cells
//   first  whether the player who began the game is to move, or null if that is not known
//   side   0 if the mover is the one who moves at the trail's first stop, or else 1
//
// The browser's history entry has the stop, the trail of stops before it, and how many of those
// the previous entry is `behind`, if it is one of them.

import { pause, query } from "./requests.js";

const LONGEST_TRAIL = 500;
/** Browsers drop their oldest entries, and going back to one of those does nothing. */
const HISTORY_MILLISECONDS = 1000;

export const placeOf = (item) => (item.position === null ? { key: item.key } : { position: item.position });

export const isSame = (a, b) => query(a) === query(b);

export const placeIn = (search) =>
  Object.fromEntries([...new URLSearchParams(search)].filter(([name]) => name === "position" || name === "key"));

export const stopAt = (place) => ({ place, move: null, first: null, side: 0 });

export const current = () => ({ ...stopAt(null), ...history.state?.stop, place: placeIn(location.search) });
export const trail = () => history.state?.trail ?? [];

/** Who is to move on the other side of a move, in either direction. */
export const across = ({ first, side }, { same_player }) => ({
  first: first === null || same_player === null ? null : first === same_player,
  side: same_player ? side : 1 - side,
});

export const briefly = ({ move, label = move, ways = [] }) => move && { name: move, label, cells: ways[0] ?? [] };

export const stopAfter = (stop, move) => ({ place: placeOf(move), key: move.key, move: briefly(move), ...across(stop, move) });

export const moved = new EventTarget();

function enter(how, stop, way, behind) {
  const url = Object.keys(stop.place).length ? query(stop.place) : location.pathname;
  history[how]({ stop, trail: way.slice(-LONGEST_TRAIL), behind }, "", url);
  moved.dispatchEvent(new Event("moved"));
}

export function go(stop, way = [], behind = null) {
  // The opening view may be another one by the time that the user comes back.
  if (behind) history.replaceState(history.state, "", query(way.at(-behind).place));
  enter("pushState", stop, way, behind);
}

/** Takes the place of the current entry, which is `further` steps back along the trail. */
export function goInstead(stop, way = [], further = -Infinity) {
  const behind = history.state?.behind && history.state.behind + further;
  enter("replaceState", stop, way, behind > 0 ? behind : null);
}

let returned = null;

/** Goes back in the browser's history too, so that its own button then goes further back. */
export async function goBack(steps) {
  const way = trail();
  if (history.state.behind === steps) {
    const popped = new Promise((resolve) => (returned = resolve));
    history.back();
    const arrived = await Promise.race([popped, pause(HISTORY_MILLISECONDS)]);
    returned = null;
    if (arrived) return;
  }
  goInstead(way.at(-steps), way.slice(0, -steps), -steps);
}

addEventListener("popstate", () => {
  moved.dispatchEvent(new Event(returned ? "moved" : "jumped"));
  returned?.(true);
});

/** The attributes of a link to a place. A click with a modifier key is left to the browser. */
export function linkTo(place, follow = () => go(stopAt(place))) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    moved.dispatchEvent(new Event("leaving"));
    follow();
  };
  return { href: query(place), click };
}
