// Having the server work out what the store lacks, and saying where an answer comes from.

import { announce, byId } from "./dom.js";
import { Busy, placeOf, read } from "./places.js";

/** The seconds of each try. The server keeps what it has found from one to the next. */
const TRIES = [0.3, 2, 20, 20, 20, 20, 20, 20];
/** Once there is an answer: for its distance, and the other moves. */
const TRIES_FOR_MORE = 2;
const RETRY_MILLISECONDS = 1000;

export const isAnswered = (position) =>
  position.terminal || (position.final && (position.best_by === "proof" || position.position === null));

/** An answer may also follow from a position's moves alone, as a win at once does. */
export const isStored = (position) => position.terminal || (position.stored && isAnswered(position));

const hasOpenMoves = (position) => position.moves.some((move) => !move.final);

async function patiently(place, signal) {
  for (;;) {
    try {
      return await read("page/view", place, signal);
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
      await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
    }
  }
}

/**
 * Awaits `take(view, state)` after each try. The state is "working", "done" or "failed". If the user
 * has `asked`, the other moves may take all the tries.
 */
export async function think(view, signal, take, asked) {
  const triesForMore = asked ? TRIES.length : TRIES_FOR_MORE;
  await take(null, "working");
  for (const [tried, seconds] of TRIES.entries()) {
    const thought = await patiently({ ...placeOf(view.position), first: view.first, think: seconds }, signal);
    const { position } = thought;
    const lacksDistance = thought.max_value === 1 && position.value && position.distance === null;
    const wantsMore = hasOpenMoves(position) || (lacksDistance && tried + 1 < TRIES_FOR_MORE);
    const enough = !wantsMore || tried + 1 >= triesForMore;
    if (isAnswered(position) && enough) return take(thought, "done");
    await take(thought, tried + 1 < TRIES.length ? "working" : "failed");
  }
}

export function showSource({ position, worked_out, was_solved }, state) {
  const fresh = was_solved ? "Stored, but for its ✦ distance" : "✦ Worked out just now, not stored";
  const origin = worked_out || !position.stored ? fresh : "Stored";
  const unanswered = { working: "Thinking…", failed: "No answer after two minutes of thought" };
  const words = isAnswered(position) ? !position.terminal && origin : unanswered[state];
  announce(byId("source"), words || null);
  byId("source").classList.toggle("busy", state === "working");
  const canGoOn = isAnswered(position) ? hasOpenMoves(position) && position.position !== null : state === "failed";
  const offer = isAnswered(position) ? "Work out the open moves" : "Think on";
  announce(byId("think"), canGoOn && state !== "working" ? offer : null);
}
