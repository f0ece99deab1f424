// Asking the server.

/** Enough for a game's kernels to compile, and then for the longest search. */
const PATIENCE_SECONDS = 180;
const RETRY_MILLISECONDS = 1000;

/** The server is away or busy, or its database is. Asking again may help. */
export class Passing extends Error {}

export const query = (parameters) => `?${new URLSearchParams(parameters)}`;

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** A route's JSON. Throws an error whose message is for the user, unless `signal` drops it. */
export async function read(route, parameters = {}, signal = null, seconds = PATIENCE_SECONDS) {
  const signals = [AbortSignal.timeout(1000 * seconds), signal].filter(Boolean);
  let response, text;
  try {
    response = await fetch(route + query(parameters), { signal: AbortSignal.any(signals) });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new Passing("The server does not answer. Is `negastore serve` still running?");
  }
  signal?.throwIfAborted();
  const data = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok && data) return data;
  const Kind = [429, 502, 503, 504].includes(response.status) ? Passing : Error;
  throw new Kind(data?.error ?? `The server refused the request (${response.status}).`);
}

export async function patiently(route, parameters, signal) {
  for (; ; await pause(RETRY_MILLISECONDS)) {
    try {
      return await read(route, parameters, signal);
    } catch (error) {
      if (!(error instanceof Passing)) throw error;
    }
  }
}

/**
 * Makes calls of `work` follow one another, so that an older answer never lands after a newer.
 * Those that are waiting share one run, which begins after they were made.
 */
export function oneAtATime(work) {
  let [last, waiting] = [Promise.resolve(), null];
  const run = () => {
    waiting = null;
    return work();
  };
  return () => (last = waiting ??= last.then(run, run));
}
