// Small pieces that several pages share.

import { h } from "./dom.js";
import { ago, number } from "./format.js";
import { icon } from "./icons.js";
import { minionURL } from "./links.js";

const MAX_PATH = 29;

export function pageHead(title, about, ...actions) {
  return h("header.page-head", h("div", h("h1", title), h("p.about", about)), h("div.actions", actions));
}

export function backLink(href, label) {
  return h("a.back", { href }, icon("chevron"), label);
}

export function card(title, ...body) {
  return h("section.card", { "data-key": title }, h("h2.card-head", title), body);
}

export function facts(pairs) {
  return h("dl.facts", Object.entries(pairs).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export const none = (text = "—") => h("span.muted", text);

export function searchBox(attributes) {
  const input = h("input", { type: "search", autocomplete: "off", spellcheck: "false", "data-search": true, ...attributes });
  return { input, node: h("div.search", icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/")) };
}

// Columns are {title, class, cell(item)}.
export function headRow(columns) {
  return h("tr", columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)));
}

export function row(columns, item, attributes) {
  return h("tr", attributes, columns.map((column) => h("td", { class: column.class }, column.cell(item))));
}

export function table(label, columns, items, keyOf) {
  return h("table", { "aria-label": label },
    h("thead", headRow(columns)),
    h("tbody", items.map((item) => row(columns, item, { "data-key": keyOf(item) }))));
}

// chips links the first minions of a list, and counts the rest.
export function chips(ids, limit) {
  return h("ul.chips",
    ids.slice(0, limit).map((id) => h("li", { "data-key": id }, h("a", { href: minionURL(id) }, id))),
    ids.length > limit && h("li.muted", `and ${number(ids.length - limit)} more`));
}

// causeName keeps the end of a long path, which is the part that tells files apart.
export function causeName({ kind, subject }) {
  let name = subject || kind;
  if (kind === "file" && name.length > MAX_PATH) name = `…${name.slice(-MAX_PATH).replace(/^[^/]*\//, "/")}`;
  return h("code", { title: subject }, name);
}

export function causeList(causes) {
  return h("ul.causes", causes.map((cause) => h("li",
    icon(cause.kind === "file" ? "file" : "arrow"),
    h("div",
      causeName(cause),
      h("p.muted", cause.kind, cause.node && ` on ${cause.node}`, cause.at && [" · ", ago(cause.at)])))));
}

// folds makes <details> whose bodies are built only while they are open.
export function folds(redraw) {
  const opened = new Map();
  return (key, startsOpen, summary, body) => {
    if (!opened.has(key)) opened.set(key, startsOpen);
    const ontoggle = ({ target }) => {
      if (opened.get(key) === target.open) return;
      opened.set(key, target.open);
      redraw();
    };
    return h("details", { "data-key": key, open: opened.get(key), ontoggle },
      h("summary", icon("chevron"), summary), opened.get(key) && body());
  };
}
