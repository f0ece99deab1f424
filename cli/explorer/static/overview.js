// The store as a whole, kept up to date while the page is in sight.

import { announce, byId, html, redraw } from "./dom.js";
import { linkTo, read } from "./places.js";
import { plots } from "./plots.js";
import { counted, interval, size, whole } from "./words.js";

const POLL_MILLISECONDS = 1000;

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

/** Polls for ever, and awaits `refresh` at first, after each new batch and after each failure. */
export async function watch(refresh) {
  let batches = null;
  do {
    if (document.hidden && batches !== null) continue;
    try {
      const overview = await read("page/overview");
      announce(byId("offline"), null);
      showHeader(overview);
      if (overview.batches === batches) continue;
      batches = overview.batches;
      redraw(byId("plots"), plots(overview));
      await refresh();
      showRoots(overview);
    } catch (error) {
      announce(byId("offline"), error.message);
      batches = null;
    }
  } while (await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS, true)));
}
