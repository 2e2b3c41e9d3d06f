// The three unit squares show the ROC curve, the grid of pairs that matches it cell for cell, and precision-recall.

/** A picture narrower than this is small: it has slim margins, short titles and fewer labels. */
const SMALL_WIDTH = 240;
const MARGINS = { full: { left: 64, right: 8, top: 24, bottom: 48 }, small: { left: 28, right: 4, top: 20, bottom: 28 } };

/** Computes the geometry of the picture `id`, whose square is `across` units wide and `up` units tall. */
function square(id, across = 1, up = 1) {
  const width = widthOf(id);
  const small = width < SMALL_WIDTH;
  const margin = small ? MARGINS.small : MARGINS.full;
  const side = width - margin.left - margin.right;
  const x = (value) => margin.left + (side * value) / across;
  const y = (value) => margin.top + side * (1 - value / up);
  const points = (corners) => corners.map(([u, v]) => `${x(u)},${y(v)}`).join(" ");
  const box = (u, v, wide, tall, style) =>
    svg("rect", { x: x(u), y: y(v + tall), width: x(u + wide) - x(u), height: y(v) - y(v + tall), class: style });
  return {
    across, up, side, small, margin, x, y, box,
    cell: { wide: side / across, tall: side / up },
    shape: (corners, style) => svg("polygon", { points: points(corners), class: style }),
    path: (corners, style) => svg("polyline", { points: points(corners), class: style }),
    point: (u, v) => svg("circle", { cx: x(u), cy: y(v), r: 6, class: "point" }),
    paint: (...children) => paint(id, width, margin.top + side + margin.bottom, children),
  };
}

const frame = (s) => s.box(0, 0, s.across, s.up, "frame");

function titles(s, [below, belowStyle], [beside, besideStyle]) {
  const turned = label(0, 0, beside, classes("title", besideStyle));
  turned.setAttribute("transform", `translate(7 ${s.y(s.up / 2)}) rotate(-90)`);
  return [label(s.x(s.across / 2), s.y(0) + s.margin.bottom - 9, below, classes("title", belowStyle)), turned];
}

const rateTicks = (s) =>
  (s.small ? [0, 1] : [0, 0.25, 0.5, 0.75, 1]).map((rate) => [
    label(s.x(rate * s.across), s.y(0) + 15, String(rate)),
    label(s.x(0) - 9, s.y(rate * s.up), String(rate), "end"),
  ]);

/** Draws the lines between the cells, where they are far enough apart to help. */
function mesh(s, columns, rows) {
  const inner = (parts) => (s.side / parts < 5 ? [] : Array.from({ length: parts - 1 }, (_, i) => (i + 1) / parts));
  return [
    inner(columns).map((at) => s.path([[at * s.across, 0], [at * s.across, s.up]], "mesh")),
    inner(rows).map((at) => s.path([[0, at * s.up], [s.across, at * s.up]], "mesh")),
  ];
}

function drawUndefined(id, reason) {
  const s = square(id);
  s.paint(frame(s), label(s.x(0.5), s.y(0.5) - 10, "Undefined", "strong"), label(s.x(0.5), s.y(0.5) + 10, reason));
}

const progress = (step, tally) => classes(step.taken && "settled", step === tally.lit && "lit");

/** Labels each shaded strip with its area, provided that all the labels fit. */
function stripLabels(s, tally, text) {
  const strips = tally.steps.filter((step) => step.negatives);
  const unit = s.side / tally.N;
  if (strips.some((step) => 1.3 * labelWidth(text(step)) > step.negatives * unit)) return [];
  return strips
    .filter((step) => step.taken)
    .map((step) => label(s.x(0) + unit * (step.fp - step.negatives / 2), s.y(s.up) - 12, text(step), "strong"));
}

function drawRoc(view) {
  const { tally } = view;
  const { P, N, steps, taken, lit } = tally;
  if (!(P && N)) return drawUndefined("roc", P ? "No negatives" : "No positives");
  const s = square("roc", N, P);
  const corner = ({ fp, tp }) => [fp, tp];
  const curve = (some) => [[0, 0], ...some.map(corner)];
  const strip = (step) =>
    s.shape([[step.from.fp, 0], corner(step.from), corner(step), [step.fp, 0]], `strip ${progress(step, tally)}`);
  const untied = lit && !(lit.positives && lit.negatives);
  s.paint(
    steps.filter((step) => step.negatives).map(strip),
    mesh(s, tally.columns.length, P),
    s.path([[0, 0], [N, P]], "guide dashed"),
    frame(s),
    s.path(curve(steps), "curve ahead"),
    s.path(curve(taken), "curve taken"),
    untied && s.path([corner(lit.from), corner(lit)], `curve ${lit.positives ? "positive" : "negative"}`),
    dartPictures(s, view),
    s.point(tally.fp, tally.tp),
    stripLabels(s, tally, (step) => fraction(step.strip, P * N)),
    rateTicks(s),
    titles(s, [s.small ? "FPR" : "False positive rate", "negative"], [s.small ? "TPR" : "True positive rate", "positive"]),
  );
}

