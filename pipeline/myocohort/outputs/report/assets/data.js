"use strict";
// The data that the page carries, the colour scales, and what all figures share.

const embedded = JSON.parse(document.getElementById("data").textContent);
const unpacked = new Map();

const itemOf = (element) => embedded.items[element.dataset.item];

// An array of the page, flat. It is stored as 16-bit counts of a step, the lowest count meaning NaN.
function numbers(reference) {
  if (!reference) return null;
  if (!unpacked.has(reference.array)) {
    const [text, step] = embedded.arrays[reference.array];
    const letters = atob(text);
    const values = new Float32Array(letters.length / 2);
    for (let i = 0; i < values.length; i++) {
      const count = ((letters.charCodeAt(2 * i + 1) << 24) >> 16) | letters.charCodeAt(2 * i);
      values[i] = count === -32768 ? NaN : count * step;
    }
    unpacked.set(reference.array, values);
  }
  return unpacked.get(reference.array);
}

// One of the `count` equal parts of a flat array.
function part(values, index, count) {
  const size = values.length / count;
  return values.subarray(index * size, (index + 1) * size);
}

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const known = (value) => Number.isFinite(value);
const figureText = (value, digits) => (known(value) ? value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−") : "–");

// "Volume (ml)" and "80" make "Volume: 80 ml".
function withUnit(label, text) {
  const [, name, unit] = label.match(/^(.*) \(([^()]*)\)$/s) ?? [label, label, ""];
  return `${name}: ${text} ${unit === "no unit" ? "" : unit}`.trim();
}

// 256 colours along the scale, then the one for no value.
function palette(scale) {
  const stops = scale.stops.map(channels);
  const colours = Array.from({ length: 256 }, (_, level) => {
    const at = (level / 255) * (stops.length - 1);
    const before = Math.min(Math.floor(at), stops.length - 2);
    return stops[before].map((value, c) => value + (at - before) * (stops[before + 1][c] - value));
  });
  return Uint8ClampedArray.from([...colours, channels(embedded.noValue)].flat());
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function showScale(holder, scale) {
  const bar = element("div", "bar");
  bar.style.background = `linear-gradient(to right, ${scale.stops.join(", ")})`;
  const ticks = element("div", "ticks");
  for (let step = 0; step <= 4; step++) {
    const value = Number((scale.low + (step * (scale.high - scale.low)) / 4).toPrecision(6));
    const shown = scale.ends ? Math.abs(value) : value;
    const beyond = !scale.clipped || step % 4 || !value ? "" : shown > 0 ? "≥ " : "≤ ";
    ticks.append(element("span", "", beyond + String(shown).replace("-", "−")));
  }
  const ends = element("div", "ends");
  ends.append(...(scale.ends ?? []).map((word) => element("span", "", word)));
  holder.replaceChildren(ends, bar, ticks, element("div", "", scale.label));
}

// The one label that shows a value, for a mouse, a finger and the keyboard. `x` and `y` are in the window.
const pointer = document.body.appendChild(Object.assign(element("div", ""), { id: "pointer", hidden: true, role: "status" }));

function point(owner, lines, x, y) {
  const text = lines.filter(Boolean).join("\n");
  Object.assign(pointer, { owner, hidden: !text, textContent: text });
  const left = Math.max(Math.min(x + 14, document.documentElement.clientWidth - pointer.offsetWidth - 4), 0);
  Object.assign(pointer.style, { left: `${left + scrollX}px`, top: `${y + 14 + scrollY}px` });
}

function stopPointing(owner = pointer.owner) {
  if (pointer.owner === owner) Object.assign(pointer, { owner: null, hidden: true });
}

// Arrow keys step through the `count()` values of a picture.
function readByKeys(picture, count, read) {
  let at = -1;
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step || event.altKey || !count()) return;
    event.preventDefault();
    read((at = (Math.max(at + step, -1) + count()) % count()));
  });
  picture.addEventListener("blur", () => stopPointing(picture));
}

// What the reader has chosen. It is kept in the browser's history, so that Back finds the page as it was left.
const memory = { subject: null, open: [], controls: {}, ...history.state };
const remember = () => history.replaceState(memory, "");
const whenChosen = [];

function chooseSubject(name) {
  memory.subject = name;
  remember();
  for (const follow of whenChosen) follow(name);
}

// Each drawn element, with what draws it again at another width.
const redrawers = new Map();
const widths = new ResizeObserver((entries) => entries.forEach((entry) => refit(entry.target)));

function keepFitted(target, draw) {
  redrawers.set(target, { draw, width: target.clientWidth });
  widths.observe(target);
}

function refit(target) {
  const last = redrawers.get(target);
  if (!target.clientWidth || target.clientWidth === last.width) return;
  last.width = target.clientWidth;
  last.draw();
}
