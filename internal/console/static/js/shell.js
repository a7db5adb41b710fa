// The frame around every page: navigation, the account, and the keyboard's shortcuts.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { themeToggle } from "./theme.js";

const SECTIONS = [
  ["fleet", "Fleet", "fleet"],
  ["rollout", "Rollout", "rollout"],
  ["jobs", "Jobs", "jobs"],
  ["keys", "Keys", "key"],
  ["run", "Run", "terminal"],
];

export function brand() {
  return h("div.brand", h("span.mark", icon("brine")), "Brine");
}

// shell returns the frame, and show(section, page) to put a page in it.
export function shell({ session, signal, onLogOut }) {
  const main = h("main", { tabindex: -1 });
  const links = new Map(SECTIONS.map(([name, label, iconName]) =>
    [name, h("a", { href: `#/${name}` }, icon(iconName), label)]));
  const node = h("div.shell",
    h("button.skip.button", { onclick: () => main.focus() }, "Skip to the content"),
    h("header.side",
      brand(),
      h("nav", { "aria-label": "Sections" }, [...links.values()]),
      h("div.account",
        h("span.user", { title: `Logged in as ${session.user}` }, session.user),
        themeToggle(),
        h("button.icon-button", { title: "Log out", "aria-label": "Log out", "data-test": "logout", onclick: onLogOut },
          icon("leave")))),
    main);

  function show(section, page) {
    for (const [name, link] of links) link.ariaCurrent = name === section ? "page" : null;
    const isFirst = !main.firstChild;
    main.replaceChildren(page);
    scrollTo(0, 0);
    if (!isFirst) main.focus({ preventScroll: true });
  }

  addEventListener("keydown", searchOnSlash, { signal });
  return { node, show };
}

function searchOnSlash(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  const search = document.querySelector("[data-search]");
  if (search) search.focus();
  else location.hash = "#/fleet?focus";
}
