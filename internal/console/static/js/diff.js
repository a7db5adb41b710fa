// Colours a unified diff. The + and - stay, so colour is never the only sign.

import { h } from "./dom.js";

const KINDS = new Map([["+", "added"], ["-", "removed"], ["@", "hunk"]]);

export function diff(text) {
  const lines = text.replace(/^--- *\n\+\+\+ *\n/, "").replace(/\n$/, "").split("\n");
  return h("pre.diff", lines.map((line) => h("span", { class: KINDS.get(line[0]) }, line, "\n")));
}
