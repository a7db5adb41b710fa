// Asks the master whom a target matches, as somebody types it.

import { get } from "./api.js";

const TYPING_MS = 150;

// matches resolves to {minions, error}, also when the request fails.
export function matches(target, signal) {
  return get(`preview?${new URLSearchParams(target)}`, signal)
    .catch((error) => ({ minions: [], error: error.message }));
}

// previewer returns ask(target), which calls show with the answer to the latest
// target only. For no target, it calls show(null) at once.
export function previewer(signal, show) {
  let timer;
  let latest;
  return (target) => {
    clearTimeout(timer);
    latest = target;
    if (!target) return show(null);
    timer = setTimeout(async () => {
      const answer = await matches(target, signal);
      if (target === latest && !signal.aborted) show(answer);
    }, TYPING_MS);
  };
}
