// A place is {position} or {key}, or {} for the opening view. The URL holds the current one, and
// the browser's history entry holds the trail of places that led to it.

const LONGEST_TRAIL = 500;

export const placeOf = (item) =>
  item.position === null ? { key: item.key } : { position: item.position };

export const query = (place) => `?${new URLSearchParams(place)}`;

export function current() {
  const given = [...new URLSearchParams(location.search)];
  return Object.fromEntries(given.filter(([name]) => name === "position" || name === "key"));
}

export const trail = () => history.state ?? [];

export function go(place, way = []) {
  const url = Object.keys(place).length ? query(place) : location.pathname;
  history.pushState(way.slice(-LONGEST_TRAIL), "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The attributes of a link to a place. A click with a modifier key is left to the browser. */
export function linkTo(place, follow = () => go(place)) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    follow();
  };
  return { href: query(place), click };
}

/** A route's JSON. Throws an error whose message is for the user. */
export async function read(route, place = {}) {
  const response = await fetch(route + query(place)).catch(() => {
    throw new Error("The server does not answer. Is `negastore serve` still running?");
  });
  const data = await response.json().catch(() => null);
  if (response.ok && data) return data;
  throw new Error(data?.error ?? `The server refused the request (${response.status}).`);
}
