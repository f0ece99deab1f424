// A tablebase's positions by distance: wins above the axis and losses below, on a scale of logarithms.

import { byId, html, redraw, svg } from "./dom.js";
import { linkTo } from "./places.js";
import { compact, counted, plies, whole } from "./words.js";

const [WIDTH, HEIGHT] = [400, 170];
const [LEFT, RIGHT, MIDDLE, REACH] = [42, 392, 76, 66];

const total = (rows) => rows.reduce((sum, row) => sum + row.positions, 0);

/** Without the game's rules, an example has no text to open it by. */
const opening = (row) => (row.state === null ? {} : linkTo({ position: row.state }));

export function showCensus(census) {
  if (!census?.rows.length) return redraw(byId("census"));
  const [wins, losses, draws] = [1, -1, 0].map((side) => census.rows.filter((row) => row.side === side));
  const decided = [...wins, ...losses];
  const longest = decided.reduce((most, row) => Math.max(most, row.distance), 1);
  const most = decided.reduce((count, row) => Math.max(count, row.positions), 1);
  const step = (RIGHT - LEFT) / longest;
  const bar = (row) => {
    const height = (REACH * Math.log(1 + row.positions)) / Math.log(1 + most);
    const [x, y] = [LEFT + (row.distance - 1) * step, row.side > 0 ? MIDDLE - height : MIDDLE];
    return svg(
      "a",
      { ...opening(row), tabindex: -1, class: row.side > 0 ? "won" : "lost" },
      svg("title", {}, `${counted(row.positions, "position")} ${row.side > 0 ? "won" : "lost"} in ${plies(row.distance)}`),
      svg("rect", { x, y, width: step, height }),
    );
  };
  const label = (x, y, name, text) => svg("text", { x, y, class: name }, text);
  const caption = `Tablebase: ${whole(total(wins))} won, ${whole(total(losses))} lost, ${whole(total(draws))} drawn`;
  const win = wins.at(-1);
  redraw(
    byId("census"),
    html(
      "figure",
      {},
      html("figcaption", {}, caption),
      decided.length > 0 && svg(
        "svg",
        { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${caption}, by distance` },
        decided.map(bar),
        [-1, 1].map((side) => label(LEFT - 7, MIDDLE + side * REACH, "end", compact(most))),
        label(LEFT - 7, MIDDLE - REACH / 2, "end", "won"),
        label(LEFT - 7, MIDDLE + REACH / 2, "end", "lost"),
        label(LEFT, HEIGHT - 9, "start", "1"),
        label((LEFT + RIGHT) / 2, HEIGHT - 9, null, "heights are logarithmic"),
        label(RIGHT, HEIGHT - 9, "end", plies(longest)),
      ),
    ),
    win && html("p", {}, html("a", { ...opening(win), "data-id": "longest" }, `The longest win: ${plies(win.distance)}`)),
  );
}
