// One minion: how it stands, why it last changed, its jobs and its grains.

import { h, patch } from "../dom.js";
import { ago, sentence } from "../format.js";
import { icon } from "../icons.js";
import { jobURL, runURL } from "../links.js";
import { live } from "../live.js";
import { empty } from "../notices.js";
import { backLink, card, causeList, facts, none, pageHead, searchBox, table } from "../parts.js";
import { badge, status } from "../status.js";
import { lastHighstate } from "./fleet.js";

const JOB_COLUMNS = [
  { title: "Function", cell: (job) => h("a.name", { href: jobURL(job.jid), title: job.fun }, job.fun) },
  { title: "Result", class: "w-m", cell: (job) => status(job.state) },
  { title: "User", class: "w-s wide-only muted", cell: (job) => job.user },
  { title: "Started", class: "w-s end not-narrow muted", cell: (job) => ago(job.at) },
];

export function minionPage({ session, signal, id }) {
  let minion;
  const head = h("div", pageHead(id, "Minion"));
  const standing = h("section.card.overview");
  const story = h("div.stack");
  const grains = h("div");
  const search = searchBox({ "aria-label": "Filter grains", placeholder: "Filter grains", oninput: drawGrains });

  function drawGrains() {
    const words = search.input.value.trim().toLowerCase();
    const shown = minion.grains.filter(({ name, value }) => `${name} ${value}`.toLowerCase().includes(words));
    patch(grains, shown.length > 0
      ? h("dl.grains", shown.map(({ name, value }) => h("div", { "data-key": name }, h("dt", name), h("dd", compact(value)))))
      : empty("search", "No grains", words ? "None has that in its name or value." : "They appear once the minion has connected."));
  }

  function draw(data) {
    minion = data;
    patch(head, pageHead([id, badge(minion.connected ? "connected" : "offline")], about(minion),
      session.may.run && h("a.button", { href: runURL({ tgt: id, tgt_type: "list" }) }, icon("terminal"), "Run a command")));
    patch(standing, facts({
      System: minion.os || none(),
      "Last highstate": lastHighstate(minion),
      Rollout: minion.verdict ? status(minion.verdict) : none(),
      Revision: minion.revision || none(),
    }));
    patch(story, card("Why it last changed", lastChange(minion.last_change)), card("History", jobHistory(minion.jobs)));
    drawGrains();
  }

  const grainsCard = h("section.card", h("div.toolbar", h("h2", "Grains"), search.node), grains);
  return h("div", backLink("#/fleet", "Fleet"), head,
    live({ path: `minions/${encodeURIComponent(id)}`, signal, every: () => 5000, draw },
      standing, h("div.split.even", story, grainsCard)).node);
}

// about leaves out a summary that only repeats the last change's detail.
function about({ summary, last_change: change }) {
  return summary && summary !== change?.detail ? sentence(summary) : "Minion";
}

// compact puts a list of single words on one line.
function compact(value) {
  const lines = value.trimEnd().split("\n");
  return lines.every((line) => /^- [^\s,]+$/.test(line)) ? lines.map((line) => line.slice(2)).join(", ") : value;
}

function lastChange(change) {
  if (!change) return h("p.result.muted", "No rollout has reached this minion. Runs by hand are in its history.");
  const step = (title, ...body) => h("li", { "data-key": title }, h("h3", title), body);
  return h("ol.trail",
    step(`Revision ${change.revision} was made`, causeList(change.causes)),
    change.reason !== "" && step("This minion was affected", h("p", change.reason)),
    change.states.length > 0 && step("These states were chosen", h("ul", change.states.map((state) =>
      h("li", state.id, " ", none(`in ${state.sls}: ${state.why}`))))),
    step("The verdict",
      h("div.spread",
        h("span", status(change.verdict), " ", none(ago(change.at))),
        change.jid !== "" && h("a", { href: jobURL(change.jid) }, "Open the job")),
      change.detail !== "" && h("pre.output", { "data-tone": change.verdict === "failed" && "bad" }, change.detail)));
}

function jobHistory(jobs) {
  if (jobs.length === 0) return h("p.result.muted", "It has had no job lately.");
  return table("Jobs of this minion", JOB_COLUMNS, jobs, (job) => job.jid);
}
