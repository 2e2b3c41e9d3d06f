// The arithmetic is all in pure functions of the dots. A dot's `stop` is a whole number that stands for its score, and
// each negative dot stands for `copies` rows. The area, the pairs and the ranks are each counted in their own way,
// so that their agreement on the page is a real check.

/** Makes one step for each distinct score, from the most positive down. Its strip is measured in grid cells. */
function sweep(dots, copies) {
  const stops = [...new Set(dots.map((dot) => dot.stop))].sort((a, b) => b - a);
  let [tp, fp] = [0, 0];
  return stops.map((stop) => {
    const here = dots.filter((dot) => dot.stop === stop);
    const positives = here.filter((dot) => dot.positive).length;
    const negatives = (here.length - positives) * copies;
    const from = { tp, fp };
    tp += positives;
    fp += negatives;
    const strip = (negatives * (from.tp + tp)) / 2;
    return { stop, positives, negatives, from, tp, fp, strip, precision: tp / (tp + fp) };
  });
}

/** Pairs every positive with every negative, in the order in which the ROC curve meets them. */
function pairUp(rows, columns) {
  return columns.flatMap((negative, column) =>
    rows.map((positive, row) => {
      const credit = (Math.sign(positive.stop - negative.stop) + 1) / 2;
      return { positive, negative, row, column, credit };
    }),
  );
}

/** Computes everything that the page shows of these dots, with those at `threshold` or beyond flagged. */
function analyse(dots, copies, threshold) {
  const ordered = [...dots].sort((a, b) => b.stop - a.stop);
  const rows = ordered.filter((dot) => dot.positive);
  const columns = ordered.filter((dot) => !dot.positive);
  const [P, N] = [rows.length, columns.length * copies];
  const pairs = pairUp(rows, columns);
  const wonAgainst = (chosen) => copies * sum(pairs, (pair) => (chosen(pair.negative) ? pair.credit : 0));
  const steps = sweep(dots, copies).map((step) => ({
    ...step,
    won: wonAgainst((negative) => negative.stop === step.stop),
    rank: P + N - step.tp - step.fp + (step.positives + step.negatives + 1) / 2,
    taken: step.stop >= threshold,
  }));
  const taken = steps.filter((step) => step.taken);
  const current = taken.at(-1);
  const finished = taken.length === steps.length;
  const won = wonAgainst(() => true);
  return {
    P, N, copies, rows, columns, pairs, steps, taken, current, won,
    tp: current?.tp ?? 0,
    fp: current?.fp ?? 0,
    finished,
    // The step just taken stands out, until the threshold has gone past the last row.
    lit: finished && threshold < current?.stop ? undefined : current,
    area: sum(taken, (step) => step.strip) / (P * N),
    wonSoFar: sum(taken, (step) => step.won),
    auc: won / (P * N),
    rankSum: sum(steps, (step) => step.positives * step.rank),
    averagePrecision: precisionArea(steps, P),
    averagePrecisionSoFar: precisionArea(taken, P),
  };
}

const stepAt = (stop, { steps }) => steps.find((step) => step.stop === stop);
const precisionArea = (steps, P) => sum(steps, (step) => step.positives * step.precision) / P;