/** A tie fills half its cell: a triangle, or the lower half where thin triangles would shimmer. */
function creditPicture(s, column, row, credit) {
  if (credit === 1 || s.cell.wide < 5) return s.box(column, row, 1, credit, "credit");
  return s.shape([[column, row], [column + 1, row + 1], [column + 1, row]], "credit");
}

function pairPicture(s, { row, column, credit, negative }, tally) {
  const step = stepAt(negative.stop, tally);
  const [x, y] = [s.x(column + 0.5), s.y(row + 0.5)];
  const roomy = Math.min(s.cell.wide, s.cell.tall) >= Math.max(18, labelWidth(count(tally.copies)));
  return svg(
    "g",
    { class: `pair ${progress(step, tally)}`, "data-row": row, "data-column": column, "data-credit": credit },
    s.box(column, row, 1, 1, "ground"),
    credit > 0 && creditPicture(s, column, row, credit),
    roomy && step.taken && label(x, y, count(credit * tally.copies), credit ? "strong" : undefined),
  );
}

/** Draws the dots along two edges of the grid, with their scores where these fit. */
function gridEdges(s, { tally, line }) {
  const score = (dot) => line.stops[dot.stop].text;
  const fit = (dots, room) => !s.small && dots.every((dot) => labelWidth(score(dot)) <= room);
  const radius = (room) => Math.min(4, room / 2.4);
  const named = { rows: s.cell.tall >= 13 && fit(tally.rows, 36), columns: fit(tally.columns, s.cell.wide + 4) };
  return [
    tally.rows.map((dot, row) => [
      glyph(dot, s.x(0) - 8, s.y(row + 0.5), radius(s.cell.tall)),
      named.rows && label(s.x(0) - 16, s.y(row + 0.5), score(dot), "end"),
    ]),
    tally.columns.map((dot, column) => [
      glyph(dot, s.x(column + 0.5), s.y(0) + 8, radius(s.cell.wide)),
      named.columns && label(s.x(column + 0.5), s.y(0) + 22, score(dot)),
    ]),
  ];
}

function drawPairs(view) {
  const { tally } = view;
  if (!tally.pairs.length) return drawUndefined("pairs", "No pairs");
  const s = square("pairs", tally.columns.length, tally.P);
  const order = s.small ? " →" : ", in sweep order →";
  const copies = s.small ? ` ×${tally.copies}` : `, ${tally.copies} to a column`;
  s.paint(
    tally.pairs.map((pair) => pairPicture(s, pair, tally)),
    mesh(s, s.across, s.up),
    frame(s),
    stripLabels(s, tally, (step) => count(step.won)),
    gridEdges(s, view),
    titles(s, [`Negatives${tally.copies > 1 ? copies : order}`, "negative"], [`Positives${order}`, "positive"]),
  );
}

/** Outlines a pair's cell in the picture `id`, and for a tie the whole block that the diagonal cuts in half. */
function pairInSquare(id, { tally }, pair) {
  const { copies } = tally;
  const s = square(id, tally.N, tally.P);
  const step = stepAt(pair.negative.stop, tally);
  return [
    pair.credit === 0.5 && s.box(step.from.fp, step.from.tp, step.negatives, step.positives, "outline dashed"),
    s.box(pair.column * copies, pair.row, copies, 1, "outline cell"),
  ];
}

function drawPrecisionRecall({ tally }) {
  const { P, N, steps, taken, current } = tally;
  if (!P) return drawUndefined("pr", "No positives, so no recall");
  const s = square("pr", P);
  const stairs = (some) => some.flatMap((step) => [[step.from.tp, step.precision], [step.tp, step.precision]]);
  const strip = (step) => s.box(step.from.tp, 0, step.positives, step.precision, `strip ${progress(step, tally)}`);
  const prevalence = P / (P + N);
  s.paint(
    steps.filter((step) => step.positives).map(strip),
    s.path([[0, prevalence], [P, prevalence]], "guide dashed"),
    frame(s),
    s.path(stairs(steps), "curve ahead"),
    s.path(stairs(taken), "curve"),
    current && s.point(current.tp, current.precision),
    rateTicks(s),
    titles(s, ["Recall (true positive rate)", "positive"], ["Precision"]),
  );
}
