// Shows the page's state, and wires up the controls.

import { showBoard } from "./board.js";
import { afterClick, goingOn, listen } from "./clicks.js";
import { announce, byId, redraw } from "./dom.js";
import { showGraph } from "./graph.js";
import { beginLine, forgetLine, showLine } from "./line.js";
import { putSideInUrl, reply, showMatch, sideInUrl, stepsBack } from "./match.js";
import { showMoves, showVerdict } from "./moves.js";
import { watch } from "./overview.js";
import { across, go, goBack, goInstead, moved, placeIn, placeOf, stopAfter, stopAt, trail } from "./places.js";
import { Passing, read } from "./requests.js";
import { arrive, bestMove, complain, isConcealed, isStoresTurn, page, stopOf } from "./state.js";
import { analyse, choose, ponder, showSource, work } from "./thinking.js";

const MANY_MOVES = 12;
const SHORTCUTS = { arrowleft: "back", arrowright: "best", s: "start", l: "show-line", h: "hint" };

/** Presses and clicks take effect one after another, each at the stop that the one before led to. */
let presses = { last: Promise.resolve(), waitsForThought: false };
/** What is on the screen. */
const shown = { here: null, state: null, graph: null, typing: false };

function dropPresses() {
  if (presses.waitsForThought) page.here.work.abort();
  presses = { last: Promise.resolve(), waitsForThought: false };
}

function press(action) {
  const own = presses;
  const turn = async () => {
    let here;
    while (here !== page.here) await (here = page.here).ready;
    if (own === presses && here?.view) await action(here);
  };
  own.last = own.last.then(turn).catch(complain);
}

/** Nobody who has changed their mind wants to wait until a thought has ended. */
function pressInstead(action) {
  if (presses.waitsForThought) dropPresses();
  press(action);
}

function play(here, move) {
  if (here !== page.here) return;
  const stop = stopOf(here);
  go(stopAfter(stop, move), [...trail(), stop], 1);
}

async function playBest(here) {
  const { position } = here.view;
  if (position.terminal || isConcealed(here) || isStoresTurn(here)) return;
  // Winning moves from the store and from thinking may lead each other in a circle.
  const circles = position.low > 0 && position.distance === null && trail().some(({ key }) => key === position.key);
  if (position.position === null || (bestMove(here.view) && !circles)) return bestMove(here.view) && play(here, bestMove(here.view));
  const own = presses;
  own.waitsForThought = true;
  await work(here, async (signal) => {
    const move = await choose(here, signal);
    if (move) play(here, move);
  });
  own.waitsForThought = false;
}

const canGoBack = ({ view }) => stepsBack() > 0 || (page.you === null && view.previous !== null);

function back(here) {
  if (stepsBack()) return goBack(stepsBack());
  const { previous } = here.view;
  if (canGoBack(here)) goInstead({ ...stopAt(placeOf(previous)), ...across(stopOf(here), previous.move) });
}

function clickCell(here, cell) {
  if (isStoresTurn(here)) return;
  const { move, held } = afterClick(here.view.position.moves, here.held, cell);
  here.held = held;
  if (move) play(here, move);
  else show();
}

function lift(cell) {
  const { here } = page;
  if (!here?.view || isStoresTurn(here)) return false;
  const ways = (held) => goingOn(here.view.position.moves, held).filter(({ rest }) => rest.length);
  if (here.held.at(-1) !== cell) {
    if (!ways([cell]).length) return false;
    here.held = [cell];
  }
  show();
  return true;
}

function takeSide(side) {
  dropPresses();
  page.you = side;
  Object.assign(page.here, { revealed: false, held: [] });
  show();
  page.here.refresh();
}

async function goToTyped(typed) {
  const { here } = page;
  const link = /^https?:\/\//.test(typed) && URL.canParse(typed) && placeIn(new URL(typed).search);
  const text = link ? (link.position ?? link.key) : typed;
  if (!text) return go(stopAt(link || {}));
  const { steps, end } = await read("page/typed", { text }, here.signal);
  const stops = [{ ...stopAt(placeOf(steps[0] ?? end)), first: steps.length ? true : null }];
  for (const { move } of steps) stops.push(stopAfter(stops.at(-1), move));
  go(stops.pop(), stops);
}

/** Unlike `disabled`, this leaves the keyboard's focus on a button at the end of a line. */
const enable = (id, usable) => byId(id).setAttribute("aria-disabled", !usable);

function showNothing(here) {
  Object.assign(shown, { here: null, graph: null });
  for (const id of ["sides", "board", "mover", "facts", "meanings", "moves", "line", "graph"]) redraw(byId(id));
  for (const id of ["choices", "match", "hint", "sentences", "source", "think", "moves-key"]) byId(id).hidden = true;
  for (const id of ["back", "best", "show-line"]) enable(id, false);
  document.body.classList.remove("concealed");
  announce(byId("verdict"), "No position to show.");
  if (document.activeElement !== byId("text")) byId("text").value = Object.values(here.stop.place)[0] ?? "";
}

