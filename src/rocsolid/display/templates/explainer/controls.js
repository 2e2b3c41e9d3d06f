// The buttons, sliders, squares and keyboard each turn an event into a change of state.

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
  relabel: [hasSelection, () => editDot(view.selected, { positive: !view.selected.positive })],
  remove: [hasSelection, () => removeDot(view.selected)],
  undo: [({ past }) => past.length > 0, undo],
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

/** A slider jumps to a finger as it lands, so a touch that turns into a scroll is undone. */
function wireSlider(input, changesAt) {
  let run = {};
  input.addEventListener("pointerdown", () => (run = {}));
  input.addEventListener("input", () => edit(changesAt(input.valueAsNumber), run));
  input.addEventListener("pointercancel", () => abandon(run));
}

function wireButtonsAndSliders() {
  for (const [id, [enabled, act]] of Object.entries(BUTTONS)) {
    byId(id).addEventListener("click", () => enabled(view) && act());
  }
  for (const button of document.querySelectorAll("[data-example]")) {
    button.addEventListener("click", () => edit(opening(button.dataset.example)));
  }
  byId("copies").max = COPIES.length - 1;
  wireSlider(byId("copies"), (index) => ({ copies: COPIES[index] }));
  wireSlider(byId("squash"), (power) => ({ power }));
  byId("sweep").addEventListener("click", ({ target }) => {
    const row = target.closest("tr");
    if (row) update({ threshold: Number(row.dataset.stop) });
  });
}

function wireKeys() {
  // With this listener of its own, the picture would be a stop for the Tab key.
  byId("line").parentElement.addEventListener("focusin", ({ target }) => {
    if (target.id === state.selectedId) return;
    // Drawing replaces the target, and so keeps the browser from scrolling to it.
    if (target.matches(":focus-visible")) byId("line").scrollIntoView({ block: "nearest" });
    update({ selectedId: target.id });
  });
  byId("line").addEventListener("keydown", (event) => {
    const dot = dotWithId(event.target.id);
    const act = (dot ? dotKeys(dot) : THRESHOLD_KEYS)[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
  document.addEventListener("keydown", ({ key, ctrlKey, metaKey, shiftKey }) => {
    if (key === "z" && (ctrlKey || metaKey) && !shiftKey) byId("undo").click();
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
    // A finger points by tapping, since one that moves is scrolling. Its pair stays after it lifts.
    picture.addEventListener("click", pointWithPointer);
    picture.addEventListener("pointermove", (event) => event.pointerType === "touch" || pointWithPointer(event));
    picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || pointAt(null));
  }
  byId("pairs").addEventListener("keydown", pointWithKeys);
  byId("pairs").addEventListener("blur", () => pointAt(null));
}

wireButtonsAndSliders();
wireGestures();
wireKeys();
wireSquares();
update(opening(document.querySelector("[data-example]").dataset.example));
window.addEventListener("resize", draw);
