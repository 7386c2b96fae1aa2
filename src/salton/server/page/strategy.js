// The table of a strategy's lines and their counts.

import { button, byId, element, fill, number } from "./dom.js";
import { link, NEW_HITS, wholeNumber } from "./state.js";

function copy({ target }) {
  // A selected table is copied as a table, which is what an appendix needs.
  getSelection().selectAllChildren(byId("strategy").querySelector("table"));
  if (document.execCommand("copy")) {
    getSelection().removeAllRanges();
    target.textContent = "Copied";
  }
}

export function showStrategy({ lines }) {
  if (!lines) return fill(byId("strategy"));
  const shown = wholeNumber("line") ?? lines.at(-1).number;
  const row = ({ number: line, text, count }) => {
    const name = {
      "aria-label": `Show the ${number(count)} hits of line ${line}`,
      "data-key": line,
    };
    return element(
      "tr",
      { "aria-current": line === shown ? "true" : null },
      element("th", { scope: "row" }, `#${line}`),
      element("td", {}, element("code", {}, text)),
      element("td", {}, link({ ...NEW_HITS, line }, name, number(count))),
    );
  };
  const heads = ["Line", "Query", "Hits"].map((text) => element("th", { scope: "col" }, text));
  fill(
    byId("strategy"),
    element(
      "table",
      {},
      element("thead", {}, element("tr", {}, heads)),
      element("tbody", {}, lines.map(row)),
    ),
    button({ class: "link", onclick: copy }, "Copy the table"),
  );
}
