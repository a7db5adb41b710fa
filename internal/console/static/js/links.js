// The console's own addresses. Every id is encoded here.

import { h } from "./dom.js";

export const minionURL = (id) => `#/minions/${encodeURIComponent(id)}`;
export const jobURL = (jid) => `#/jobs/${encodeURIComponent(jid)}`;
export const runURL = (query) => `#/run?${new URLSearchParams(query)}`;
export const minionLink = (id) => h("a.name", { href: minionURL(id), title: id }, id);

// remember keeps a page's inputs in its address, so that Back and a reload restore them.
// What may hold a secret goes in unseen, and comes back as history.state.
export function remember(page, inputs, unseen = null) {
  const query = String(new URLSearchParams(Object.entries(inputs).filter(([, value]) => value)));
  history.replaceState(unseen, "", `#/${page}${query && "?"}${query}`);
}
