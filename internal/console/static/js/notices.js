// What the console says when there is nothing to show, or something went wrong.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;

export function empty(iconName, title, advice, action) {
  return h("div.empty", h("span.emblem", icon(iconName)), h("h2", title), h("p", advice), action);
}

export function banner(tone, ...text) {
  return h("div.banner", { "data-tone": tone }, icon("alert"), h("p", text));
}

export function loading() {
  return h("div.card.loading", h("span.unseen", "Loading"), h("i"), h("i"), h("i"), h("i"));
}

export function notAllowed(reason) {
  return h("div.card", empty("lock", "Your account may not do this",
    [reason, " Ask an administrator to grant it under ", h("code", "external_auth"), ", or log in as another user."]));
}

export function notFound(reason) {
  return h("div.card", empty("search", "Not found", reason, h("a.button", { href: "#/fleet" }, "Go to the fleet")));
}

// problem explains a failed request, in place of the page that needed it.
export function problem(error, retry) {
  const reason = sentence(error.message);
  if (error.status === 403) return notAllowed(`${error.message}.`); // as it is, since it may start with a name
  if (error.status === 404) return notFound(`${reason} It may have been removed, or the address may be wrong.`);
  return h("div.card", empty("alert", "This page could not be loaded",
    [reason, " If it goes on, run ", h("code", "brine doctor"), " on the master."],
    h("button.button", { onclick: retry }, icon("retry"), "Try again")));
}

// toast reports how an action ended.
export function toast(tone, text) {
  const node = h("div.toast", { "data-tone": tone }, icon(tone === "good" ? "check" : "alert"), h("p", text));
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), tone === "good" ? TOAST_MS : 2 * TOAST_MS);
}

// confirmed asks before a step that cannot be taken back. Focus starts on Cancel.
export function confirmed(title, body, verb) {
  const dialog = h("dialog.card", { "aria-labelledby": "question" },
    h("h2", { id: "question" }, title),
    body,
    h("div.actions",
      h("button.button", { autofocus: true, onclick: () => dialog.close() }, "Cancel"),
      h("button.button.primary", { "data-test": "confirm", onclick: () => dialog.close("yes") }, verb)));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
