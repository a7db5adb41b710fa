// How each state and verdict looks: always a word and a shape, besides a colour.

import { h } from "./dom.js";
import { capital, number } from "./format.js";
import { icon } from "./icons.js";

// Each has a tone and an icon. Bars and tallies follow this order.
const LOOKS = new Map(Object.entries({
  failed: ["bad", "cross"],
  halted: ["bad", "alert"],
  interrupted: ["bad", "alert"],
  lost: ["bad", "alert"],
  undelivered: ["warn", "off"],
  cancelled: ["warn", "off"],
  applied: ["good", "check"],
  succeeded: ["good", "check"],
  idle: ["good", "check"],
  changed: ["accent", "changed"],
  would_change: ["warn", "changed"],
  held: ["warn", "paused"],
  paused: ["warn", "paused"],
  unchanged: ["calm", "dash"],
  running: ["busy", "spinner"],
  rolling: ["busy", "spinner"],
  queued: ["waiting", "clock"],
  pending: ["waiting", "clock"],
  superseded: ["waiting", "arrow"],
  unmanaged: ["waiting", "off"],
  disabled: ["waiting", "off"],
  connected: ["good", "dot"],
  offline: ["warn", "off"],
}));

const lookOf = (state) => LOOKS.get(state) ?? ["waiting", "dash"];
const words = (state) => state.replaceAll("_", " ");

export const toneOf = (state) => lookOf(state)[0];
export const iconOf = (state) => icon(lookOf(state)[1]);
export const labelOf = (state) => capital(words(state));

// status is the quiet form, for rows, and badge the loud one, for headings.
export function status(state, label = labelOf(state)) {
  return h("span.status", { "data-tone": toneOf(state) }, iconOf(state), h("span", label));
}

export function badge(state, label = labelOf(state)) {
  return h("span.badge", { "data-tone": toneOf(state) }, iconOf(state), label);
}

export function countBy(items, stateOf) {
  const counts = Object.create(null);
  for (const state of items.map(stateOf)) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

export const total = (counts) => Object.values(counts).reduce((sum, n) => sum + n, 0);

// ordered lists the [state, count] pairs that are not zero, worst first.
export function ordered(counts) {
  return [...new Set([...LOOKS.keys(), ...Object.keys(counts)])]
    .filter((state) => counts[state] > 0)
    .map((state) => [state, counts[state]]);
}

export function tally(counts) {
  return h("span.tally", ordered(counts).map(([state, n]) => status(state, `${number(n)} ${words(state)}`)));
}

// bar draws counts to scale. It needs a tally beside it to say them.
export function bar(counts) {
  return h("div.bar", { "aria-hidden": "true" }, ordered(counts).map(([state, n]) =>
    h("span", { "data-key": state, "data-tone": toneOf(state), style: { flexGrow: n } })));
}
