// These helpers make elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));
const classes = (...names) => names.filter(Boolean).join(" ");

const bold = (text) => html("b", {}, text);
const label = (x, y, text, style) => svg("text", { x, y, class: style }, text);
const segment = (x1, y1, x2, y2, style) => svg("line", { x1, y1, x2, y2, class: style });
const labelWidth = (text) => 7 * text.length + 6;
const classOf = (dot) => (dot.positive ? "positive" : "negative");

/** Draws a circle for a positive and a square for a negative, so that colour is never the only sign. */
function glyph(dot, x, y, radius) {
  const style = `glyph ${classOf(dot)}`;
  if (dot.positive) return svg("circle", { cx: x, cy: y, r: radius, class: style });
  const side = 1.8 * radius;
  return svg("rect", { x: x - side / 2, y: y - side / 2, width: side, height: side, rx: radius / 5, class: style });
}

/** Returns the width to draw a picture at. A page in a hidden frame has none of its own. */
const widthOf = (id) => Math.max(byId(id).clientWidth, 120);

/** Replaces a picture. One unit is one pixel, so that text is the same size on any screen. */
function paint(id, width, height, ...children) {
  byId(id).setAttribute("viewBox", `0 0 ${width} ${height}`);
  fill(id, children, svg("g", { id: `${id}-overlay`, class: "overlay" }));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best));
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
