// The page has one state. These functions change it, and draw every view from it.

const MATERIAL = JSON.parse(byId("material").textContent);
const COPIES = [1, 2, 3, 5, 10, 30, 100];
const ALL_FLAGGED = 0;
const MAX_DOTS = 120;
const PLAY_MILLISECONDS = { whole: 16000, shortestStep: 400, longestStep: 2000 };

const state = {};
/** This is the state as last drawn, with all that follows from it. */
let view;
let dotsMade = 0;

const newDot = (positive, stop) => ({ id: `dot-${dotsMade++}`, positive, stop });
const nothingFlagged = () => state.plainLine.stops.length;

/** Applies `changes` and draws. Any change ends play and pointing, unless it says otherwise. */
function update(changes) {
  clearTimeout(state.timer);
  Object.assign(state, { timer: null, pointed: null, stepped: false }, changes);
  draw();
}

function openExample(key) {
  const example = MATERIAL.examples[key];
  const plainLine = MATERIAL.lines[example.line ?? "hundredths"];
  const dots = [
    ...example.positives.map((stop) => newDot(true, stop)),
    ...example.negatives.map((stop) => newDot(false, stop)),
  ];
  const threshold = example.threshold ?? plainLine.stops.length;
  const copies = example.copies ?? 1;
  update({ key, plainLine, dots, threshold, copies, power: 1, darts: [], selected: null, edited: false });
}

function editDot(dot, changes) {
  if (Object.entries(changes).every(([name, value]) => dot[name] === value)) return;
  update({ selected: Object.assign(dot, changes), edited: true });
}

/** Adds a dot at the free stop nearest the middle, so that it makes no tie by accident. */
function addDot(positive) {
  const taken = new Set(state.dots.map((dot) => dot.stop));
  const awkwardness = (stop) => Math.abs(view.line.stops[stop].position - 0.5) + (taken.has(stop) ? 1 : 0);
  const dot = newDot(positive, least([...view.line.stops.keys()], awkwardness));
  update({ dots: [...state.dots, dot], selected: dot, edited: true });
}

const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best));
const removeDot = (gone) => update({ dots: state.dots.filter((dot) => dot !== gone), selected: null, edited: true });

function shuffleLabels() {
  const labels = state.dots.map((dot) => dot.positive);
  for (const dot of state.dots) [dot.positive] = labels.splice(Math.floor(Math.random() * labels.length), 1);
  update({ edited: true });
}

/** Throws darts at the whole curve. A single dart also points at its pair. */
function throwDarts(many) {
  const thrown = newDarts(many);
  const pointed = many === 1 ? cellHit(thrown[0], view.tally) : null;
  update({ darts: [...state.darts, ...thrown], threshold: ALL_FLAGGED, pointed });
}

const nextThreshold = () => view.tally.steps[view.tally.taken.length]?.stop ?? state.threshold;
const previousThreshold = () => view.tally.taken.at(-2)?.stop ?? nothingFlagged();

/** Goes to `threshold`, and on from there one step at a time. */
function playFrom(threshold) {
  const { steps } = view.tally;
  const { whole, shortestStep, longestStep } = PLAY_MILLISECONDS;
  const pause = clamp(whole / steps.length, shortestStep, longestStep);
  const more = steps.some((step) => step.stop < threshold);
  update({ threshold, stepped: true, timer: more ? setTimeout(() => playFrom(nextThreshold()), pause) : null });
}

function draw() {
  const line = squashed(state.plainLine, state.power, state.dots);
  const tally = analyse(state.dots, state.copies, state.threshold);
  view = { ...state, line, tally, layout: lineLayout(line, state.dots) };
  document.body.classList.toggle("stepped", state.stepped);
  const views = [
    drawLine, drawRoc, drawPairs, drawDartScore, drawPrecisionRecall,
    drawCounts, drawTotals, drawSweep, drawRanks, drawAveragePrecision, drawCopied, drawControls,
  ];
  for (const drawOne of views) drawOne(view);
  fill("narration", narration(view));
  fill("hint", hint(view));
  pointAt(state.pointed);
}

/** Shows the pair at `cell`, a row and a column, in every view. Without a cell it shows none. */
function pointAt(cell) {
  state.pointed = cell;
  const pair = cell && view.tally.pairs.find(({ row, column }) => row === cell.row && column === cell.column);
  for (const id of ["roc", "pairs"]) fill(`${id}-overlay`, pair && pairInSquare(id, view, pair));
  fill("line-overlay", pair && pairOnLine(view, pair));
  fill("pointed", aboutPair(view, pair));
}
