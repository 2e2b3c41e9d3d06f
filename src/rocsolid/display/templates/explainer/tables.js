// These functions fill the page's tables and sums.

const tableRow = (heading, cells) => [html("th", {}, heading), cells.map((cell) => html("td", {}, cell))];

function marks(style, many) {
  const mark = html("span", { class: `mark ${style}`, role: "img", "aria-label": style });
  return many > 0 && html("span", { class: `marks ${style}` }, mark, many > 1 && `×${count(many)}`);
}

function drawCounts({ tally }) {
  const { P, N, tp, fp } = tally;
  for (const [id, value] of Object.entries({ tp, fp, fn: P - tp, tn: N - fp })) fill(id, count(value));
  fill("tpr", share(tp, P));
  fill("fpr", share(fp, N));
  fill("precision", share(tp, tp + fp));
  fill("accuracy", share(tp + N - fp, P + N));
}

function drawTotals({ tally }) {
  const { P, N } = tally;
  fill("area", figure(tally.area));
  fill("won", share(tally.wonSoFar, P * N));
  fill(
    "verdict",
    html("b", { id: "auc" }, `AUC ${P && N ? "= " : ""}${share(tally.won, P * N)}`),
    html("span", { class: "aside" }, outcomes(tally)),
  );
  if (byId("shown")) {
    fill("shown", tableRow("These dots", [count(P), count(N), figure(tally.auc), figure(tally.averagePrecision)]));
  }
}

function outcomes({ pairs, copies }) {
  const [won, tied, lost] = [1, 0.5, 0].map((credit) => copies * pairs.filter((pair) => pair.credit === credit).length);
  return `In all, ${counted(won, "pair")} won, ${count(tied)} tied and ${count(lost)} lost.`;
}

function drawSweep({ tally, line }) {
  const { P, N } = tally;
  const rate = (part, whole) => (whole ? figure(part / whole) : "–");
  const row = (step, name, current) => {
    const cells = [
      name,
      [marks("positive", step.positives), marks("negative", step.negatives)],
      count(step.tp),
      count(step.fp),
      rate(step.tp, P),
      rate(step.fp, N),
      step.negatives > 0 && rate(step.strip, P * N),
      step.negatives > 0 && `+${count(step.won)}`,
    ];
    const style = step.taken ? undefined : "ahead";
    const attributes = { "data-stop": step.stop, class: style, "aria-current": current || undefined };
    return html("tr", attributes, cells.map((cell) => html("td", {}, cell)));
  };
  fill(
    "sweep",
    row({ stop: line.stops.length, tp: 0, fp: 0, taken: true }, "none", !tally.current),
    tally.steps.map((step) => row(step, line.stops[step.stop].text, step === tally.current)),
  );
  keepInView(byId("sweep-frame"), byId("sweep").querySelector("[aria-current]"));
}

/** Scrolls `frame`, and not the page, until `row` shows below the heading. */
function keepInView(frame, row) {
  const { offsetTop, offsetHeight } = row;
  frame.scrollTop = clamp(frame.scrollTop, offsetTop + offsetHeight - frame.clientHeight, offsetTop - 2 * offsetHeight);
}

function drawRanks({ tally }) {
  const { P, N, rankSum } = tally;
  const rising = [...tally.steps].reverse();
  const chip = (style, many, rank) =>
    many > 0 && html("li", { class: style }, html("small", {}, marks(style, many)), count(rank));
  const chips = (step) => [chip("negative", step.negatives, step.rank), chip("positive", step.positives, step.rank)];
  fill("ranks", rising.map(chips));
  const terms = rising
    .filter((step) => step.positives)
    .map((step) => (step.positives > 1 ? `${step.positives} × ` : "") + count(step.rank));
  const own = (P * (P + 1)) / 2;
  fill("rank-sum", P > 1 && working(terms), bold(count(rankSum)));
  fill("rank-floor", `${P} × ${P + 1} / 2 = `, bold(count(own)));
  fill("rank-u", `${count(rankSum)} − ${count(own)} = `, bold(count(rankSum - own)));
  fill("rank-auc", bold(share(rankSum - own, P * N)));
}

function drawAveragePrecision({ tally }) {
  const terms = tally.taken
    .filter((step) => step.positives)
    .map((step) => `${fraction(step.positives, tally.P)}\u00a0×\u00a0${fraction(step.tp, step.tp + step.fp)}`);
  const total = bold(figure(tally.averagePrecision));
  const soFar = tally.P > 0 && `Strips so far: ${working(terms)}${figure(tally.averagePrecisionSoFar)}`;
  fill("ap", html("p", {}, soFar), html("p", {}, "Average precision, the sum of all the strips: ", total));
}

/** Compares the dots before and after their negatives are copied, at the threshold that flags every positive. */
function drawCopied({ dots, copies }) {
  const threshold = Math.min(...dots.filter((dot) => dot.positive).map((dot) => dot.stop));
  const tallies = [1, copies].map((times) => analyse(dots, times, threshold));
  const row = (name, cell) => html("tr", {}, tableRow(name, tallies.map(cell)));
  fill(
    "copied",
    html("tr", {}, html("td", {}), ["As drawn", `Negatives ×${copies}`].map((name) => html("th", {}, name))),
    row("Negatives", ({ N }) => count(N)),
    row("Pairs won", ({ won, P, N }) => `${count(won)} of ${count(P * N)}`),
    row("AUC", ({ auc }) => bold(figure(auc))),
    row("False alarms, to catch every positive", ({ fp }) => count(fp)),
    row("Precision there", ({ tp, fp }) => figure(tp / (tp + fp))),
    row("Average precision", ({ averagePrecision }) => bold(figure(averagePrecision))),
  );
}
