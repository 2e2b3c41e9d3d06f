// Every text and position was computed in Python. This only picks the ones that the controls point to.
const curves = JSON.parse(document.getElementById("stops").textContent);
const [curveField, slider, prevalenceField] = ["curve", "threshold", "prevalence"].map((id) => document.getElementById(id));
const chosenCurve = () => curves[curveField?.selectedIndex ?? 0];

function show() {
  const { texts, restated, places } = chosenCurve();
  const stop = slider.valueAsNumber;
  for (const cell of document.querySelectorAll("[data-text]")) cell.textContent = texts[cell.dataset.text][stop];
  for (const cell of document.querySelectorAll("[data-restated]")) {
    cell.textContent = restated[cell.dataset.restated][prevalenceField.selectedIndex][stop];
  }
  for (const point of document.querySelectorAll("[data-point]")) {
    const [x, y] = places[point.dataset.point][stop];
    point.setAttribute("cx", x);
    point.setAttribute("cy", y);
  }
  slider.setAttribute("aria-valuetext", `recall ${texts.recall[stop]}, precision ${texts.precision[stop]}`);
}

function startCurve() {
  const { texts, start, prevalence } = chosenCurve();
  slider.max = texts.rule.length - 1;
  slider.value = start;
  prevalenceField.options[0].textContent = prevalence;
  show();
}

slider.addEventListener("input", show);
prevalenceField.addEventListener("input", show);
curveField?.addEventListener("input", startCurve);
for (const field of document.querySelectorAll("#explorer select")) field.disabled = false;
slider.parentElement.hidden = false;
startCurve();
