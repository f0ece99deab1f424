// The store as a whole, kept up to date while the page is in sight.

import { showCensus } from "./census.js";
import { announce, byId, handsOff, html, redraw } from "./dom.js";
import { linkTo, read } from "./places.js";
import { plots } from "./plots.js";
import { compact, counted, duration, interval, size, whole } from "./words.js";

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

function showRun({ run, writer, has_rules }) {
  const compiling = run?.state === "running" && run.phase === "compiling";
  announce(byId("run"), run && `${RUNS[run.kind] ?? "The run"} ${compiling ? "is compiling" : STATES[run.state]}.`);
  if (!run) return announce(byId("pace"), writer && has_rules && FIRST_RUN);
  const rate = (count, what) => count > 0 && `${compact(count / Math.max(run.seconds, 0.001))} ${what} a second`;
  const facts = [
    duration(run.elapsed),
    run.phase === "compiling" ? compiling && "that can take a minute" : run.state !== "done" && run.note,
    run.roots > 1 && `${whole(run.roots_done)} of ${whole(run.roots)} roots done`,
    rate(run.playouts, "playouts"),
    rate(run.probed, "probed"),
    rate(run.expanded, "expanded"),
    run.state !== "done" && run.state !== "running" && "the same command goes on with it",
  ];
  announce(byId("pace"), facts.filter(Boolean).join(" · "));
}

function showRoots({ roots, more_roots }) {
  // A root's text is of no use to a store that was opened without its rules.
  const keysOnly = byId("by").disabled;
  const item = (root) => {
    const link = linkTo(keysOnly ? { key: root.key } : { position: root.position });
    return html(
      "li",
      {},
      html("a", { ...link, class: "mono", "data-id": root.key }, root.position || "the start"),
      ` ${interval(root)}, ${root.final ? "final" : "open"}`,
    );
  };
  const rest = more_roots > 0 && html("li", {}, `and ${whole(more_roots)} more, in /api/status`);
  const box = byId("roots");
  box.hidden = !roots.length;
  box.querySelector("summary").textContent = counted(roots.length + more_roots, "root");
  redraw(box.querySelector("ul"), roots.map(item), rest);
}

function showHeader({ game, nodes, edges, batches, bytes, writer }) {
  const sizes = [counted(nodes, "node"), counted(edges, "edge"), counted(batches, "batch", "es")];
  document.title = `${game} · negastore`;
  announce(byId("game"), game);
  announce(byId("sizes"), [...sizes, size(bytes)].join(" · "));
  announce(byId("writer"), writer && "● Live");
  byId("writer").title = writer ? `Being written by ${writer}` : "";
}

/**
 * Polls for ever. It calls `refresh(overview, isAnotherStore)` at first, after each new batch and
 * after each failure, but not while the last call is under way.
 */
export async function watch(refresh) {
  let [store, batches, refreshing] = [null, null, false];
  const renew = async (overview, isAnotherStore) => {
    refreshing = true;
    await refresh(overview, isAnotherStore);
    const census = overview.tablebases ? await read("page/census").catch(() => null) : null;
    await handsOff();
    showRoots(overview);
    showCensus(census);
    refreshing = false;
  };
  do {
    if (document.hidden && batches !== null) continue;
    try {
      const overview = await read("page/overview", {}, null, PATIENCE_SECONDS);
      const wasOffline = !byId("offline").hidden;
      announce(byId("offline"), null);
      showHeader(overview);
      showRun(overview);
      announce(byId("compiling"), overview.compiling && "Compiling the game's search, which can take a minute…");
      const known = `${overview.game} ${overview.history[0]?.committed_at}`;
      if (known === store && !wasOffline && (refreshing || overview.batches === batches)) continue;
      redraw(byId("plots"), plots(overview));
      renew(overview, known !== store);
      [store, batches] = [known, overview.batches];
    } catch (error) {
      announce(byId("offline"), error.message);
      for (const id of ["writer", "run", "pace", "compiling"]) announce(byId(id), null);
    }
  } while (await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS, true)));
}
