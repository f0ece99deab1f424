// The page's one state. All that it shows of a position is `here.view`, and only `load` sets that.
//
// The server lays what thinking has proved over the newest batch. So a thought, a line or a new
// batch is only a reason to read the view again, and those readings follow one another.

import { handsOff } from "./dom.js";
import { briefly, current, placeOf } from "./places.js";
import { oneAtATime, read } from "./requests.js";

export const page = {
  /** One stay at a stop. */
  here: null,
  /** The `side` that the user plays against the store, or null while they explore. */
  you: null,
  loops: false,
  /** Why the last poll failed. */
  offline: null,
  /** Shows all of this. */
  changed: () => {},
};

export const bestMove = ({ position }) => position.moves.find((move) => move.move === position.best_move);

/** Where nothing works, the move that would be played is not called best. */
export const markedMove = (view) => (view.futile ? undefined : bestMove(view));

export const isStoresTurn = ({ stop }) => page.you !== null && stop.side !== page.you;

export const isConcealed = (here) => page.you !== null && !here.revealed;

/** The stop, with what its view has added. */
export function stopOf({ stop, view }) {
  const move = stop.move ?? (view.previous && briefly(view.previous.move));
  return { ...stop, place: placeOf(view.position), key: view.position.key, first: view.first, move };
}

export function complain(error, here = page.here) {
  if (error.name === "AbortError") return;
  here.mistake = error.message;
  page.changed();
}

async function load(here, field, route, parameters) {
  let [found, error] = [here[field], null];
  try {
    found = await read(route, parameters, here.signal);
  } catch (caught) {
    error = caught;
  }
  await handsOff();
  if (here !== page.here) return;
  // The opening view moves to a root once there is one.
  if (field === "view" && here.view && found.position.key !== here.view.position.key) return arrive();
  here[field] = found;
  here.errors[field] = error;
  page.changed();
}

export function arrive() {
  page.here?.leaving.abort();
  const leaving = new AbortController();
  const here = {
    stop: current(), view: null, graph: null, errors: {}, mistake: null,
    held: [], revealed: false, task: null, work: null, thinking: "idle",
    leaving, signal: leaving.signal,
  };
  const readView = oneAtATime(() => load(here, "view", "page/view", { ...here.stop.place, first: here.stop.first }));
  const readGraph = oneAtATime(() => load(here, "graph", "page/graph", { ...placeOf(here.view.position), loops: page.loops }));
  here.reread = readView;
  here.refresh = async () => {
    await readView();
    if (here.view && !isConcealed(here)) readGraph();
  };
  page.here = here;
  here.ready = here.refresh();
  page.changed();
}