function showView(here) {
  const { view, view: { position } } = here;
  const playHere = (move) => play(here, move);
  if (!view.has_rules) page.you = null;
  if (shown.here !== here) {
    byId("moves").scrollTop = 0;
    if (!shown.typing) byId("text").value = position.position ?? position.key;
  }
  shown.here = here;
  putSideInUrl(here);
  showMatch(here, playHere, takeSide);
  showBoard(here, playHere);
  enable("back", canGoBack(here));
  if (isConcealed(here)) {
    shown.graph = null;
    for (const id of ["verdict", "sentences", "facts", "meanings", "moves", "line", "graph"]) redraw(byId(id));
    return;
  }
  showVerdict(view, page.loops);
  showSource(here);
  showMoves(view, playHere);
  const hasBest = !position.terminal && (position.position !== null || Boolean(bestMove(view)));
  byId("best").textContent = view.futile && bestMove(view) ? `Try ${bestMove(view).label} →` : "Best move →";
  enable("best", hasBest && !isStoresTurn(here));
  enable("show-line", hasBest);
}

/** Starts whatever the state calls for, once. */
function act(here) {
  const idle = here.view.position.terminal;
  const task = idle ? null : isStoresTurn(here) ? reply : isConcealed(here) ? ponder : analyse;
  if (task === here.task) return;
  here.task = task;
  work(here, (signal) => task?.(here, signal));
}

function showBanners() {
  const errors = Object.values(page.here?.errors ?? {}).filter(Boolean);
  const away = page.offline ?? errors.find((error) => error instanceof Passing);
  announce(byId("offline"), away?.message);
  announce(byId("problem"), away ? null : (page.here?.mistake ?? errors[0]?.message));
}

function show() {
  const { here } = page;
  showBanners();
  // Until they are drawn anew, these show the last position's moves.
  for (const id of ["moves", "legal"]) byId(id).ariaBusy = !here.view;
  byId("graph").ariaBusy = !here.graph;
  if (!here.view) return here.errors.view && !(here.errors.view instanceof Passing) && showNothing(here);
  if (shown.here === null) byId("ranked").checked = here.view.position.moves.length > MANY_MOVES;
  const state = JSON.stringify([here.view, here.held, here.revealed, page.you, byId("ranked").checked]);
  if (here !== shown.here || state !== shown.state) showView(here);
  shown.state = state;
  if (!isConcealed(here)) showLine(here);
  if (here.graph && here.graph !== shown.graph && !isConcealed(here)) {
    showGraph((shown.graph = here.graph), (node) => play(here, node));
  }
  act(here);
}

const onClick = (id, action) => byId(id).addEventListener("click", () => page.here && action());

onClick("back", () => pressInstead(back));
onClick("best", () => press(playBest));
onClick("show-line", () => press((here) => !here.view.position.terminal && !isConcealed(here) && beginLine(here)));
onClick("start", () => {
  dropPresses();
  go(stopAt({}));
});
onClick("hint", () =>
  press((here) => {
    here.revealed = !here.revealed;
    show();
    here.refresh();
  }),
);
onClick("think", () => press((here) => void work(here, (signal) => analyse(here, signal, true))));
onClick("ranked", show);
for (const id of ["back", "best", "show-line"]) enable(id, false);
listen((cell) => pressInstead((here) => clickCell(here, cell)), lift);

// In a list, the second click of a double one would land on the next position's move.
for (const id of ["moves", "legal", "graph"]) {
  const once = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  byId(id).addEventListener("click", once, { capture: true });
}

byId("text").addEventListener("input", () => (shown.typing = true));
byId("text").addEventListener("blur", () => (shown.typing = false));
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  shown.typing = false;
  if (!page.here) return;
  dropPresses();
  // A slip leaves the URL alone, and the poll reports a server that is away.
  goToTyped(byId("text").value.trim()).catch((error) => error instanceof Passing || complain(error));
});

addEventListener("keydown", (event) => {
  const id = SHORTCUTS[event.key?.toLowerCase()];
  if (!id || event.target.matches("#text") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  byId(id).click();
});

for (const name of ["leaving", "jumped"]) moved.addEventListener(name, dropPresses);
for (const name of ["moved", "jumped"]) moved.addEventListener(name, arrive);

let game = null;

function heard(overview, isNews) {
  const [before, now] = [game, `${overview.game} ${overview.has_rules}`];
  Object.assign(page, { loops: overview.loops, offline: null });
  showBanners();
  if (now === before) {
    if (isNews || Object.values(page.here.errors).some((error) => error instanceof Passing)) page.here.refresh();
    return;
  }
  game = now;
  read("page/example").then(({ position }) => {
    byId("text").placeholder = position === null ? "16 hex digits" : `A position, moves or a key, such as ${position}`;
  }, () => {});
  if (before === null) return arrive();
  dropPresses();
  forgetLine();
  showNothing(page.here);
  goInstead(stopAt({}));
}

Object.assign(page, { changed: show, you: sideInUrl() });
watch(heard, (error) => {
  page.offline = error;
  showBanners();
});
