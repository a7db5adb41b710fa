// A table of any length, which draws only the rows near the screen.

import { h, patch } from "./dom.js";
import { headRow, row } from "./parts.js";

const ROW_HEIGHT = 44; // --row in base.css
const SPARE_ROWS = 15; // on each side, so that Tab always finds a next row

// windowed returns the table, and show(items) to fill it. Each item has an id.
export function windowed({ label, columns, rowTest, signal }) {
  const body = h("tbody");
  const node = h("table.windowed", { "aria-label": label }, h("thead", headRow(columns)), body);
  let items = [];

  function draw() {
    const onScreen = Math.ceil(innerHeight / ROW_HEIGHT);
    const scrolledPast = Math.floor(-body.getBoundingClientRect().top / ROW_HEIGHT);
    const top = Math.max(0, Math.min(scrolledPast, items.length - onScreen));
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(items.length, top + onScreen + SPARE_ROWS);
    patch(body,
      spacer(first),
      items.slice(first, end).map((item, i) => row(columns, item, {
        "data-key": item.id, "data-id": item.id, "data-test": rowTest, "aria-rowindex": first + i + 2,
      })),
      spacer(items.length - end));
  }

  function show(all) {
    items = all;
    node.hidden = items.length === 0;
    node.setAttribute("aria-rowcount", items.length + 1);
    draw();
  }

  addEventListener("scroll", draw, { signal, passive: true });
  addEventListener("resize", draw, { signal });
  return { node, show };
}

function spacer(rows) {
  return h("tr.spacer", { "aria-hidden": "true", style: { height: `${rows * ROW_HEIGHT}px` } });
}
