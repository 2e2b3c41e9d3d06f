// The buttons, sliders, pointer and keyboard each turn an event into a change of state.

const SNAP_PIXELS = 6;
const DRAG_PIXELS = 3;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const always = () => true;
const started = ({ threshold }) => threshold < nothingFlagged();
const unfinished = ({ tally }) => !tally.finished;
const roomForMore = ({ dots }) => dots.length < MAX_DOTS;
const canThrow = ({ tally, darts }) => tally.pairs.length > 0 && darts.length < MAX_DARTS;
const hasSelection = ({ selected }) => Boolean(selected);

/** Each button has a test of whether it can be pressed, and an action. */
const BUTTONS = {
  reset: [always, () => update({ threshold: nothingFlagged(), darts: [] })],
  back: [started, () => update({ threshold: previousThreshold() })],
  step: [unfinished, () => update({ threshold: nextThreshold(), stepped: true })],
  play: [always, () => (state.timer ? update({}) : playFrom(view.tally.finished ? nothingFlagged() : nextThreshold()))],
  finish: [always, () => update({ threshold: ALL_FLAGGED })],
  "add-positive": [roomForMore, () => addDot(true)],
  "add-negative": [roomForMore, () => addDot(false)],
  relabel: [hasSelection, () => editDot(state.selected, { positive: !state.selected.positive })],
  remove: [hasSelection, () => removeDot(state.selected)],
  shuffle: [always, shuffleLabels],
  "draw-one": [canThrow, () => throwDarts(1)],
  "draw-many": [canThrow, () => throwDarts(100)],
};

function drawControls(view) {
  for (const [id, [enabled]] of Object.entries(BUTTONS)) byId(id).setAttribute("aria-disabled", !enabled(view));
  for (const button of document.querySelectorAll("[data-example]")) {
    button.setAttribute("aria-pressed", button.dataset.example === view.key && !view.edited);
  }
  for (const note of document.querySelectorAll("[data-about]")) {
    note.hidden = note.dataset.about !== view.key;
    note.classList.toggle("edited", view.edited);
  }
  fill("play", view.timer ? "Pause" : "Play");
  fill("copies-shown", `×${view.copies}`);
  byId("squash").value = view.power;
  byId("copies").value = COPIES.indexOf(view.copies);
  byId("copies").setAttribute("aria-valuetext", `times ${view.copies}`);
}

function wireButtonsAndSliders() {
  for (const [id, [enabled, act]] of Object.entries(BUTTONS)) {
    byId(id).addEventListener("click", () => enabled(view) && act());
  }
  for (const button of document.querySelectorAll("[data-example]")) {
    button.addEventListener("click", () => openExample(button.dataset.example));
  }
  byId("squash").addEventListener("input", ({ target }) => update({ power: target.valueAsNumber }));
  byId("copies").max = COPIES.length - 1;
  byId("copies").addEventListener("input", ({ target }) => update({ copies: COPIES[target.value] }));
  byId("sweep").addEventListener("click", ({ target }) => {
    const row = target.closest("tr");
    if (row) update({ threshold: Number(row.dataset.stop) });
  });
}

/** Finds where an event happened, in the units of the picture that handles it. */
const pointOf = (event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());
const dotOf = ({ target }) => state.dots.find((dot) => dot.id === target.closest(".dot")?.id);

/** Finds the stop that is nearest `x`. The stops of `magnets` pull a little, so that a tie is easy to make. */
function stopNear(x, stops, magnets) {
  const distance = (stop) => Math.abs(view.layout.x(stop) - x);
  const close = magnets.map((dot) => dot.stop).filter((stop) => distance(stop) <= SNAP_PIXELS);
  return least(close.length ? close : stops, distance);
}

function dragTo({ x, y }, dot) {
  const stops = [...view.line.stops.keys()];
  if (!dot) return update({ threshold: stopNear(x, [...stops, nothingFlagged()], state.dots), selected: null });
  editDot(dot, { stop: stopNear(x, stops, state.dots.filter((other) => other !== dot)), positive: y < LINE.axis });
}

function wireLine() {
  const line = byId("line");
  let drag = null;
  line.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    drag = { dot: dotOf(event), onPart: event.target.closest("[role=slider]"), start: pointOf(event), moved: false };
    // The picture holds the pointer, since its parts are replaced at each change.
    line.setPointerCapture(event.pointerId);
    update({ selected: drag.dot ?? null });
    byId(drag.dot?.id ?? "threshold").focus({ preventScroll: true, focusVisible: false });
  });
  line.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const point = pointOf(event);
    drag.moved ||= Math.hypot(point.x - drag.start.x, point.y - drag.start.y) > DRAG_PIXELS;
    if (drag.moved) dragTo(point, drag.dot);
  });
  line.addEventListener("pointerup", (event) => {
    if (drag && !drag.onPart) dragTo(pointOf(event));
    drag = null;
  });
  line.addEventListener("pointercancel", () => (drag = null));
  line.addEventListener("keydown", (event) => {
    const dot = dotOf(event);
    const act = (dot ? dotKeys(dot) : THRESHOLD_KEYS)[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
}

const THRESHOLD_KEYS = {
  ArrowLeft: () => update({ threshold: nextThreshold(), stepped: true }),
  ArrowRight: () => update({ threshold: previousThreshold() }),
  Home: () => update({ threshold: ALL_FLAGGED }),
  End: () => update({ threshold: nothingFlagged() }),
};

function dotKeys(dot) {
  const nudge = (by) => editDot(dot, { stop: clamp(dot.stop + by, 0, nothingFlagged() - 1) });
  const remove = () => {
    removeDot(dot);
    byId("threshold").focus();
  };
  return {
    ArrowLeft: () => nudge(-1),
    ArrowRight: () => nudge(1),
    PageDown: () => nudge(-10),
    PageUp: () => nudge(10),
    ArrowUp: () => editDot(dot, { positive: true }),
    ArrowDown: () => editDot(dot, { positive: false }),
    Enter: () => update({ selected: dot }),
    Delete: remove,
    Backspace: remove,
  };
}

function pointWithPointer(event) {
  const { x, y } = pointOf(event);
  const s = square(event.currentTarget.id, view.tally.columns.length, view.tally.P);
  const cell = { column: Math.floor((x - s.x(0)) / s.cell.wide), row: Math.floor((s.y(0) - y) / s.cell.tall) };
  if (cell.row !== state.pointed?.row || cell.column !== state.pointed?.column) pointAt(cell);
}

function pointWithKeys(event) {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const [right, up] = state.pointed ? ARROWS[event.key] : [0, 0];
  const { row, column } = state.pointed ?? { row: 0, column: 0 };
  const { rows, columns } = view.tally;
  pointAt({ row: clamp(row + up, 0, rows.length - 1), column: clamp(column + right, 0, columns.length - 1) });
}

function wireSquares() {
  for (const picture of [byId("roc"), byId("pairs")]) {
    picture.addEventListener("pointermove", pointWithPointer);
    picture.addEventListener("pointerdown", pointWithPointer);
    // A finger leaves as soon as it lifts, and its pair should stay.
    picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pointAt(null));
  }
  byId("pairs").addEventListener("keydown", pointWithKeys);
  byId("pairs").addEventListener("blur", () => pointAt(null));
}

wireButtonsAndSliders();
wireLine();
wireSquares();
openExample(document.querySelector("[data-example]").dataset.example);
window.addEventListener("resize", () => widthOf("line") !== view.layout.width && draw());
