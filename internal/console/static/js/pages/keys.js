// Keys that wait to be accepted.

import { post } from "../api.js";
import { h, patch } from "../dom.js";
import { number, sentence } from "../format.js";
import { icon } from "../icons.js";
import { live } from "../live.js";
import { confirmed, empty, toast } from "../notices.js";
import { pageHead, searchBox } from "../parts.js";

const MAX_SHOWN = 100;

const DECISIONS = [
  { name: "reject", verb: "Reject", done: "Rejected", effect: "It cannot connect until its key is deleted on the master." },
  { name: "accept", verb: "Accept", done: "Accepted", effect: "It will get jobs, states and its pillar, secrets included." },
];

export function keysPage({ session, signal }) {
  let pending = [];
  const list = h("div");
  const search = searchBox({ "aria-label": "Find a key", placeholder: "Find a name or a fingerprint", oninput: drawKeys });
  const summary = h("p.found", { role: "status" });

  // The fingerprint goes along, so that the decision is about the key that was shown.
  async function decide(decision, { id, fingerprint }) {
    const details = [h("p.muted", decision.effect), h("pre.output", fingerprint)];
    if (!await confirmed(`${decision.verb} ${id}?`, details, `${decision.verb} the key`)) return;
    try {
      await post(`keys/${decision.name}`, { id, fingerprint });
      toast("good", `${decision.done} the key of ${id}.`);
    } catch (error) {
      toast("bad", sentence(error.message));
    }
    feed.refresh();
  }

  function keyRow(key) {
    return h("li", { "data-key": `${key.id} ${key.fingerprint}`, "data-test": "key-row", "data-id": key.id },
      h("span.emblem", icon("key")),
      h("div", h("h2", key.id), h("code.muted", key.fingerprint)),
      h("div.actions", DECISIONS.map((decision) => h("button", {
        class: decision.name === "accept" ? "button primary" : "button",
        disabled: !session.may[decision.name],
        title: !session.may[decision.name] && `Your account may not ${decision.name} keys`,
        "aria-label": `${decision.verb} ${key.id}`,
        "data-test": decision.name,
        onclick: () => decide(decision, key),
      }, decision.verb))));
  }

  function drawKeys() {
    const words = search.input.value.trim().toLowerCase();
    const found = pending.filter((key) => `${key.id} ${key.fingerprint}`.toLowerCase().includes(words));
    patch(summary, `${number(pending.length)} pending`);
    if (pending.length === 0) {
      patch(list, empty("key", "No keys are waiting",
        ["Start ", h("code", "brine minion"), " on a new machine, and its key appears here."]));
    } else if (found.length === 0) {
      patch(list, empty("search", "No key matches", "Try part of a name or of a fingerprint."));
    } else {
      patch(list, h("ul.keys", found.slice(0, MAX_SHOWN).map(keyRow)),
        found.length > MAX_SHOWN && h("p.card-foot", `${number(found.length - MAX_SHOWN)} more. Search to find one.`));
    }
  }

  function draw(data) {
    pending = data.pending;
    drawKeys();
  }

  const feed = live({ path: "keys", signal, every: () => 3000, draw },
    h("section.card", h("div.toolbar", search.node, summary), list));
  return h("div",
    pageHead("Pending keys", ["Before you accept a key, compare it with ", h("code", "salt-call --local key.finger"), " on its machine."]),
    feed.node);
}
