// Shows the place that the URL names, and wires up the controls.

import { showBoard } from "./board.js";
import { announce, byId } from "./dom.js";
import { showGraph } from "./graph.js";
import { findLine, nextInLine, showLine } from "./line.js";
import { showMoves, showVerdict } from "./moves.js";
import { watch } from "./overview.js";
import { current, go, placeOf, read, trail } from "./places.js";

const MANY_MOVES = 12;
const SHORTCUTS = { ArrowLeft: "back", ArrowRight: "best", s: "start", l: "show-line" };

let view = null;
/** Counts loads, so that a slow answer cannot replace a later one. */
let loads = 0;
/** Whether the page still shows the place before the URL's. */
let leaving = true;

const complain = (error) => announce(byId("problem"), error.message);

function play(move) {
  if (!leaving) go(placeOf(move), [...trail(), placeOf(view.position)]);
}

function before() {
  const written = view?.previous ?? null;
  return trail().at(-1) ?? (written === null ? null : { position: written });
}

const isExact = (position) => position.low !== null && position.low === position.high;

const knownBest = (position) =>
  nextInLine(position) ?? position.moves.find((move) => move.move === position.best_move);

async function playBest() {
  const { position } = view;
  if (!knownBest(position) && !(await findLine(position))) return;
  if (knownBest(position)) play(knownBest(position));
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button at the end of a line. */
const enable = (id, usable) => byId(id).setAttribute("aria-disabled", !usable);

function showControls({ position, has_rules }) {
  const hasBest = !position.terminal && Boolean(knownBest(position) || isExact(position));
  enable("back", before() !== null);
  enable("best", hasBest);
  enable("show-line", hasBest);
  if (!leaving) return; // the user may be typing
  byId("by").disabled = !has_rules;
  byId("by").value = position.position === null ? "key" : "position";
  byId("text").value = position.position ?? position.key;
}

function show(fresh) {
  if (view === null) byId("ranked").checked = fresh.position.moves.length > MANY_MOVES;
  const halfPlayed = !leaving && document.querySelector("#board .held");
  view = fresh;
  if (leaving) announce(byId("problem"), null);
  if (!halfPlayed) showBoard(view, play);
  showVerdict(view);
  showMoves(view, play);
  showLine(view.position);
  showControls(view);
  leaving = false;
}

async function load() {
  const turn = ++loads;
  try {
    const fresh = await read("page/view", current());
    if (turn !== loads) return;
    show(fresh);
    const graph = await read("page/graph", placeOf(fresh.position));
    if (turn === loads) showGraph(graph, play);
  } catch (error) {
    if (turn !== loads) return;
    complain(error);
    if (view === null) announce(byId("verdict"), "No position to show.");
    else leaving = false;
  }
}

function onClick(id, action) {
  byId(id).addEventListener("click", async () => {
    if (byId(id).getAttribute("aria-disabled") === "true") return;
    await Promise.resolve(action()).catch(complain);
  });
}

onClick("start", () => go({}));
onClick("back", () => (trail().length || !leaving) && go(before(), trail().slice(0, -1)));
onClick("best", () => !leaving && playBest());
onClick("show-line", () => !leaving && findLine(view.position));
for (const id of ["back", "best", "show-line"]) enable(id, false);

byId("ranked").addEventListener("change", () => showMoves(view, play));

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const place = { [byId("by").value]: byId("text").value.trim() };
  read("api/position", place).then(() => go(place), complain); // a slip leaves the URL alone
});

addEventListener("keydown", (event) => {
  const typing = event.target.matches("#text, #by");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  byId(SHORTCUTS[event.key]).click();
});

addEventListener("popstate", () => {
  leaving = true;
  load();
});

watch(load);
