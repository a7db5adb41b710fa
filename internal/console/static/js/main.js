// Starts the console: the login page, or the shell for whoever is logged in.

import { get, logOut, sessionEvents } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";
import { problem, toast } from "./notices.js";
import { loginPage } from "./pages/login.js";
import { route } from "./router.js";
import { shell } from "./shell.js";
import { restoreTheme } from "./theme.js";

const app = document.getElementById("app");
let loggedIn; // aborts all that belongs to the current login

// start asks who is logged in. If nobody is, the login page shows note.
async function start(note) {
  loggedIn?.abort();
  let session;
  try {
    session = await get("session");
  } catch (error) {
    app.replaceChildren(h("main.gate", problem(error, () => start(note))));
    return;
  }
  if (session.user) showShell(session);
  else showLogin(session, note);
}

function showLogin({ backends }, note) {
  const onLogIn = () => start("The login was right, but this browser did not keep it. Allow cookies for this site.");
  document.title = "Log in · Brine";
  app.replaceChildren(loginPage({ backends, note, onLogIn }));
  app.querySelector("input")?.focus();
}

function showShell(session) {
  loggedIn = new AbortController();
  const { signal } = loggedIn;
  const { node, show } = shell({ session, signal, onLogOut });
  app.replaceChildren(node);
  sessionEvents.addEventListener("expired",
    () => start("Your session has ended. Log in again to go on where you were."), { signal });
  route({ session, signal, show });
}

async function onLogOut() {
  try {
    await logOut();
  } catch (error) {
    if (error.status !== 401) return toast("bad", `You are still logged in. ${sentence(error.message)}`);
  }
  start();
}

restoreTheme();
start();
