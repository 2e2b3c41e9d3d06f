// The score line has positives above it, negatives below, and the threshold across both.

const LINE = { height: 172, axis: 97, handle: 22, firstRow: 23, stack: 36, ring: 5, left: 16, right: 40 };
const MAX_CAPTION = 8;

/** Returns the line's stops after squashing. Squashing moves and renames them, and never changes their order. */
function squashed(line, power, dots) {
  if (power === 1) return line;
  const positions = line.stops.map((stop) => stop.position ** power);
  const used = [...new Set(dots.map((dot) => positions[dot.stop]))];
  let digits = 2;
  while (new Set(used.map((position) => position.toPrecision(digits))).size < used.length) digits += 1;
  const stops = positions.map((position) => {
    const text = String(Number(position.toPrecision(digits)));
    return { position, text, whole: text };
  });
  return { stops, descending: false, ticks: MATERIAL.lines.hundredths.stops.filter((stop) => stop.tick) };
}

/** Computes where everything on the line goes, in pixels. */
function lineLayout(line, dots) {
  const width = widthOf("line");
  const radius = clamp(width / dots.length / 3.2, 5, 9);
  const along = (position) => LINE.left + position * (width - LINE.left - LINE.right);
  const x = (stop) => (stop < line.stops.length ? along(line.stops[stop].position) : width - 14);
  const lanes = [true, false].map((positive) => dots.filter((dot) => dot.positive === positive));
  const places = new Map(lanes.flatMap((lane) => stacked(lane, x, radius)));
  return { width, radius, along, x, lanes, places };
}

/** Each dot goes in the nearest row that has room for it. Tall piles close up, like coins. */
function stacked(lane, x, radius) {
  const rowEnds = [];
  const rows = [...lane].sort((a, b) => a.stop - b.stop).map((dot) => {
    const free = rowEnds.findIndex((end) => x(dot.stop) - end >= 2 * radius);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = x(dot.stop);
    return [dot, row];
  });
  const spacing = Math.min(2 * radius + 2, LINE.stack / Math.max(rowEnds.length - 1, 1));
  return rows.map(([dot, row]) => {
    const offset = LINE.firstRow + row * spacing;
    return [dot, { x: x(dot.stop), y: LINE.axis + (dot.positive ? -offset : offset) }];
  });
}

/** Keeps the labels, given from left to right, that neither overlap the one before nor leave the picture. */
function uncrowded(labels, width) {
  let end = -Infinity;
  return labels.flatMap(({ x, text, ...rest }) => {
    const half = labelWidth(text) / 2;
    const centre = clamp(x, half - 4, width - half);
    if (centre - half < end) return [];
    end = centre + half;
    return [{ x: centre, text, ...rest }];
  });
}

function axis({ line, layout }) {
  const ticks = (line.ticks ?? line.stops.filter((stop) => stop.tick)).map((stop) => ({
    x: layout.along(stop.position),
    text: stop.tick,
  }));
  return [
    [-9, 9].map((offset) => segment(0, LINE.axis + offset, layout.width, LINE.axis + offset, "rule")),
    uncrowded(ticks, layout.width).map(({ x, text }) => label(x, LINE.axis, text, "haloed")),
  ];
}

/** Puts a caption beyond each dot, or beside a tall pile, if there is room for most of them. */
function dotLabels(lane, { line, layout }) {
  const { places, radius, width } = layout;
  const stops = [...new Set(lane.map((dot) => dot.stop))].sort((a, b) => a - b);
  const labels = stops.map((stop) => {
    const pile = lane.filter((dot) => dot.stop === stop);
    const text = (pile.length > 1 ? `${pile.length} at ` : "") + line.stops[stop].text;
    const x = layout.x(stop);
    const reach = labelWidth(text) / 2 + radius;
    const near = lane.map((dot) => places.get(dot)).filter((place) => Math.abs(place.x - x) < reach);
    const offset = Math.max(...near.map((place) => Math.abs(place.y - LINE.axis))) + radius + 12;
    const away = pile[0].positive ? -1 : 1;
    if (offset <= LINE.firstRow + LINE.stack + 4) return { stop, x, text, y: LINE.axis + away * offset };
    const aside = (x < width / 2 ? 1 : -1) * (radius + LINE.ring + labelWidth(text) / 2);
    return { stop, x: x + aside, text, y: LINE.axis + away * (LINE.firstRow + LINE.stack * 0.7) };
  });
  const fitting = uncrowded(labels.filter(({ stop }) => line.stops[stop].text.length <= MAX_CAPTION), width);
  if (fitting.length < 0.75 * labels.length) return [];
  return fitting.map(({ x, y, text }) => label(x, y, text, `haloed ${classOf(lane[0])}`));
}

