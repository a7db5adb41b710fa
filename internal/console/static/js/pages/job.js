// One job. Minions with the same result form a group, and failures come first.

import { diff } from "../diff.js";
import { h, patch } from "../dom.js";
import { ago, count, duration, number, shorten } from "../format.js";
import { minionURL } from "../links.js";
import { live } from "../live.js";
import { banner } from "../notices.js";
import { backLink, chips, facts, folds, none, pageHead } from "../parts.js";
import { badge, bar, countBy, status, tally, toneOf } from "../status.js";

const OPEN_GROUPS = 10;
const NAMED_MINIONS = 12;

const WITHOUT_RESULT = {
  pending: "Not yet on the minion, or held back by a batch.",
  queued: "On the minion, behind another state run.",
  running: "Started. The result appears here when it ends.",
  interrupted: "Its process died. It ran in part, and is not run again.",
  cancelled: "It was killed, or dropped before it started.",
  undelivered: "The minion did not take the job in time. Check that it is connected.",
  lost: "The minion took the job and then stayed away. Whether it ran is unknown.",
};

export function jobPage({ signal, id }) {
  let job;
  const head = h("div", pageHead("Job", id));
  const content = h("div.stack");
  const fold = folds(() => draw(job));

  function draw(data) {
    job = data;
    patch(head, pageHead([job.fun, job.dry_run && badge("would_change", "Dry run")], `Job ${job.jid}`));
    patch(content,
      summary(job),
      job.groups.map((group, i) => groupCard(group, i < OPEN_GROUPS && (job.groups.length === 1 || !changedNothing(group)), fold)),
      job.omitted > 0 && banner("warn", `The results of ${count(job.omitted, "minion")} are left out. For all of them, run `,
        h("code", `salt-run jobs.lookup_jid ${job.jid}`), "."));
  }

  const path = `jobs/${encodeURIComponent(id)}`;
  return h("div", backLink("#/jobs", "Jobs"), head,
    live({ path, signal, every: ({ running }) => (running ? 1000 : 0), draw }, content).node);
}

function summary(job) {
  return h("section.card.overview",
    facts({
      Target: [h("code", { title: job.tgt }, shorten(job.tgt, 80)), " ", none(job.tgt_type)],
      User: job.user || none(),
      Started: ago(job.at),
      Progress: job.running ? status("running") : "Ended",
    }),
    h("div.progress", { role: "status" }, bar(job.counts), tally(job.counts)));
}

function changedNothing({ states }) {
  return states.length > 0 && states.every(({ result }) => result === "unchanged");
}

function groupCard(group, startsOpen, fold) {
  const { minions, state } = group;
  const key = `${state} ${minions[0]}`;
  const heading = [
    badge(state),
    h("h2", minions.length === 1 ? minions[0] : count(minions.length, "minion")),
    group.states.length > 0 && h("span.tally", none("States"), tally(countBy(group.states, ({ result }) => result))),
    h("span.took", group.retcode !== 0 && `exit ${group.retcode}`, group.retcode !== 0 && group.duration_ms > 0 && " · ",
      group.duration_ms > 0 && duration(group.duration_ms)),
  ];
  const body = () => [
    minions.length > 1 && h("div.members", { "data-key": "members" },
      chips(minions.slice(0, NAMED_MINIONS), NAMED_MINIONS),
      minions.length > NAMED_MINIONS && fold(`members ${key}`, false, `${number(minions.length - NAMED_MINIONS)} more`,
        () => h("pre.output.names", { tabindex: 0 }, minions.slice(NAMED_MINIONS).join("  ")))),
    group.states.length > 0 ? stateList(group, key, fold) : plainResult(group),
    group.truncated && h("p.card-foot", "This output was cut short. ", h("code", "salt-run jobs.lookup_jid"), " prints all of it."),
    minions.length === 1 && h("p.card-foot", h("a", { href: minionURL(minions[0]) }, "Open the minion")),
  ];
  return h("section.card.group", { "data-key": key }, fold(key, startsOpen, heading, body));
}

function plainResult({ text, state }) {
  return h("div.result", text
    ? h("pre.output", { "data-tone": toneOf(state) }, text)
    : none(WITHOUT_RESULT[state] ?? "It returned nothing."));
}

function stateList({ states }, key, fold) {
  const unchanged = states.filter(({ result }) => result === "unchanged");
  return [
    states.filter(({ result }) => result !== "unchanged").map(stateResult),
    unchanged.length > 0 && h("div.rest",
      fold(`unchanged ${key}`, false, count(unchanged.length, "unchanged state"), () => unchanged.map(stateResult))),
  ];
}

function stateResult(state) {
  return h("article.state",
    status(state.result),
    h("div.state-body",
      h("div.spread",
        h("h3", state.id, h("code.muted", [state.fun, state.name !== state.id && state.name, state.sls].filter(Boolean).join(" · "))),
        h("span.took", duration(state.duration_ms))),
      state.comment !== "" && (state.result === "failed"
        ? h("pre.output", { "data-tone": "bad" }, state.comment)
        : h("p.comment", state.comment)),
      state.diff !== "" && diff(state.diff),
      state.changes !== "" && h("pre.output", state.changes)));
}
