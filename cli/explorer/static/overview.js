// The store as a whole, kept up to date while the page is in sight.

import { showCensus } from "./census.js";
import { announce, byId, handsOff, html, redraw } from "./dom.js";
import { linkTo } from "./places.js";
import { plots } from "./plots.js";
import { oneAtATime, pause, read } from "./requests.js";
import { compact, counted, duration, interval, rootName, size, whole } from "./words.js";

const POLL_MILLISECONDS = 1000;
const PATIENCE_SECONDS = 6;

const RUNS = { proof: "The solve", full: "The full solve", tablebase: "The tablebase's build", uct: "UCT" };
const STATES = {
  running: "is running",
  done: "finished",
  limit: "reached its limit",
  signal: "was stopped by a signal",
  killed: "was killed, or failed",
};

const FIRST_RUN = "No batch yet. The first run of a game starts by compiling it, which can take a minute.";

function showRun({ run, writer, external }) {
  const compiling = run?.state === "running" && run.phase === "compiling";
  announce(byId("run"), run && `${RUNS[run.kind] ?? "The run"} ${compiling ? "is compiling" : STATES[run.state]}.`);
  const note = run?.state !== "done" && run?.phase !== "compiling" && run?.note;
  announce(byId("note"), note ? `At its last batch: ${note}` : null);
  if (!run) return announce(byId("pace"), writer && !external ? FIRST_RUN : null);
  const rate = (count, what) => count > 0 && `${compact(count / Math.max(run.seconds, 0.001))} ${what} a second`;
  const facts = [
    duration(run.elapsed),
    compiling && "that can take a minute",
    run.roots > 1 && `${whole(run.roots_done)} of ${whole(run.roots)} roots done`,
    rate(run.playouts, "playouts"),
    rate(run.probed, "probed"),
    rate(run.expanded, "expanded"),
    run.state !== "done" && run.state !== "running" && "the same command goes on with it",
  ];
  announce(byId("pace"), facts.filter(Boolean).join(" · "));
}

function showRoots({ roots, more_roots, about_roots, has_rules, start }) {
  const item = (root) => {
    const link = linkTo(has_rules ? { position: root.position } : { key: root.key });
    return html(
      "li",
      {},
      html("a", { ...link, class: "mono", "data-id": root.key }, rootName(root, start)),
      ` ${interval(root)}, ${root.final ? "final" : "open"}`,
    );
  };
  const rest = more_roots > 0 && html("li", {}, `and ${whole(more_roots)} more, in /api/status`);
  const box = byId("roots");
  box.hidden = !roots.length;
  box.querySelector("summary").textContent = counted(roots.length + more_roots, "root");
  announce(box.querySelector("p"), about_roots);
  redraw(box.querySelector("ul"), roots.map(item), rest);
}

function showHeader({ game, nodes, edges, entries, batches, bytes, writer }) {
  const sizes = [counted(nodes, "node"), counted(edges, "edge"), counted(batches, "batch", "es")];
  if (entries) sizes.splice(2, 0, `${counted(entries, "position")} in tablebases`);
  document.title = `${game} · negastore`;
  announce(byId("game"), game);
  announce(byId("sizes"), [...sizes, size(bytes)].join(" · "));
  announce(byId("writer"), writer && "● Live");
  byId("writer").title = writer ? `Being written by ${writer}` : "";
}

async function showStore(overview) {
  redraw(byId("plots"), plots(overview));
  const census = overview.entries ? await read("page/census").catch(() => null) : null;
  await handsOff();
  showRoots(overview);
  showCensus(census);
}

/** Polls for ever, and calls `heard(overview, isNews)` or `failed(error)` each time. */
export async function watch(heard, failed) {
  let [known, latest] = [null, null];
  const renew = oneAtATime(() => showStore(latest));
  for (; ; await pause(POLL_MILLISECONDS)) {
    if (document.hidden && known !== null) continue;
    try {
      latest = await read("page/overview", {}, null, PATIENCE_SECONDS);
    } catch (error) {
      for (const id of ["writer", "run", "note", "pace", "compiling"]) announce(byId(id), null);
      known = null;
      failed(error);
      continue;
    }
    showHeader(latest);
    showRun(latest);
    announce(byId("compiling"), latest.compiling ? "Compiling the game's search, which can take a minute…" : null);
    const now = [latest.game, latest.has_rules, latest.batches, latest.history.at(-1)?.committed_at].join();
    if (now !== known) renew();
    heard(latest, now !== known);
    known = now;
  }
}
