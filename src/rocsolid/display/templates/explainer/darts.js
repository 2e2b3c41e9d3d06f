// A dart is a random point in the square, which picks a negative by its column and a positive by its row.

const MAX_DARTS = 2000;

const newDarts = (many) => Array.from({ length: many }, () => ({ across: Math.random(), up: Math.random() }));
const cellHit = (dart, { rows, columns }) => ({
  row: Math.floor(dart.up * rows.length),
  column: Math.floor(dart.across * columns.length),
});

/** Tells whether the dart's positive outranks its negative. In a tie, its side of the diagonal decides. */
function wins(dart, tally) {
  const { row, column } = cellHit(dart, tally);
  const [positive, negative] = [tally.rows[row].stop, tally.columns[column].stop];
  if (positive !== negative) return positive > negative;
  const { from, positives, negatives } = stepAt(negative, tally);
  return (dart.up * tally.P - from.tp) / positives < (dart.across * tally.N - from.fp) / negatives;
}

function dartPictures(s, { darts, tally }) {
  const r = darts.length > 20 ? 2 : 4;
  return darts.map((dart) => {
    const style = classes("dart", wins(dart, tally) && "wins");
    return svg("circle", { cx: s.x(dart.across * s.across), cy: s.y(dart.up * s.up), r, class: style });
  });
}

function drawDartScore({ darts, tally }) {
  if (!darts.length || !tally.pairs.length) return fill("darts", "A random pair is a dart thrown at the square.");
  const won = darts.filter((dart) => wins(dart, tally)).length;
  fill("darts", "Won, and so under the curve: ", bold(share(won, darts.length)));
}
