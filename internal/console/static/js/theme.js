// Light or dark: the system's choice, until the user makes another.

import { h, patch } from "./dom.js";
import { icon } from "./icons.js";

const KEY = "brine.theme";
const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
const otherTheme = () => ((root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark");

export function restoreTheme() {
  root.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? "";
}

export function themeToggle() {
  const button = h("button.icon-button", { type: "button", "data-test": "theme", onclick: toggle });

  // Switching back to the system's theme follows the system again.
  function toggle() {
    const theme = otherTheme();
    root.dataset.theme = theme === systemTheme() ? "" : theme;
    withStorage((storage) => storage.setItem(KEY, root.dataset.theme));
    draw();
  }

  function draw() {
    button.title = button.ariaLabel = `Switch to the ${otherTheme()} theme`;
    patch(button, icon(otherTheme() === "dark" ? "moon" : "sun"));
  }

  systemIsDark.onchange = draw;
  draw();
  return button;
}

// A browser may refuse storage. The choice then lasts as long as the page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}
