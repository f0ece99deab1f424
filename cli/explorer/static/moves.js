// The verdict, and the table of moves with their intervals as bars.

import { announce, byId, classes, html, redraw } from "./dom.js";
import { linkTo, placeOf } from "./places.js";
import { counted, highOf, interval, lowOf, mean, number, reach, whole } from "./words.js";

const MOST_ROWS = 500;

export function showVerdict({ verdict, position }) {
  const how = position.best_by === "uct" ? "UCT" : "proof";
  const facts = [
    `Bounds ${interval(position)}, ${position.final ? "final" : "open"}`,
    position.best_move !== null && `best move ${position.best_move}, by ${how}`,
    position.visits && `${counted(position.visits, "visit")}, mean ${mean(position.mean)}`,
    !position.stored && "not stored",
    `key ${position.key}`,
  ];
  announce(byId("verdict"), verdict);
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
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

function bestFirst({ moves, best_move }) {
  const merits = (m) => [+(m.move === best_move), lowOf(m), m.mean ?? -Infinity, highOf(m)];
  return moves.toSorted((a, b) => merits(b).map((merit, i) => merit - merits(a)[i]).find(Boolean) ?? 0);
}

export function showMoves({ position, max_value }, play) {
  const all = byId("ranked").checked ? bestFirst(position) : position.moves;
  const moves = all.slice(0, MOST_ROWS);
  const end = reach(moves, max_value);
  const tried = moves.some((move) => move.visits);
  const row = (move) => {
    const best = move.move === position.best_move;
    const link = { ...linkTo(placeOf(move), () => play(move)), "data-id": move.move, class: "mono" };
    return html(
      "tr",
      { class: classes({ best }) },
      html("th", { scope: "row" }, html("a", link, move.move), best && html("span", { class: "tag" }, "best")),
      html("td", { class: "figure" }, interval(move)),
      html("td", { class: "picture" }, bar(move, end, max_value)),
      html("td", { class: "state" }, move.final ? "final" : "open"),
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
    tried && ["Visits", "Mean"].map((name) => html("th", { class: "figure tried" }, name)),
  );
  const rest = all.length - moves.length;
  redraw(
    byId("moves"),
    moves.length > 0 && html("table", {}, html("thead", {}, head), html("tbody", {}, moves.map(row))),
    rest > 0 && html("p", { class: "note" }, `and ${whole(rest)} more, in /api/position`),
  );
  byId("moves-key").hidden = !moves.length;
}
