// Keeps a page's data fresh while somebody can see it.

import { get } from "./api.js";
import { h, patch } from "./dom.js";
import { sentence } from "./format.js";
import { banner, loading, problem } from "./notices.js";

const RETRY_MS = 3000;

// A slow answer stretches the wait, so that open consoles cannot swamp a busy master.
const REST_PER_WORK = 3;

// live fetches path and calls draw(data), which fills content. It does so again
// after every(data) milliseconds, until that is 0 or signal aborts. The node that
// it returns holds content, or says why there is none.
export function live({ path, signal, every, draw }, ...content) {
  const notice = h("div.notice", { "aria-live": "polite" }, loading());
  const body = h("div.stack", { hidden: true }, content);
  let timer;
  let latest = 0;
  let due = false;

  async function refresh() {
    clearTimeout(timer);
    due = false;
    const turn = ++latest;
    const started = performance.now();
    const { data, error } = await get(path, signal).then((data) => ({ data }), (error) => ({ error }));
    if (signal.aborted || turn !== latest) return;
    const wait = error ? fail(error) : show(data);
    if (wait > 0) timer = setTimeout(tick, Math.max(wait, REST_PER_WORK * (performance.now() - started)));
  }

  function show(data) {
    patch(notice);
    body.hidden = false;
    draw(data);
    return every(data);
  }

  function fail(error) {
    const final = error.status === 403 || error.status === 404;
    if (final) body.hidden = true;
    patch(notice, body.hidden
      ? problem(error, refresh)
      : banner("warn", h("strong", "This may be out of date. "), sentence(error.message), " Trying again."));
    return final ? 0 : RETRY_MS;
  }

  function tick() {
    if (document.hidden) due = true;
    else refresh();
  }

  document.addEventListener("visibilitychange", () => due && tick(), { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
  refresh();
  return { node: h("div", notice, body), refresh };
}
