// The login form.

import { logIn } from "../api.js";
import { h, patch } from "../dom.js";
import { sentence } from "../format.js";
import { banner } from "../notices.js";
import { brand } from "../shell.js";
import { themeToggle } from "../theme.js";

const REFUSALS = {
  401: "That name and password were not accepted. Check them, and try again.",
  429: "There have been too many attempts. Wait a minute, and try again.",
};

export function loginPage({ backends, note, onLogIn }) {
  const username = h("input", { required: true, autocomplete: "username", autocapitalize: "none", "data-test": "username" });
  const password = h("input", { required: true, type: "password", autocomplete: "current-password", "data-test": "password" });
  const backend = h("select", backends.map((name) => h("option", name)));
  const button = h("button.button.primary", { "data-test": "login" }, "Log in");
  const message = h("div.notice", { role: "alert" }, note && banner("warn", note));

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    patch(message);
    try {
      await logIn({ username: username.value, password: password.value, eauth: backend.value });
      onLogIn();
    } catch (error) {
      patch(message, banner("bad", h("span", { "data-test": "login-error" }, REFUSALS[error.status] ?? sentence(error.message))));
      button.disabled = false;
      password.focus();
      password.select();
    }
  }

  return h("main.gate",
    brand(),
    h("form.card.form", { onsubmit },
      h("div", h("h1", "Log in"), h("p.about", `to the console at ${location.host}`)),
      message,
      backends.length === 0 && banner("warn", "Nobody can log in yet. Set ", h("code", "external_auth"), " on the master."),
      h("label", "Username", username),
      h("label", "Password", password),
      backends.length > 1 && h("label", "Account type", backend),
      button),
    themeToggle());
}
