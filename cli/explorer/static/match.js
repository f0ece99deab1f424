// Playing against the store.

import { announce, byId, html, redraw } from "./dom.js";
import { current, goInstead, linkTo, placeOf, stopAfter, trail } from "./places.js";
import { pause } from "./requests.js";
import { isConcealed, isStoresTurn, page, stopOf } from "./state.js";
import { choose } from "./thinking.js";
import { capital } from "./words.js";

/** So that the user sees their own move land. */
const REPLY_MILLISECONDS = 350;
const MOST_LISTED = 500;

/** As `play --side` does, the URL says whether the user moves first from its position. */
export function sideInUrl() {
  const [asked, { side }] = [new URLSearchParams(location.search).get("side"), current()];
  return asked === "first" ? side : asked === "second" ? 1 - side : null;
}

export function putSideInUrl(here) {
  const url = new URL(location);
  if (page.you === null) url.searchParams.delete("side");
  else url.searchParams.set("side", isStoresTurn(here) ? "second" : "first");
  if (url.href !== location.href) history.replaceState(history.state, "", url);
}

/** The reply takes the place of this entry, or the browser's Back would only bring it again. */
export async function reply(here, signal) {
  const [move] = await Promise.all([choose(here, signal), pause(REPLY_MILLISECONDS)]);
  signal.throwIfAborted();
  if (!move) throw new Error("The store found no move. Reload the page to try again.");
  const stop = stopOf(here);
  goInstead({ ...stopAfter(stop, move), guessed: here.view.is_guess }, [...trail(), stop], 1);
}

/** How many steps back the user last had the move; in exploring, one. It is 0 if they never had. */
export const stepsBack = () => trail().toReversed().findIndex(({ side }) => page.you === null || side === page.you) + 1;

function showSides({ stop, view }, take) {
  const hasColours = view.players && !view.players[0].startsWith("the ");
  const name = (side) => {
    const moves = side === stop.side;
    if (hasColours) return `Play ${view.players[moves ? 0 : 1].replace("Player ", "")}`;
    return (view.first === null ? side === 0 : view.first === moves) ? "Play first" : "Play second";
  };
  const button = (side) =>
    html("button", { "data-id": String(side), "aria-pressed": page.you === side, click: () => take(side) }, side === null ? "Explore" : name(side));
  redraw(byId("sides"), view.has_rules && [null, 0, 1].map(button));
}

function heading(here) {
  const { position, max_value, board } = here.view;
  if (!position.terminal) return isStoresTurn(here) ? "The store is thinking…" : "Your move.";
  const value = isStoresTurn(here) ? -position.low : position.low;
  const margin = max_value === 1 ? "" : ` by ${Math.abs(value)}`;
  const result = value === 0 ? "the game is drawn." : `${value > 0 ? "you win" : "the store wins"}${margin}.`;
  return capital(board?.ending ? `${board.ending}: ${result}` : result);
}

export function showMatch(here, play, take) {
  const { view } = here;
  const [playing, concealed] = [page.you !== null, isConcealed(here)];
  showSides(here, take);
  document.body.classList.toggle("concealed", concealed);
  byId("match").hidden = !playing;
  announce(byId("hint"), playing ? (concealed ? "Show the answer" : "Hide the answer") : null);
  if (!playing) return;
  const stops = [...trail(), stopOf(here)];
  const played = stops.slice(1).map((stop, i) => ({ ...stop, yours: stops[i].side === page.you })).filter(({ move }) => move);
  const last = played.at(-1);
  const guess = last?.guessed ? ", which is a guess: no move was proven best in time" : "";
  announce(byId("turn"), heading(here));
  byId("turn").classList.toggle("busy", isStoresTurn(here) && !view.position.terminal);
  byId("reply").textContent = last && (last.yours || "guessed" in last)
    ? `${last.yours ? "You" : "The store"} played ${last.move.label}${guess}.`
    : "The answers stay hidden until you ask for them.";
  const legal = concealed && !isStoresTurn(here) ? view.position.moves.slice(0, MOST_LISTED) : [];
  const chips = (title, items) =>
    items.length > 0 && [html("h3", {}, title), html("ol", { class: "mono chips" }, items.map((item) => html("li", {}, item)))];
  const link = (move) => html("a", { ...linkTo(placeOf(move), () => play(move)), "data-id": move.move }, move.label);
  redraw(byId("legal"), chips("Your moves", legal.map(link)));
  redraw(byId("record"), chips("The game so far", played.map(({ move, yours }) => html("span", { class: yours ? null : "theirs" }, move.label))));
}
