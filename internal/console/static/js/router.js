// Chooses the page for the address's hash.

import { notFound } from "./notices.js";
import { fleetPage } from "./pages/fleet.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { keysPage } from "./pages/keys.js";
import { minionPage } from "./pages/minion.js";
import { rolloutPage } from "./pages/rollout.js";
import { runPage } from "./pages/run.js";

// A page is a function from {session, signal, id, query} to a node. Its signal aborts when it is left.
const ROUTES = [
  { path: /^(?:\/|\/fleet)?$/, section: "fleet", title: "Fleet", page: fleetPage },
  { path: /^\/minions\/(.+)$/, section: "fleet", page: minionPage },
  { path: /^\/rollout$/, section: "rollout", title: "Rollout", page: rolloutPage },
  { path: /^\/jobs$/, section: "jobs", title: "Jobs", page: jobsPage },
  { path: /^\/jobs\/(.+)$/, section: "jobs", page: jobPage },
  { path: /^\/keys$/, section: "keys", title: "Keys", page: keysPage },
  { path: /^\/run$/, section: "run", title: "Run", page: runPage },
  { path: /^/, title: "Not found", page: () => notFound("The console has no page at this address.") },
];

// route shows the current page, and each later one until signal aborts.
export function route({ session, signal, show }) {
  let visit;

  function open() {
    visit?.abort();
    visit = new AbortController();
    const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
    const found = ROUTES.find((candidate) => candidate.path.test(path));
    const id = decode(path.match(found.path)[1] ?? "");
    document.title = `${found.title ?? id} · Brine`;
    show(found.section, found.page({ session, signal: visit.signal, id, query: new URLSearchParams(query) }));
  }

  addEventListener("hashchange", open, { signal });
  signal.addEventListener("abort", () => visit.abort());
  open();
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare %
  }
}
