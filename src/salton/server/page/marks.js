// The marks, each of one document for one search. The browser keeps them, apart from its history.

import { layout } from "./api.js";
import { mode, state } from "./state.js";

export const MARKS = { yes: "Relevant", no: "Not relevant" };

const place = () => `salton marks ${location.pathname} ${layout.identity}`;
let listener = () => {};

/** What a mark belongs to, as the address has it. Filters, order and model are no part of it. */
export function presentSearch() {
  const now = state();
  if (now.has("like")) return String(new URLSearchParams({ like: now.get("like") }));
  const q = (now.get("q") ?? "").trim();
  return String(new URLSearchParams(mode() === "text" ? { q } : { q, mode: mode() }));
}

export function nameOf(search) {
  const asked = new URLSearchParams(search);
  if (asked.has("like")) return `documents like ${asked.get("like")}`;
  const [first, ...more] = asked.get("q").split("\n");
  return first ? `“${first}${more.length ? " …" : ""}”` : "all documents";
}

/** Each is `{ id, mark, search }`. They are read anew, since another tab may have changed them. */
export const allMarks = () => JSON.parse(localStorage.getItem(place())) ?? [];

/** The ids with a mark, for one search or for any. */
export function markedIds(mark, search) {
  const own = allMarks().filter(
    (each) => each.mark === mark && (!search || each.search === search),
  );
  return [...new Set(own.map(({ id }) => id))];
}

function store(marks) {
  localStorage.setItem(place(), JSON.stringify(marks));
  listener();
}

export const removeMarks = (isRemoved) => store(allMarks().filter((each) => !isRemoved(each)));

/** A `mark` of null takes the mark away. */
export function setMark(id, mark, search) {
  const others = allMarks().filter((each) => each.id !== id || each.search !== search);
  store(mark ? [...others, { id, mark, search }] : others);
}

export function watchMarks(changed) {
  listener = changed;
  addEventListener("storage", ({ key }) => key === place() && changed());
}
