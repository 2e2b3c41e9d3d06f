// Every text and position was computed in Python. This only picks the ones that the controls point to.
const curves = JSON.parse(document.getElementById("stops").textContent);
const [curveField, slider, prevalenceField, limitKind, limitField, limitUnit, limitNote, spoken] = [
  "curve", "threshold", "prevalence", "limit-kind", "limit", "limit-unit", "limit-note", "spoken",
].map((id) => document.getElementById(id));
const chosenCurve = () => curves[curveField?.selectedIndex ?? 0];

function show() {
  const { texts, restated, places } = chosenCurve();
  const stop = slider.valueAsNumber;
  for (const cell of document.querySelectorAll("[data-text]")) cell.textContent = texts[cell.dataset.text][stop];
  for (const cell of document.querySelectorAll("[data-restated]")) {
    cell.textContent = restated[cell.dataset.restated][prevalenceField.selectedIndex].split(" ")[stop];
  }
  for (const point of document.querySelectorAll("[data-point]")) {
    const [x, y] = places[point.dataset.point][stop];
    point.setAttribute("cx", x);
    point.setAttribute("cy", y);
  }
  const [rule, fpr, recall, precision] = ["rule", "fpr", "recall", "precision"].map((name) => texts[name][stop]);
  slider.setAttribute("aria-valuetext", `Flagging ${rule}: false positive rate ${fpr}, recall ${recall}, precision ${precision}`);
}

// A screen reader speaks the slider only while it has the focus, so the other controls announce where they take it.
function moveTo(stop) {
  slider.value = stop;
  show();
  spoken.textContent = slider.getAttribute("aria-valuetext");
}

// Chooses among the stops as `at` does among all thresholds. Stop 0 flags nothing.
function stopFor({ texts, direction, percentages }, kind, limit) {
  const { recall } = percentages;
  const mostRecall = (meets) =>
    percentages[kind].reduce((best, rate, stop) => (meets(rate) && recall[stop] > recall[best] ? stop : best), 0);
  const isFlagged = (rule) => {
    const score = Number(rule.split(" ").at(-1).replace("inf", "Infinity"));
    return direction === "higher" ? score >= limit : score <= limit;
  };
  switch (kind) {
    case "threshold": return Math.max(texts.rule.findLastIndex(isFlagged), 0);
    case "recall": return recall.findIndex((rate) => rate >= limit);
    case "flagged_share": return percentages[kind].findLastIndex((rate) => rate <= limit);
    case "fpr": return mostRecall((rate) => rate <= limit);
    default: return mostRecall((rate) => rate >= limit);
  }
}

function followLimit() {
  const [kind, limit] = [limitKind.value, limitField.valueAsNumber];
  const isRate = kind !== "threshold";
  limitUnit.hidden = !isRate;
  if (limitField.value === "") {
    limitNote.textContent = limitField.validity.badInput ? "Type a number." : "";
  } else if (isRate && (limit < 0 || limit > 100)) {
    limitNote.textContent = "Type a percentage from 0 to 100.";
  } else {
    const stop = stopFor(chosenCurve(), kind, limit);
    limitNote.textContent = stop || !isRate ? chosenCurve().caveat : "No stop within this limit finds a positive.";
    moveTo(stop);
  }
}

function forgetLimit() {
  limitField.value = "";
  followLimit();
}

function startCurve() {
  const { texts, start, prevalence } = chosenCurve();
  slider.max = texts.rule.length - 1;
  slider.value = start;
  prevalenceField.options[0].textContent = prevalence;
  show();
  followLimit();
}

slider.addEventListener("input", show);
slider.addEventListener("input", forgetLimit);
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => {
    forgetLimit();
    moveTo(slider.valueAsNumber + Number(button.dataset.step));
  });
}
limitField.addEventListener("input", followLimit);
limitKind.addEventListener("change", forgetLimit);
prevalenceField.addEventListener("change", show);
curveField?.addEventListener("change", startCurve);
for (const field of document.querySelectorAll("#explorer select")) field.disabled = false;
document.getElementById("movers").hidden = false;
startCurve();
