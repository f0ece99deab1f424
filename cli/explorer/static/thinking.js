// Having the server work out what the store lacks, and saying where an answer comes from.

import { announce, byId } from "./dom.js";
import { placeOf } from "./places.js";
import { patiently, read } from "./requests.js";
import { bestMove, complain, page } from "./state.js";

/** The seconds of each try. The server keeps what it has found from one to the next. */
const TRIES = [0.3, 2, 20, 20, 20, 20, 20, 20];
/** Once there is an answer: for its distance, and the other moves. Without one, a guess follows. */
const SHORT_TRIES = 2;

const SOURCES = {
  store: "Stored",
  distance: "Stored, but for its ✦ distance",
  thought: "✦ Worked out just now, not stored",
};

const hasOpenMoves = (position) => position.moves.some((move) => !move.final);

/** A stay has one piece of work at a time: this drops the one before. It gets a signal. */
export async function work(here, task) {
  here.work?.abort();
  const own = (here.work = new AbortController());
  try {
    await task(AbortSignal.any([own.signal, here.signal]));
  } catch (error) {
    complain(error, here);
  }
  if (here.work === own && here.thinking === "working") report(here, "idle");
}

function report(here, thinking) {
  here.thinking = thinking;
  if (here.view && here === page.here) showSource(here);
}

async function ask(here, route, parameters, signal) {
  report(here, "working");
  await patiently(route, { ...placeOf(here.view.position), ...parameters }, signal);
  await here.reread();
  signal.throwIfAborted();
}

/** Thinks for a few seconds at most, until there is a move to play. */
export async function choose(here, signal) {
  await ask(here, "page/choose", {}, signal);
  return bestMove(here.view);
}

/** Prepares replies while the user thinks. It is no loss if that fails. */
export const ponder = (here, signal) => read("page/ponder", placeOf(here.view.position), signal).catch(() => {});

/** Thinks until there is an answer. If the user has `asked`, the other moves may take all the tries. */
export async function analyse(here, signal, asked = false) {
  if (here.view.position.position === null || (!asked && ["store", "distance"].includes(here.view.source))) return;
  for (const [tried, think] of TRIES.entries()) {
    await ask(here, "api/position", { think }, signal);
    const { position, source, max_value } = here.view;
    const isEarly = tried + 1 < SHORT_TRIES;
    const lacksDistance = max_value === 1 && position.value && position.distance === null;
    const wantsMore = (hasOpenMoves(position) && (asked || isEarly)) || (lacksDistance && isEarly);
    if (source && !wantsMore) return;
    if (tried + 1 === SHORT_TRIES && !bestMove(here.view)) await choose(here, signal);
  }
  report(here, "failed");
}

export function showSource({ view: { position, source }, thinking }) {
  const unanswered = { working: "Thinking…", failed: "No answer after two minutes of thought" };
  announce(byId("source"), position.terminal ? null : (SOURCES[source] ?? unanswered[thinking]));
  byId("source").classList.toggle("busy", thinking === "working");
  const canGoOn = position.position !== null && (!source || hasOpenMoves(position)) && thinking !== "working";
  announce(byId("think"), canGoOn ? (source ? "Work out the open moves" : "Think on") : null);
}
