// The page has one state. These functions change it, and draw every view from it.

const MATERIAL = JSON.parse(byId("material").textContent);
const COPIES = [1, 2, 3, 5, 10, 30, 100];
const ALL_FLAGGED = 0;
const MAX_DOTS = 120;
const PLAY_MILLISECONDS = { whole: 16000, shortestStep: 400, longestStep: 2000 };

/** Dots are never changed in place, so the earlier states in `past` stay as they were. */
const state = { past: [] };
/** This is the state as last drawn, with all that follows from it. */
let view;
let dotsMade = 0;

const newDot = (positive, stop) => ({ id: `dot-${dotsMade++}`, positive, stop });
const dotWithId = (id) => state.dots.find((dot) => dot.id === id);
const nothingFlagged = () => state.plainLine.stops.length;

/** Applies `changes` and draws. Any change ends play and pointing, unless it says otherwise. */
function update(changes) {
  clearTimeout(state.timer);
  Object.assign(state, { timer: null, pointed: null, stepped: false, run: null }, changes);
  draw();
}

/** Makes a change that can be undone. Changes in a row that name one `run`, such as a drag, are undone together. */
function edit(changes, run = null) {
  const { key, plainLine, dots, threshold, copies, power, darts, edited } = state;
  if (!run || run !== state.run) state.past.push({ key, plainLine, dots, threshold, copies, power, darts, edited });
  update({ ...changes, run });
}

const undo = () => update(state.past.pop());
const abandon = (run) => run && run === state.run && undo();

/** Returns the state in which an example opens. */
function opening(key) {
  const example = MATERIAL.examples[key];
  const plainLine = MATERIAL.lines[example.line ?? "hundredths"];
  const dots = [
    ...example.positives.map((stop) => newDot(true, stop)),
    ...example.negatives.map((stop) => newDot(false, stop)),
  ];
  const threshold = example.threshold ?? plainLine.stops.length;
  const copies = example.copies ?? 1;
  return { key, plainLine, dots, threshold, copies, power: 1, darts: [], edited: false };
}

function editDot(dot, changes, run) {
  if (Object.entries(changes).every(([name, value]) => dot[name] === value)) return;
  edit({ dots: state.dots.map((other) => (other === dot ? { ...dot, ...changes } : other)), edited: true }, run);
}

/** Adds a dot at the free stop nearest the middle, so that it makes no tie by accident. */
function addDot(positive) {
  const taken = new Set(state.dots.map((dot) => dot.stop));
  const awkwardness = (stop) => Math.abs(view.line.stops[stop].position - 0.5) + (taken.has(stop) ? 1 : 0);
  const dot = newDot(positive, least([...view.line.stops.keys()], awkwardness));
  edit({ dots: [...state.dots, dot], selectedId: dot.id, edited: true });
}

const removeDot = (gone) => edit({ dots: state.dots.filter((dot) => dot !== gone), edited: true });

function shuffleLabels() {
  const labels = state.dots.map((dot) => dot.positive);
  const deal = () => labels.splice(Math.floor(Math.random() * labels.length), 1)[0];
  edit({ dots: state.dots.map((dot) => ({ ...dot, positive: deal() })), edited: true });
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
  const selected = dotWithId(state.selectedId);
  view = { ...state, line, tally, selected, layout: lineLayout(line, state.dots) };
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
