// The fleet: every minion, with counts that filter it and a search that takes targets.

import { h, patch } from "../dom.js";
import { ago, count, number, sentence } from "../format.js";
import { icon } from "../icons.js";
import { jobURL, minionLink, remember, runURL } from "../links.js";
import { live } from "../live.js";
import { empty } from "../notices.js";
import { none, pageHead, searchBox } from "../parts.js";
import { previewer } from "../preview.js";
import { iconOf, status, toneOf } from "../status.js";
import { windowed } from "../windowed.js";

const COLUMNS = [
  { title: "Minion", cell: (m) => minionLink(m.id) },
  { title: "Connection", class: "w-m", cell: (m) => status(m.connected ? "connected" : "offline") },
  { title: "System", class: "w-m wide-only muted", cell: (m) => m.os || "—" },
  { title: "Last highstate", class: "w-xl not-narrow", cell: lastHighstate },
  { title: "Rollout", class: "w-m not-narrow", cell: (m) => (m.verdict ? status(m.verdict) : none()) },
  { title: "Revision", class: "w-xs end wide-only", cell: (m) => m.revision || none() },
];

const FILTERS = [
  { name: "", label: "All minions", keeps: () => true },
  { name: "connected", label: "Connected", keeps: (m) => m.connected },
  { name: "offline", label: "Offline", keeps: (m) => !m.connected },
  { name: "failed", label: "Failed", keeps: (m) => m.verdict === "failed" || toneOf(m.highstate_state) === "bad" },
  { name: "pending", label: "Awaiting rollout", keeps: (m) => m.verdict === "pending" },
];

// Plain words are looked for here. Text with a target's syntax goes to the master.
const TARGET_SYNTAX = /[*?[@(]|\s(and|or)\s|^not\s/;

export function lastHighstate(minion) {
  if (!minion.highstate_at) return none("Never");
  return h("a.plain", { href: jobURL(minion.highstate_jid) },
    status(minion.highstate_state), h("span.muted", ago(minion.highstate_at)));
}

export function fleetPage({ session, signal, query }) {
  let fleet;
  let filter = FILTERS.find(({ name }) => name === query.get("show")) ?? FILTERS[0];
  let preview = null;
  let wantsFocus = query.has("focus");

  const search = searchBox({
    "aria-label": "Search minions, or preview a target",
    placeholder: "Search, or try a target: web* and G@os:Debian",
    value: query.get("q"),
    "data-test": "fleet-search",
    oninput: onSearch,
  });
  const tiles = h("div.tiles", { role: "group", "aria-label": "Filter the fleet" });
  const summary = h("p.found", { role: "status" });
  const action = h("div.actions");
  const nothing = h("div");
  const list = windowed({ label: "Minions", columns: COLUMNS, rowTest: "minion-row", signal });

  const text = () => search.input.value.trim();
  const save = () => remember("fleet", { q: text(), show: filter.name });
  const target = () => (TARGET_SYNTAX.test(text()) ? { tgt: text(), tgt_type: "compound" } : null);
  const ask = previewer(signal, (answer) => {
    preview = answer && { target: target(), ids: new Set(answer.minions), error: answer.error };
    draw();
  });

  function onSearch() {
    save();
    ask(target());
  }

  function isFound(minion, words) {
    if (preview) return preview.ids.has(minion.id);
    return !target() && `${minion.id} ${minion.os}`.toLowerCase().includes(words);
  }

  function tile(choice) {
    const n = fleet.minions.filter(choice.keeps).length;
    const onclick = () => {
      filter = choice === filter ? FILTERS[0] : choice;
      save();
      draw();
    };
    return h("button.tile", { "aria-pressed": String(choice === filter), "data-tone": n > 0 && toneOf(choice.name), onclick },
      h("span", choice.name ? iconOf(choice.name) : icon("fleet"), choice.label), h("strong", number(n)));
  }

  function describe(shown) {
    const all = count(fleet.minions.length, "minion");
    if (preview && !preview.error) return `The target matches ${number(preview.ids.size)} of ${all}`;
    return shown.length === fleet.minions.length ? all : `${number(shown.length)} of ${all}`;
  }

  function whyNothing() {
    if (fleet.minions.length === 0) {
      return empty("fleet", "No minions yet",
        ["Start ", h("code", "brine minion"), " on a machine, and accept its key. You see only the minions that you may target."],
        h("a.button", { href: "#/keys" }, "See pending keys"));
    }
    if (preview?.error) return empty("alert", "That target does not work", sentence(preview.error));
    return empty("search", "No minion matches",
      ["Try part of a name, or a target such as ", h("code", "web*"), ".", filter.name && ` The filter “${filter.label}” is on.`]);
  }

  function draw() {
    if (!fleet) return;
    const words = text().toLowerCase();
    const shown = fleet.minions.filter((minion) => filter.keeps(minion) && (!words || isFound(minion, words)));
    patch(tiles, FILTERS.map(tile));
    patch(summary, describe(shown));
    patch(action, session.may.run && preview?.ids.size > 0 &&
      h("a.button", { href: runURL(preview.target) }, icon("terminal"), `Run on ${count(preview.ids.size, "minion")}`));
    patch(nothing, shown.length === 0 && whyNothing());
    list.show(shown);
  }

  function onData(data) {
    fleet = data;
    draw();
    if (wantsFocus) search.input.focus();
    wantsFocus = false;
  }

  ask(target());
  const { node } = live({ path: "fleet", signal, every: () => 5000, draw: onData },
    tiles, h("section.card", h("div.toolbar", search.node, summary, action), list.node, nothing));
  return h("div", pageHead("Fleet", "Every minion, and how its last run went."), node);
}
