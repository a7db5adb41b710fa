// Line icons on a 24-unit grid. They only decorate: text always stands beside them.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4m0 3v.1",
  arrow: "M5 12h14m-6-6 6 6-6 6",
  brine: "M4 9q2-2.5 4 0t4 0 4 0 4 0M4 15q2-2.5 4 0t4 0 4 0 4 0",
  changed: `${RING}M8.5 10.5h7M12 7v7m-3.5 2.5h7`,
  check: `${RING}M8 12.5l3 3 5-6`,
  chevron: "m9 6 6 6-6 6",
  clock: `${RING}M12 7v5l3 2`,
  cross: `${RING}M9 9l6 6m0-6-6 6`,
  dash: `${RING}M8.5 12h7`,
  dot: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm0 2a2 2 0 1 0 0 4 2 2 0 0 0 0-4zm0 2v.1",
  file: "M14 3H6v18h13V8zm0 0v5h5",
  fleet: "M4 4h16v6H4zm0 10h16v6H4zM8 7h.1M8 17h.1",
  jobs: "M9 6h11M9 12h11M9 18h11M4.5 6h.1m-.1 6h.1m-.1 6h.1",
  key: "M8 11.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 1.2L20 4m-4 4 3 3",
  leave: "M10 4H5v16h5m6-12 4 4-4 4m4-4H10",
  lock: "M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  off: `${RING}M6 18 18 6`,
  pause: "M9 6v12m6-12v12",
  paused: `${RING}M10 9v6m4-6v6`,
  play: "M8 5v14l11-7z",
  retry: "M20 4v5h-5m4.5 0a8 8 0 1 0 .2 5",
  rollout: "M4 20v-4m5.3 4v-8m5.4 8V8M20 20V4",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm5 12 4.5 4.5",
  spinner: "M12 3a9 9 0 1 0 9 9",
  sun: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zm0-6v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4 19 5",
  terminal: "m5 7 5 5-5 5m8 0h6",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
