// These functions write what the page says about the last step, the pair pointed at, and the dots.

const some = (many, noun) => (many === 1 ? `a ${noun}` : counted(many, noun));

function narration({ tally, line }) {
  const { P, N, current } = tally;
  if (!(P && N)) {
    return [
      bold(`There are no ${P ? "negatives" : "positives"}, `),
      "so there is no pair to rank and no curve. Add one, or switch a dot's class.",
    ];
  }
  if (!current) {
    return [
      bold("Nothing is flagged yet, "),
      "so the curve starts at (0, 0). Press Step, or drag the threshold left, to flag the rows one score at a time.",
    ];
  }
  return tally.finished ? conclusion(tally) : aboutStep(current, line.stops[current.stop].text, tally);
}

function conclusion({ steps, won, P, N, auc }) {
  const terms = steps.filter((step) => step.negatives).map((step) => count(step.won));
  return [
    bold(`The strips hold ${terms.length > 1 ? working(terms) : ""}${count(won)} of ${counted(P * N, "pair")}. `),
    `So the area, ${figure(auc)}, is the chance that a random positive outranks a random negative`,
    steps.some((step) => step.positives && step.negatives) ? " (a coin settles ties)." : ".",
  ];
}

function aboutStep({ positives, negatives, from, won }, score, { P, N }) {
  const strip = `${counted(won, "pair")} won, and a strip of area ${fraction(won, P * N)}.`;
  if (positives && negatives) {
    return [
      bold(`A tie at ${score}: a diagonal step. `),
      `It flags ${some(positives, "positive")} and ${some(negatives, "negative")} at once. `,
      `Each tied pair counts half, like its cell under the diagonal: ${strip}`,
    ];
  }
  if (positives) {
    return [
      bold(`${counted(positives, "positive")} at ${score}: up by ${fraction(positives, P)}. `),
      "A step up has no width, so it adds no area. ",
      from.fp < N ? "But every strip from here on will be that much taller." : "No negative is left to outrank.",
    ];
  }
  const ahead = from.tp ? `${counted(from.tp, "positive")} came` : "No positive came";
  return [
    bold(`${counted(negatives, "negative")} at ${score}: right by ${fraction(negatives, N)}. `),
    `${ahead} before ${negatives > 1 ? "them" : "it"}, so the curve is ${fraction(from.tp, P)} high: ${strip}`,
  ];
}

function aboutPair({ tally, line }, pair) {
  if (!pair) return tally.pairs.length > 0 && "Point at a cell of either square to see its pair.";
  const named = (dot) => html("b", { class: classOf(dot) }, `${classOf(dot)} at ${line.stops[dot.stop].text}`);
  const [verb, outcome] = {
    1: ["outranks", "The pair is won, so its cell lies under the curve"],
    0.5: ["ties with", "The diagonal cuts the block of tied cells in half, so this one counts half"],
    0: ["is outranked by", "The pair is lost, so its cell lies above the curve"],
  }[pair.credit];
  const worth = pair.credit ? fraction(pair.credit * tally.copies, tally.P * tally.N) : "nothing";
  const sentence = ["The ", named(pair.positive), ` ${verb} the `, named(pair.negative), ". "];
  return [sentence, `${outcome} and adds ${worth} to the area.`];
}

function hint({ power, tally, selected, line }) {
  if (power > 1) {
    return `Scores (0 to 1) to the power ${power}: the same order, so the AUC stays ${figure(tally.auc)}.`;
  }
  if (selected) return `Selected: the ${classOf(selected)} at ${line.stops[selected.stop].whole}.`;
  return "Drag a dot along the line to change its score, or across it to change its class.";
}