const slider = (name, value, last, text) => ({
  tabindex: 0,
  role: "slider",
  "aria-label": name,
  "aria-valuemin": 0,
  "aria-valuemax": last,
  "aria-valuenow": value,
  "aria-valuetext": text,
});

function ring(dot, { places, radius }, style) {
  return svg("circle", { cx: places.get(dot).x, cy: places.get(dot).y, r: radius + LINE.ring, class: style });
}

function dotPicture(dot, { line, layout, threshold, selected, tally }) {
  const { x, y } = layout.places.get(dot);
  const style = classes("dot", classOf(dot), dot.stop >= threshold && "flagged", dot === selected && "selected");
  const score = line.stops[dot.stop].whole;
  const copies = !dot.positive && tally.copies > 1 ? [4, 2] : [];
  return svg(
    "g",
    { id: dot.id, class: style, ...slider(`A ${classOf(dot)}`, dot.stop, line.stops.length - 1, score) },
    svg("title", {}, `A ${classOf(dot)} at ${score}`),
    ring(dot, layout, "halo"),
    [...copies, 0].map((shift) => glyph(dot, x + shift, y + shift, layout.radius)),
  );
}

function thresholdPicture({ line, layout, threshold }) {
  const x = layout.x(threshold);
  const stop = line.stops[threshold];
  const text = stop ? `Flag ${line.descending ? "≤" : "≥"} ${stop.text}` : "Flag nothing";
  const width = Math.min(1.15 * labelWidth(text) + 12, layout.width);
  const left = clamp(x - width / 2, 0, layout.width - width);
  return svg(
    "g",
    { id: "threshold", ...slider("Threshold", threshold, line.stops.length, text) },
    segment(x, LINE.handle, x, LINE.height),
    svg("rect", { x: left, y: 0, width, height: LINE.handle, rx: LINE.handle / 2 }),
    label(left + width / 2, LINE.handle / 2, text),
  );
}

function drawLine(view) {
  const { layout, tally, dots, threshold } = view;
  const edge = layout.x(threshold);
  const top = LINE.handle / 2;
  const negatives = counted(tally.N, "negative") + (tally.copies > 1 ? `, ${tally.copies} to a square` : "");
  const focused = byId("line").contains(document.activeElement) && document.activeElement.id;
  paint(
    "line", layout.width, LINE.height + 8,
    svg("rect", { x: edge, y: top, width: layout.width - edge, height: LINE.height - top, class: "flagged-side" }),
    thresholdPicture(view),
    label(2, LINE.handle + 9, counted(tally.P, "positive"), "start title haloed positive"),
    label(2, LINE.height - 1, negatives, "start title haloed negative"),
    dots.filter((dot) => dot.stop === tally.lit?.stop).map((dot) => ring(dot, layout, "glow")),
    axis(view),
    dots.map((dot) => dotPicture(dot, view)),
    layout.lanes.map((lane) => dotLabels(lane, view)),
  );
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** Rings the two dots of a pair, and joins them. */
function pairOnLine({ layout }, pair) {
  const [from, to] = [pair.positive, pair.negative].map((dot) => layout.places.get(dot));
  const inset = (layout.radius + LINE.ring) / Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) * inset, (to.y - from.y) * inset];
  return [
    segment(from.x + dx, from.y + dy, to.x - dx, to.y - dy, "outline dashed"),
    [pair.positive, pair.negative].map((dot) => ring(dot, layout, "outline")),
  ];
}
