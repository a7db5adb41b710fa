// The current rollout, live, with its controls and a verdict for each minion.

import { post } from "../api.js";
import { h, patch } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { icon } from "../icons.js";
import { jobURL, minionLink } from "../links.js";
import { live } from "../live.js";
import { banner, empty, toast } from "../notices.js";
import { none, pageHead, searchBox } from "../parts.js";
import { countBy, labelOf, ordered, status } from "../status.js";
import { windowed } from "../windowed.js";
import { causeCards, failuresCard, historyCard, overview, stateOf } from "./rollout-cards.js";

const COLUMNS = [
  { title: "Minion", class: "w-l", cell: (m) => minionLink(m.id) },
  { title: "Verdict", class: "w-m", cell: verdictCell },
  { title: "Wave", class: "w-xs not-narrow", cell: (m) => (m.canary ? "Canary" : m.wave || none()) },
  { title: "Detail", class: "not-narrow muted", cell: detailCell },
];

const CONTROLS = [
  {
    name: "pause", label: "Pause", icon: "pause",
    fits: ({ state }) => state !== "paused" && state !== "disabled",
    done: () => "Paused. Runs that were already sent go on.",
  },
  {
    name: "resume", label: "Resume", icon: "play", primary: true,
    fits: ({ state }) => state === "paused",
    done: () => "Resumed.",
  },
  {
    name: "retry", label: "Retry failed", icon: "retry", primary: true,
    fits: ({ counts, state }) => counts.failed > 0 || state === "halted",
    done: ({ retrying }) => `Retrying ${count(retrying.length, "minion")}.`,
  },
];

const LIST_ORDER = ["failed", "running", "held", "pending", "applied", "unchanged", "superseded", "unmanaged"];

export function rolloutPage({ session, signal }) {
  let rollout;
  let only = "";
  let busy = false;

  const controls = h("div.actions");
  const top = h("div.stack");
  const failures = h("div.stack");
  const aside = h("div.stack");
  const filters = h("div.segments", { role: "group", "aria-label": "Filter by verdict" });
  const nothing = h("div");
  const search = searchBox({ "aria-label": "Find a minion", placeholder: "Find a minion", oninput: drawMinions });
  const list = windowed({ label: "Verdicts", columns: COLUMNS, rowTest: "verdict-row", signal });
  const details = h("div.split",
    h("div.stack", failures, h("section.card", h("div.toolbar", filters, search.node), list.node, nothing)), aside);

  async function steer(control) {
    if (busy) return;
    busy = true;
    try {
      toast("good", control.done(await post(`rollout/${control.name}`)));
    } catch (error) {
      toast("bad", sentence(error.message));
    }
    busy = false;
    feed.refresh();
  }

  function controlButton(control) {
    const allowed = session.may[control.name];
    return h("button", {
      class: control.primary ? "button primary" : "button",
      disabled: !allowed,
      title: !allowed && `Your account may not run auto_apply.${control.name}`,
      "data-test": control.name,
      onclick: () => steer(control),
    }, icon(control.icon), control.label);
  }

  function filterButton(state, label, n) {
    const onclick = () => {
      only = state;
      drawMinions();
    };
    return h("button", { "data-key": label, "aria-pressed": String(state === only), onclick }, label, h("span.muted", number(n)));
  }

  function drawMinions() {
    const counts = countBy(rollout.minions, stateOf);
    if (!counts[only]) only = "";
    const words = search.input.value.trim().toLowerCase();
    const shown = rollout.minions
      .filter((minion) => (!only || stateOf(minion) === only) && minion.id.toLowerCase().includes(words))
      .sort((a, b) => LIST_ORDER.indexOf(stateOf(a)) - LIST_ORDER.indexOf(stateOf(b)));
    patch(filters, filterButton("", "All", rollout.minions.length),
      ordered(counts).map(([state, n]) => filterButton(state, labelOf(state), n)));
    patch(nothing, shown.length === 0 && empty("search", "No minion matches", "Try another name, or another verdict."));
    list.show(shown);
  }

  function draw(data) {
    rollout = data;
    const isSetUp = rollout.revision > 0;
    details.hidden = !isSetUp;
    patch(controls, isSetUp && CONTROLS.filter((control) => control.fits(rollout)).map(controlButton));
    patch(top,
      rollout.troubles.map(({ part, error }) => banner("bad", h("strong", `${part}: `), error)),
      isSetUp ? overview(rollout) : notSetUp());
    patch(failures, failuresCard(rollout));
    patch(aside, causeCards(rollout), historyCard(rollout));
    drawMinions();
  }

  const feed = live({ path: "rollout", signal, every: ({ state }) => (state === "rolling" ? 1000 : 2000), draw }, top, details);
  return h("div", pageHead("Rollout", "Saved changes go to the minions that they affect, canary first.", controls), feed.node);
}

function verdictCell(minion) {
  const verdict = status(stateOf(minion));
  return minion.jid ? h("a.plain", { href: jobURL(minion.jid), title: "Open its job" }, verdict) : verdict;
}

function detailCell(minion) {
  const text = minion.detail || minion.sls.join(", ") || minion.reason;
  return h("span", { title: text }, !minion.connected && [status("offline"), " "], text);
}

function notSetUp() {
  return h("div.card", empty("rollout", "Auto-apply is not set up",
    ["Add ", h("code", "auto_apply: {enabled: True}"), " to the master's configuration, and run one highstate. ",
      "Each saved change then appears here as it rolls out."]));
}
