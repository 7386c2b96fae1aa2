// Every string reaches the page as a text node, so a document's markup stays text.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `onclick` and its like are listeners. An attribute that is null or undefined is left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name === "checked" || name === "disabled") made[name] = value;
    else if (value != null) made.setAttribute(name, value);
  }
  for (const child of present(children)) made.append(child);
  return made;
}

export const button = (attributes, ...children) =>
  element("button", { type: "button", ...attributes }, ...children);

/** Replace the children. The focus passes to the new element with the same `data-key`. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...present(children));
  if (!focused || focused.isConnected) return;
  const keyed = [...parent.querySelectorAll("[data-key]")];
  const heir = keyed.find((each) => each.dataset.key === focused.dataset.key);
  (heir ?? parent.closest("dialog") ?? byId("answer")).focus({ preventScroll: true });
}

/** The spans count characters, where JavaScript's strings count UTF-16 units. */
export function marked({ text, spans }) {
  const characters = Array.from(text);
  const part = (start, end) => characters.slice(start, end).join("");
  let done = 0;
  const parts = spans.map(([start, end]) => {
    const before = part(done, start);
    done = end;
    return [before, element("mark", {}, part(start, end))];
  });
  return [parts, part(done)];
}

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function asText(value) {
  if (Array.isArray(value)) return value.map(asText).filter(Boolean).join("; ");
  if (value == null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function label(field) {
  const words = field.replaceAll(/[_.]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function prepareDialog(dialog) {
  let pressedOutside = false; // A selection that is dragged past the edge must not close it.
  dialog.addEventListener("pointerdown", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    pressedOutside = target === dialog && (x < left || x > right || y < top || y > bottom);
  });
  dialog.addEventListener("click", ({ target }) => {
    if ((pressedOutside && target === dialog) || target.closest("[data-closes]")) dialog.close();
  });
}
