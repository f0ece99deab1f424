// Shows the place that the URL names, and wires up the controls.

import { showBoard } from "./board.js";
import { announce, byId, handsOff } from "./dom.js";
import { showGraph } from "./graph.js";
import { findLine, forgetLine, nextInLine, showLine } from "./line.js";
import { showMoves, showVerdict } from "./moves.js";
import { watch } from "./overview.js";
import { current, go, isFirst, moveInto, noteMove, placeOf, read, stopAfter, stopAt, trail, Unreachable } from "./places.js";
import { isAnswered, isStored, showSource, think } from "./thinking.js";

const MANY_MOVES = 12;
const SHORTCUTS = { arrowleft: "back", arrowright: "best", s: "start", l: "show-line" };

let view = null;
let loops = false;
/** One stay at a place: its `leave` drops its requests, and its promises say how far it has got. */
let visit = null;
/** Buttons take effect one after another, each at the place that the one before led to. */
let presses = Promise.resolve();

function complain(error) {
  if (error.name === "AbortError") return;
  announce(byId(error instanceof Unreachable ? "offline" : "problem"), error.message);
}

function play(move) {
  if (!visit.arrived) return;
  noteMove(move);
  go(stopAfter(view, move), [...trail(), stopAt(view)]);
}

function before() {
  const written = visit.arrived ? view.previous : null;
  return trail().at(-1) ?? (written === null ? null : { place: { position: written } });
}

const ownBest = (position) => position.moves.find((move) => move.move === position.best_move);

async function playBest() {
  const here = visit;
  if (!nextInLine(view.position)) await here.answered;
  if (here !== visit) return;
  // With loops, a mixture of stored moves and others may never end the game, but a line does.
  const { position } = view;
  const needsLine = !ownBest(position) || (loops && view.worked_out && position.low > 0);
  if (!nextInLine(position) && needsLine && isAnswered(position)) await findLine(view, here.signal);
  const best = nextInLine(position) ?? ownBest(position);
  if (best && here === visit) play(best);
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button at the end of a line. */
const enable = (id, usable) => byId(id).setAttribute("aria-disabled", !usable);

function showBox(by, text) {
  byId("by").value = by;
  byId("text").value = text;
}

function show(fresh) {
  const { position } = fresh;
  if (view === null) byId("ranked").checked = position.moves.length > MANY_MOVES;
  const halfPlayed = visit.arrived && document.querySelector("#board .held");
  if (!visit.arrived) {
    announce(byId("problem"), null);
    byId("moves").scrollTop = 0;
    byId("by").disabled = !fresh.has_rules;
    showBox(position.position === null ? "key" : "position", position.position ?? position.key);
  }
  [view, visit.arrived] = [fresh, true];
  if (!halfPlayed) showBoard(view, moveInto(position) ?? view.last_move, play);
  showVerdict(view, loops);
  showSource(view, visit.thinking);
  showMoves(view, play);
  showLine(position);
  const hasBest = !position.terminal && (position.position !== null || Boolean(ownBest(position)));
  enable("back", before() !== null);
  enable("best", hasBest);
  enable("show-line", hasBest);
}

/** Thinks until the position has an answer, or for a good while. */
function startThinking(here, asked = false) {
  here.answered = new Promise((answered) => {
    const take = async (thought, state) => {
      await handsOff();
      if (here !== visit) return;
      here.thinking = state;
      show(thought ?? view);
      if (isAnswered(view.position)) answered();
    };
    think(view, here.signal, take, asked)
      .catch((error) => {
        complain(error);
        return take(null, "idle");
      })
      .finally(answered);
  });
}

/** Reads the stored answer, at a new place or after a new batch. */
async function load(here) {
  const turn = ++here.loads;
  const isLatest = () => here === visit && turn === here.loads;
  try {
    const fresh = await read("page/view", { ...current(), first: isFirst() }, here.signal);
    await handsOff();
    if (!isLatest()) return;
    if (!(here.arrived && view.worked_out) || isStored(fresh.position)) show(fresh);
    if (here.thinking === "idle" && !isStored(view.position) && view.position.position !== null) {
      here.thinking = "working";
      showSource(view, here.thinking);
      startThinking(here);
    }
    here.reached();
    const graph = await read("page/graph", { ...placeOf(fresh.position), loops }, here.signal);
    await handsOff();
    if (isLatest()) showGraph(graph, play);
  } catch (error) {
    if (!isLatest()) return;
    here.reached();
    complain(error);
    if (here.arrived || error instanceof Unreachable) return;
    announce(byId("verdict"), "No position to show.");
    for (const entry of Object.entries(current())) showBox(...entry);
  }
}

function arrive() {
  visit?.leave();
  const controller = new AbortController();
  const here = { signal: controller.signal, loads: 0, arrived: false, thinking: "idle" };
  here.shown = new Promise((reached) => Object.assign(here, { reached }));
  here.leave = () => {
    controller.abort();
    here.reached();
  };
  visit = here;
  return load(here);
}

async function arrival() {
  for (let here; here !== visit; ) await (here = visit).shown;
}

const usable = (id) => byId(id).getAttribute("aria-disabled") !== "true";

function onClick(id, action) {
  const turn = async () => {
    await arrival();
    if (usable(id)) await action();
  };
  byId(id).addEventListener("click", () => {
    if (!visit) return;
    // Nobody who goes back wants to wait until a thought has ended.
    if (id === "back" && visit.arrived && !isAnswered(view.position)) presses = Promise.resolve();
    presses = presses.then(turn).catch(complain);
  });
}

onClick("back", () => before() && go(before(), trail().slice(0, -1)));
onClick("best", () => visit.arrived && playBest());
onClick("show-line", () => visit.arrived && void findLine(view, visit.signal).catch(complain));
for (const id of ["back", "best", "show-line"]) enable(id, false);
byId("start").addEventListener("click", () => go({ place: {} }));
byId("think").addEventListener("click", () => startThinking(visit, true));
byId("ranked").addEventListener("change", () => showMoves(view, play));

// The second click of a double one would land on the next position's move.
for (const id of ["board", "moves", "graph"]) {
  const once = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  byId(id).addEventListener("click", once, { capture: true });
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const place = { [byId("by").value]: byId("text").value.trim() };
  read("api/position", place).then(() => go({ place }), complain); // a slip leaves the URL alone
});

addEventListener("keydown", (event) => {
  const id = SHORTCUTS[event.key?.toLowerCase()];
  if (!id || event.target.matches("#text, #by") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  byId(id).click();
});

addEventListener("popstate", arrive);

watch(async (overview, isAnotherStore) => {
  loops = overview.loops;
  if (isAnotherStore) {
    forgetLine();
    read("page/example").then(({ position }) => {
      byId("text").placeholder = position === null ? "16 hex digits" : `such as ${position}`;
    }, complain);
  }
  await (isAnotherStore ? arrive() : load(visit));
});
