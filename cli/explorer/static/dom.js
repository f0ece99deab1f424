// Making elements. Strings only ever become text nodes, so a game's text is never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) =>
  children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);

/** An attribute that is a function listens to the event of its name. */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

/** Replaces an element's content, and keeps the keyboard's focus in it, by `data-id` if it can. */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...present(children));
  if (!focused) return;
  const stops = [...element.querySelectorAll("[data-id]")];
  const same = stops.find((stop) => stop.dataset.id === focused.dataset.id);
  (same ?? stops[0])?.focus({ preventScroll: true });
}

/** Shows a message, or hides its element if there is none. */
export function announce(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  element.hidden = !text;
}

let release = null;
let released = Promise.resolve();

addEventListener("pointerdown", () => {
  if (!release) released = new Promise((resolve) => (release = resolve));
});

for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(name, () => {
    if (release) setTimeout(release); // after the click
    release = null;
  });
}

/** Resolves once no button is held down. A click is lost if its element is replaced meanwhile. */
export const handsOff = () => released;
