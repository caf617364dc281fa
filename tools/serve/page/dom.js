// Text from the server reaches the page only through these, and so never as markup.

export const byId = (id) => document.getElementById(id);

// A function is a handler, as in { onclick }. What is null or false is left out.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child !== false && child != null));
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Rewriting the same text would lose a selection, and have a screen reader say it again.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Makes the children anew only if `source`, which they are made from, has changed.
export function render(node, source, make) {
  const key = JSON.stringify(source);
  if (node.rendered === key) return;
  node.rendered = key;
  node.replaceChildren(...make(source));
}

// The first option, whose value is "", reads `all`. The chosen value is listed even if unknown.
export function setOptions(select, all, values, chosen = "") {
  const listed = [...new Set([...values, chosen])].filter(Boolean).sort();
  render(select, listed, () => [new Option(all, ""), ...listed.map((value) => new Option(value, value))]);
  if (select.value !== chosen) select.value = chosen;
}

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// A context that counts in CSS pixels, on a cleared canvas with a pixel for each of the screen's.
export function freshContext(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
