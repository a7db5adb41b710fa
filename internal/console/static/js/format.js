// Numbers, times and words, as people read them.

import { h } from "./dom.js";

const numbers = new Intl.NumberFormat("en");
const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

export const number = (n) => numbers.format(n);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shorten = (text, max) => (text.length > max ? `${text.slice(0, max)}…` : text);
export const sentence = (text) => capital(text) + (/[.!?]$/.test(text) ? "" : ".");

export function duration(ms) {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

// ago shows how long ago a time was, with the time itself as its tooltip.
export function ago(time) {
  if (!time) return null;
  const date = new Date(time);
  const seconds = (Date.now() - date) / 1000;
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  const text = seconds >= 10 ? `${Math.floor(seconds / size)} ${unit} ago` : "just now";
  return h("time", { datetime: time, title: date.toString() }, text);
}
