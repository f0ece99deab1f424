// A place is {position} or {key}, or {} for the opening view. The URL holds the current one, and
// the browser's history entry holds the trail of stops that led to it. A stop is {place, first}:
// `first` is whether the player who began the game is to move, or null if that is not known.

const LONGEST_TRAIL = 500;
/** Enough for a game's kernels to compile, and then for the longest search. */
const PATIENCE_SECONDS = 180;

export class Unreachable extends Error {}
export class Busy extends Error {}

export const placeOf = (item) =>
  item.position === null ? { key: item.key } : { position: item.position };

export const query = (place) => `?${new URLSearchParams(place)}`;

export function current() {
  const given = [...new URLSearchParams(location.search)];
  return Object.fromEntries(given.filter(([name]) => name === "position" || name === "key"));
}

const movesInto = new Map();

/** Remembers the move by which a place was reached, to mark it on the board. */
export const noteMove = (move) => movesInto.set(query(placeOf(move)), move.move);
export const moveInto = (position) => movesInto.get(query(placeOf(position)));

export const trail = () => history.state?.way ?? [];
export const isFirst = () => history.state?.first ?? null;

export const stopAt = (view) => ({ place: placeOf(view.position), first: view.first });

export function stopAfter({ first }, move) {
  const known = first !== null && move.same_player !== null;
  return { place: placeOf(move), first: known ? first === move.same_player : null };
}

export function go({ place, first = null }, way = []) {
  const url = Object.keys(place).length ? query(place) : location.pathname;
  history.pushState({ way: way.slice(-LONGEST_TRAIL), first }, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The attributes of a link to a place. A click with a modifier key is left to the browser. */
export function linkTo(place, follow = () => go({ place })) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    follow();
  };
  return { href: query(place), click };
}

/** A route's JSON. Throws an error whose message is for the user, unless `signal` drops it. */
export async function read(route, place = {}, signal = null, seconds = PATIENCE_SECONDS) {
  const signals = [AbortSignal.timeout(1000 * seconds), signal].filter(Boolean);
  let response, text;
  try {
    response = await fetch(route + query(place), { signal: AbortSignal.any(signals) });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new Unreachable("The server does not answer. Is `negastore serve` still running?");
  }
  const data = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok && data) return data;
  const Kind = response.status === 429 ? Busy : Error;
  throw new Kind(data?.error ?? `The server refused the request (${response.status}).`);
}
