// A press on the score line can become a tap, a drag, a scroll or a pinch. It changes nothing until it is a tap or a
// drag, and a drag that turns into a scroll or a pinch is undone.

const SNAP_PIXELS = 6;
const DRAG_PIXELS = { mouse: 3, finger: 8 };

/** This is the press in progress: where it started, and the dot that it would move, if not the threshold. */
let press = null;

/** Finds where an event happened, in the units of the picture that handles it. */
const pointOf = (event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());

/** Finds the stop that is nearest `x`. The stops in `magnets` pull a little, so that a tie is easy to make. */
function stopNear(x, stops, magnets) {
  const distance = (stop) => Math.abs(view.layout.x(stop) - x);
  const close = magnets.filter((stop) => distance(stop) <= SNAP_PIXELS);
  return least(close.length ? close : stops, distance);
}

function moveThreshold({ x }) {
  const threshold = stopNear(x, [...view.line.stops.keys(), nothingFlagged()], state.dots.map((dot) => dot.stop));
  if (threshold !== state.threshold) edit({ threshold }, press);
}

/** Moves the pressed dot as far as the pointer has moved. Its first stop pulls too, so it can cross the line straight. */
function moveDot({ x, y }) {
  const { id, stop: first } = press.dot;
  const magnets = [first, ...state.dots.filter((dot) => dot.id !== id).map((dot) => dot.stop)];
  const stop = stopNear(view.layout.x(first) + x - press.start.x, [...view.line.stops.keys()], magnets);
  editDot(dotWithId(id), { stop, positive: y < LINE.axis }, press);
}

/** Tells whether the press has gone far enough to be a drag. Off a dot, a finger that goes up or down is scrolling. */
function startsDrag({ x, y }, pointerType) {
  const [across, down] = [Math.abs(x - press.start.x), Math.abs(y - press.start.y)];
  if (pointerType === "mouse") return Math.hypot(across, down) > DRAG_PIXELS.mouse;
  return Math.hypot(across, down) > DRAG_PIXELS.finger && (Boolean(press.dot) || across > down);
}

const focusPressed = () => byId(press.dot?.id ?? "threshold").focus({ preventScroll: true, focusVisible: false });

function startPress(event) {
  if (event.button !== 0 || !event.isPrimary) return;
  event.preventDefault();
  const part = event.target.closest("[role=slider]");
  press = { dot: dotWithId(part?.id), onPart: Boolean(part), start: pointOf(event), dragging: false };
  // The picture holds the pointer, since its parts are replaced at each change.
  event.currentTarget.setPointerCapture(event.pointerId);
}

function movePress(event) {
  if (!press) return;
  const point = pointOf(event);
  if (!press.dragging) {
    if (!startsDrag(point, event.pointerType)) return;
    press.dragging = true;
    focusPressed();
  }
  (press.dot ? moveDot : moveThreshold)(point);
}

function endPress(event) {
  if (press && !press.dragging) {
    focusPressed();
    if (!press.onPart) moveThreshold(pointOf(event));
  }
  press = null;
}

function abandonPress() {
  abandon(press);
  press = null;
}

/** Keeps the page still under a finger on a dot. The listener is on the touched part, which hears it once replaced. */
function holdPage({ target }) {
  target.addEventListener("touchmove", (event) => press?.dot && event.preventDefault(), { passive: false });
}

function wireGestures() {
  const line = byId("line");
  line.addEventListener("pointerdown", startPress);
  line.addEventListener("pointermove", movePress);
  line.addEventListener("pointerup", endPress);
  line.addEventListener("pointercancel", abandonPress);
  line.addEventListener("touchstart", holdPage, { passive: false });
  // A second finger, anywhere on the page, makes a pinch.
  document.addEventListener("pointerdown", (event) => event.isPrimary || abandonPress());
}
