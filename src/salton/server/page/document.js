// One document, with the reasons for its place and the documents most like it.

import { call, Latest, layout, Problem } from "./api.js";
import { asText, button, byId, element, fill, label, marked } from "./dom.js";
import { markButtons } from "./feedback.js";
import { opener, snippetOf, titleOf } from "./hits.js";
import { sentence } from "./query.js";
import { brief, question, typed } from "./question.js";
import { go, link, NEW_HITS, state, toggled } from "./state.js";

const LONG = 120;
const SIMILAR = 5;
const WEB_ADDRESS = /^https?:\/\/\S+$/i;

const dialog = byId("document");
const loading = new Latest();
let shown = null;
let origin = null; // The hit to come back to.

function* flattened(nested, prefix = "") {
  for (const [key, value] of Object.entries(nested)) {
    if (value?.constructor === Object) yield* flattened(value, `${prefix}${key}.`);
    else if (asText(value)) yield [prefix + key, value];
  }
}

function row([field, value], highlights) {
  const texts = Object.hasOwn(highlights, field) ? highlights[field] : [];
  const parts = (texts.length ? texts : [{ text: asText(value), spans: [] }]).map((each, place) => [
    place > 0 && "; ",
    WEB_ADDRESS.test(each.text)
      ? element("a", { href: each.text, target: "_blank", rel: "noreferrer" }, marked(each))
      : marked(each),
  ]);
  const isLong = field === layout.body_field || (typeof value === "string" && value.length > LONG);
  const kind = { class: isLong ? "long" : null };
  return [element("dt", kind, label(field)), element("dd", { ...kind, dir: "auto" }, parts)];
}

const faultOf = (problem) => element("p", { class: "fault", role: "alert" }, sentence(problem));

function reasons({ verb, body, whole }, id) {
  if (whole || !["search", "match"].includes(verb)) return null;
  const details = element("details", {}, element("summary", {}, "Why this hit?"));
  const explain = () =>
    call("explain", { [verb]: body, id }).then(
      ({ text }) => details.append(element("pre", { tabindex: 0 }, text)),
      (problem) => details.append(faultOf(problem)),
    );
  details.addEventListener("toggle", explain, { once: true });
  return details;
}

/** The document as a hit of the present query. If it is none, it has no highlights. */
async function fetched(ask, { verb, body, whole }, id) {
  const only = { where: { id: typed("id", id) }, k: 1, highlight: layout.with_words };
  if (!whole && verb !== "similar") {
    const plain = { q: body.q, model: body.model, lines: body.lines, line: body.line };
    const found = await ask(verb, { ...plain, ...only }).catch(() => null);
    if (found?.hits.length) return found.hits[0];
  }
  const { hits } = await ask("match", only);
  if (!hits.length) throw new Problem({ error: "the index has no document with this id" });
  return hits[0];
}

const top = (title) =>
  element(
    "div",
    { class: "sheet-top" },
    element("h2", { id: "document-title", dir: "auto" }, title),
    button({ "data-closes": "" }, "Close"),
  );

/** The marks, and the way to the neighbours in the list. */
function actions(id) {
  const ids = [...byId("hits").children].map((hit) => hit.dataset.id);
  const step = (text, by) => {
    const to = ids[ids.indexOf(id) + by];
    // Stepping past a hit says nothing of it, so it does not count as opened.
    const onclick = () => go({ doc: (origin = to) }, { replace: true });
    return button({ "data-key": text, disabled: to === undefined, onclick }, text);
  };
  const steps = element("span", { class: "buttons" }, step("Previous", -1), step("Next", 1));
  return [markButtons(id), ids.includes(id) && steps];
}

async function load(ask, id) {
  const asked = question();
  const hit = await fetched(ask, asked, id);
  const leading = [...layout.byline, layout.body_field];
  const place = ([field]) => (leading.includes(field) ? leading.indexOf(field) : leading.length);
  const rows = [...flattened(hit.doc)].filter(([field]) => field !== layout.title_field);
  rows.sort((one, other) => place(one) - place(other));
  const similar = element("section", { id: "similar" });
  fill(
    dialog,
    top(titleOf(hit)),
    element("div", { class: "buttons", id: "document-actions", "data-id": id }, actions(id)),
    element(
      "dl",
      {},
      rows.map((each) => row(each, hit.highlights)),
    ),
    reasons(asked, id),
    similar,
  );
  dialog.scrollTo(0, 0);
  const alike = { ...brief(), id, k: SIMILAR, snippet: 160 };
  const { hits, problem } = await ask("similar", alike).catch((problem) => ({ hits: [], problem }));
  if (problem) fill(similar, faultOf(problem));
  if (!hits.length) return;
  fill(
    similar,
    element("h3", {}, "Similar documents"),
    element(
      "ol",
      {},
      hits.map((each) => element("li", {}, opener(each), snippetOf(each))),
    ),
    link({ ...NEW_HITS, doc: null, like: id }, {}, "More like this"),
  );
}

export function showDocument() {
  const id = state().get("doc");
  if (id === shown) {
    const bar = byId("document-actions");
    if (bar?.dataset.id === id) fill(bar, actions(id));
    return;
  }
  shown = id;
  if (id === null) {
    loading.cancel();
    return dialog.close();
  }
  if (!dialog.open) {
    fill(dialog, top("Loading…"));
    dialog.showModal();
    dialog.focus();
  }
  loading.run(
    (ask) => load(ask, id),
    (problem) => fill(dialog, top(id), faultOf(problem)),
  );
}

export function prepareDocument() {
  byId("hits").addEventListener("click", (event) => {
    if (!event.target.closest("a") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    origin = event.target.closest("li").dataset.id;
    go({ doc: origin, opened: toggled("opened", origin, true) });
  });
  dialog.addEventListener("close", () => {
    if (state().has("doc") && !dialog.open) go({ doc: null });
    const rows = [...byId("hits").children];
    rows
      .find((each) => each.dataset.id === origin)
      ?.querySelector("a")
      .focus({ preventScroll: true });
    origin = null;
  });
}
