// The address is the page's only state. It is kept after the #, which no server or log sees.

import { element } from "./dom.js";

let listener = () => {};

export const state = () => new URLSearchParams(location.hash.slice(1));

export const mode = () => ["boolean", "strategy"].find((m) => m === state().get("mode")) ?? "text";

export const wholeNumber = (name) =>
  /^[0-9]{1,9}$/.test(state().get(name)) ? Number(state().get(name)) : null;

/** What stops making sense when the set of hits changes. */
export const NEW_HITS = { page: null, gathered: null, group: null };

/** The address after some changes. A list repeats its name, and null removes it. */
function address(changes) {
  const next = state();
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value ?? []].flat()) next.append(name, each);
  }
  return `#${next}`;
}

export function go(changes, { replace = false, force = false } = {}) {
  const next = address(changes);
  if (next !== `#${state()}`) history[replace ? "replaceState" : "pushState"](null, "", next);
  listener(force);
}

/** A real link, so it can be copied or opened in another tab. `changes` are applied at the click. */
export function link(changes, attributes, ...children) {
  const made = element("a", { href: address(changes), ...attributes }, ...children);
  for (const event of ["pointerdown", "focus"]) {
    made.addEventListener(event, () => made.setAttribute("href", address(changes)));
  }
  return made;
}

export const toggled = (name, value, on) => [
  ...state()
    .getAll(name)
    .filter((each) => each !== value),
  ...(on ? [value] : []),
];

export function watch(changed, navigated) {
  listener = changed;
  addEventListener("popstate", navigated);
}
