// The verdict, and the table of moves with their intervals as bars.

import { announce, byId, classes, html, redraw } from "./dom.js";
import { linkTo, placeOf } from "./places.js";
import { markedMove } from "./state.js";
import { counted, highOf, interval, lowOf, mean, number, plies, reach, whole } from "./words.js";

const MOST_ROWS = 500;

/** What the bounds mean: with loops, they can stay apart for good. */
function meanings({ position, players, terms }, loops) {
  const mover = players?.[0] ?? "the player to move";
  const low = loops ? "can force while ending the game" : "is proven to get at least";
  const high = loops ? "gets at most, even if endless play suits them" : "can get at most";
  return [
    [`Low ${number(lowOf(position))}`, `what ${mover} ${low}.`],
    [`High ${number(highOf(position))}`, `what ${mover} ${high}.`],
    position.final ? ["Final", "no search can move them."] : ["Open", "more search may narrow them."],
    ...terms,
  ].map(([term, meaning]) => html("div", {}, html("dt", {}, term), html("dd", {}, meaning)));
}

export function showVerdict(view, loops) {
  const { verdict, sentences, position } = view;
  const best = markedMove(view);
  const facts = [
    best && `Best move ${best.label}, by ${position.best_by === "uct" ? "UCT" : "proof"}`,
    position.distance && `${plies(position.distance)} to the end`,
    position.visits && `${counted(position.visits, "visit")}, mean ${mean(position.mean)}`,
    `key ${position.key}`,
  ];
  const trust = position.trusts ? ["This may rest on the game's own bounds, which were tested but not proved."] : [];
  announce(byId("verdict"), verdict);
  announce(byId("sentences"), [...sentences, ...trust].join(" "));
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  redraw(byId("meanings"), !position.terminal && meanings(view, loops));
}

function bar(move, end, maxValue) {
  const share = (value) => 50 + 50 * Math.max(-1, Math.min(1, value / end));
  const spanning = (flags, low, high) => {
    const part = html("span", { class: classes(flags) });
    Object.assign(part.style, { left: `${share(low)}%`, right: `${100 - share(high)}%` });
    return part;
  };
  const [low, high] = [lowOf(move), highOf(move)];
  const look = { range: true, final: move.final, exact: low === high };
  const average = move.mean * maxValue;
  return html(
    "div",
    { class: "bar", "aria-hidden": true },
    spanning({ ...look, "no-low": move.low === null, "no-high": move.high === null }, low, high),
    move.mean !== null && maxValue !== null && spanning({ mean: true }, average, average),
  );
}

/** A winner hurries, and a loser delays. */
const haste = (move) => (move.distance ? Math.sign(move.low ?? -1) / move.distance : 0);

function bestFirst({ moves, best_move }) {
  const merits = (m) => [+(m.move === best_move), lowOf(m), haste(m), m.mean ?? -Infinity, highOf(m)];
  return moves.toSorted((a, b) => merits(b).map((merit, i) => merit - merits(a)[i]).find(Boolean) ?? 0);
}

export function showMoves(view, play) {
  const { position, max_value } = view;
  const all = byId("ranked").checked ? bestFirst(position) : position.moves;
  const moves = all.slice(0, MOST_ROWS);
  const end = reach(moves, max_value);
  const tried = moves.some((move) => move.visits);
  const guided = moves.some((move) => move.prior !== null);
  const measured = moves.some((move) => move.distance);
  const marked = markedMove(view);
  const row = (move) => {
    const [{ fate, fresh, label }, best] = [move, move === marked];
    const link = { ...linkTo(placeOf(move), () => play(move)), "data-id": move.move, title: move.move, class: "mono" };
    return html(
      "tr",
      { class: classes({ best, fresh }) },
      html("th", { scope: "row" }, html("a", link, label), best && html("span", { class: "tag" }, "best")),
      html("td", { class: "figure" }, fresh && html("span", { title: "Worked out just now" }, "✦ "), interval(move)),
      html("td", { class: "picture" }, bar(move, end, max_value)),
      html("td", { class: "state" }, fate ?? (move.final ? "final" : "open")),
      measured && html("td", { class: "figure distance" }, move.distance ?? ""),
      guided && html("td", { class: "figure prior" }, mean(move.prior)),
      tried && [whole(move.visits), mean(move.mean)].map((text) => html("td", { class: "figure" }, text)),
    );
  };
  const ticks = [-1, 0, 1].map((side) => html("span", {}, number(side && side * (max_value ?? Infinity))));
  const head = html(
    "tr",
    {},
    html("th", {}, "Move"),
    html("th", { class: "figure" }, "Bounds"),
    html("td", { class: "picture" }, html("div", { class: "axis", "aria-hidden": true }, ticks)),
    html("th", { class: "state" }, "State"),
    measured && html("th", { class: "figure", title: "Plies to the end, with best play" }, "Plies"),
    guided && html("th", { class: "figure" }, "Prior"),
    tried && ["Visits", "Mean"].map((name) => html("th", { class: "figure tried" }, name)),
  );
  const rest = all.length - moves.length;
  redraw(
    byId("moves"),
    moves.length > 0 && html("table", {}, html("thead", {}, head), html("tbody", {}, moves.map(row))),
    rest > 0 && html("p", { class: "note" }, `and ${whole(rest)} more, in /api/position`),
  );
  byId("fresh-key").hidden = !moves.some((move) => move.fresh);
  byId("moves-key").hidden = !moves.length;
}
