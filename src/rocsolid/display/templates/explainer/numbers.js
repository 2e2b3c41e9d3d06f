// These functions write numbers.

const PLACES = 4;
const GUARD_DIGITS = 8;
const MAX_TERMS = 8;

/** Writes a count, which may end in a half. */
function count(value) {
  const whole = Math.floor(value).toLocaleString("en");
  return Number.isInteger(value) ? whole : `${value < 1 ? "" : whole}½`;
}

/** Writes a figure from 0 to 1 exactly as `figure` in numbers.py does, so that it reads as in every other output. */
function figure(value) {
  if (Number.isNaN(value)) return "undefined";
  if (value > 0 && value < 10 ** (1 - PLACES)) {
    const text = value.toPrecision(2);
    return Number(text) < 1e-4 ? value.toExponential(1).replace(/-(\d)$/, "-0$1") : text;
  }
  const places = value < 1 ? Math.max(PLACES, Math.ceil(-Math.log10(1 - value))) : PLACES;
  const steady = Number(value.toFixed(places + GUARD_DIGITS));
  // Of the floats that lie exactly halfway, toFixed rounds all up, and Python rounds each to the even digit.
  const halfway = (steady * 2 ** (places + 1)) % 2 === 1;
  const down = steady.toFixed(places + 1).slice(0, -1);
  return halfway && down.at(-1) % 2 === 0 ? down : steady.toFixed(places);
}

const counted = (value, noun) => `${count(value)} ${noun}${value > 0 && value <= 1 ? "" : "s"}`;
const fraction = (part, whole) => `${count(part)}/${count(whole)}`;
const share = (part, whole) => (whole ? `${fraction(part, whole)} = ${figure(part / whole)}` : "undefined");

/** Writes all the terms that lead to a total, or none if they are many: with some left out, a sum reads as false. */
const working = (terms) => (terms.length > 0 && terms.length <= MAX_TERMS ? `${terms.join(" + ")} = ` : "");
