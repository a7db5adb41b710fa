// The latest jobs.

import { h, patch } from "../dom.js";
import { ago } from "../format.js";
import { icon } from "../icons.js";
import { jobURL } from "../links.js";
import { live } from "../live.js";
import { empty } from "../notices.js";
import { pageHead, table } from "../parts.js";
import { tally } from "../status.js";

const COLUMNS = [
  { title: "Function", cell: (job) => h("a.name", { href: jobURL(job.jid), title: job.fun }, job.fun) },
  { title: "Target", class: "not-narrow", cell: (job) => h("code", { title: job.tgt }, job.tgt) },
  { title: "Result", class: "w-l wraps", cell: (job) => tally(job.counts) },
  { title: "User", class: "w-m wide-only muted", cell: (job) => job.user },
  { title: "Started", class: "w-s end not-narrow muted", cell: (job) => ago(job.at) },
];

export function jobsPage({ session, signal }) {
  const list = h("section.card");
  const draw = ({ jobs }) => patch(list, jobs.length > 0
    ? table("Jobs", COLUMNS, jobs, (job) => job.jid)
    : empty("jobs", "No jobs yet", "Commands and rollouts appear here as they start, if you may target their minions."));
  return h("div",
    pageHead("Jobs", "The latest commands and state runs, newest first.",
      session.may.run && h("a.button.primary", { href: "#/run" }, icon("terminal"), "Run a command")),
    live({ path: "jobs", signal, every: () => 3000, draw }, list).node);
}
