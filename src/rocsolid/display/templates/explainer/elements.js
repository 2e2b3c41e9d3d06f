// These helpers make elements and write numbers. Text only ever enters the page as text nodes.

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
const widthOf = (id) => Math.max(byId(id).clientWidth, 160);

/** Replaces a picture. One unit is one pixel, so that text is the same size on any screen. */
function paint(id, width, height, ...children) {
  byId(id).setAttribute("viewBox", `0 0 ${width} ${height}`);
  fill(id, children, svg("g", { id: `${id}-overlay`, class: "overlay" }));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);

/** Writes a count, which may end in a half. */
function count(value) {
  const whole = Math.floor(value).toLocaleString("en");
  return Number.isInteger(value) ? whole : `${value < 1 ? "" : whole}½`;
}

const counted = (value, noun) => `${count(value)} ${noun}${value > 0 && value <= 1 ? "" : "s"}`;
const decimal = (value, places = 4) => (Number.isNaN(value) ? "undefined" : value.toFixed(places));
const fraction = (part, whole) => `${count(part)}/${count(whole)}`;
const share = (part, whole, places) =>
  whole ? `${fraction(part, whole)} = ${decimal(part / whole, places)}` : "undefined";

/** Writes the terms of a sum, leaving out the middle of a long one. */
const addition = (terms) => (terms.length > 6 ? [...terms.slice(0, 3), "…", terms.at(-1)] : terms).join(" + ");
