// The parts of the rollout's page that only tell: progress, waves, failures, causes and history.

import { h } from "../dom.js";
import { ago, count, number } from "../format.js";
import { jobURL } from "../links.js";
import { card, causeList, causeName, chips } from "../parts.js";
import { badge, bar, countBy, iconOf, tally, toneOf, total } from "../status.js";

const MAX_WAVES = 9;
const MAX_FAILURES = 5;
const MAX_CAUSES = 6;

export const stateOf = (minion) => (minion.running ? "running" : minion.verdict);

const isBehind = (minion) => minion.verdict === "pending" || minion.verdict === "failed";

export function overview(rollout) {
  const affected = rollout.minions.filter((minion) => minion.wave > 0 || isBehind(minion));
  const counts = countBy(affected, stateOf);
  const done = affected.filter((minion) => !isBehind(minion)).length;
  const [headline, advice] = story(rollout);
  return h("section.card.overview", { "data-key": "overview" },
    h("div.story",
      h("span.emblem", { "data-tone": toneOf(rollout.state) }, iconOf(rollout.state)),
      h("div", { role: "status" },
        h("h2", headline, h("span", { "data-test": "rollout-state", "data-state": rollout.state }, badge(rollout.state))),
        h("p.muted", advice)),
      affected.length > 0 && h("p.score", h("strong", number(done)), ` of ${number(affected.length)} done`)),
    affected.length > 0 && [h("div.progress", bar(counts), tally(counts)), waves(rollout, affected)]);
}

function story({ state, revision, wave, counts, settling }) {
  const name = `Revision ${revision}`;
  switch (state) {
    case "halted":
      return [wave ? `${name} stopped in wave ${wave}` : `${name} stopped`, "Mend or revert the change, or retry the minions that failed."];
    case "rolling":
      return [`${name} is going out`, wave ? `Wave ${wave} is the latest. Each waits for the one before.` : "The first wave is about to start."];
    case "paused":
      return [`${name} is on hold`, "No wave starts until it is resumed. Saved changes are kept."];
    case "disabled":
      return ["Auto-apply is switched off", "Set auto_apply.enabled on the master to apply the changes saved meanwhile."];
  }
  if (settling) return [`${name} is the latest`, "A change was just saved. It goes out when the edits come to rest."];
  const behind = (counts.failed ?? 0) + (counts.pending ?? 0);
  if (behind > 0) return [`${name} went as far as it can`, `It has yet to succeed on ${count(behind, "minion")}.`];
  return [`${name} is complete`, "Save a state or a pillar value, and the next rollout starts by itself."];
}

function waves(rollout, affected) {
  const earlier = rollout.waves.slice(0, -MAX_WAVES);
  const unsent = affected.filter((minion) => minion.wave === 0);
  const members = (keeps) => countBy(affected.filter(keeps), stateOf);
  return h("ol.waves", { "aria-label": "Waves" },
    earlier.length > 0 && waveStep(count(earlier.length, "earlier wave"), members((m) => m.wave > 0 && m.wave <= earlier.at(-1).wave)),
    rollout.waves.slice(-MAX_WAVES).map(({ wave, canary }) =>
      waveStep(`Wave ${wave}${canary ? " · canary" : ""}`, members((m) => m.wave === wave))),
    unsent.length > 0 && waveStep("Not yet sent", countBy(unsent, stateOf)));
}

function waveStep(title, counts) {
  return total(counts) > 0 && h("li", { "data-key": title }, h("h3", title), bar(counts), tally(counts));
}

export function failuresCard({ minions }) {
  const byDetail = new Map();
  for (const minion of minions.filter((m) => stateOf(m) === "failed")) {
    if (!byDetail.has(minion.detail)) byDetail.set(minion.detail, []);
    byDetail.get(minion.detail).push(minion);
  }
  const groups = [...byDetail.values()].sort((a, b) => b.length - a.length);
  return groups.length > 0 && card("What failed",
    groups.slice(0, MAX_FAILURES).map((group) => h("div.failure", { "data-key": group[0].id },
      h("div.spread",
        chips(group.map((minion) => minion.id), 5),
        group[0].jid !== "" && h("a", { href: jobURL(group[0].jid) }, "Open the job")),
      h("pre.output", { "data-tone": "bad" }, group[0].detail || group[0].job_state))),
    more(groups.length - MAX_FAILURES, "in the list below"));
}

export function causeCards({ causes, waiting }) {
  return [["Cause", causes], ["Waiting for a revision", waiting]].map(([title, list]) =>
    list.length > 0 && card(title, causeList(list.slice(0, MAX_CAUSES)), more(list.length - MAX_CAUSES, "not shown")));
}

export function historyCard({ revisions }) {
  return revisions.length > 0 && card("Recent revisions", h("ol.revisions", revisions.map(({ revision, at, causes, counts }) =>
    h("li", { "data-key": revision },
      h("div.spread", h("strong", `Revision ${revision}`), h("span.muted", ago(at))),
      causes.length > 0 && h("p.muted", causeName(causes[0]), causes.length > 1 && ` +${causes.length - 1}`),
      tally(counts)))));
}

function more(n, where) {
  return n > 0 && h("p.card-foot", `${number(n)} more ${where}`);
}
