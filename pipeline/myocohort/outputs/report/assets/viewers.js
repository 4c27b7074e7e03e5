// The two beating hearts.

const BEAT_MS = 1100;

function fillSelect(select, labels) {
  select.replaceChildren(...labels.map((label) => new Option(label)));
}

// So many canvases in one row. Those that are there already are used again.
function canvases(figure, count) {
  const holder = figure.querySelector(".panels");
  holder.style.setProperty("--columns", count);
  if (holder.children.length !== count) {
    holder.replaceChildren(...Array.from({ length: count }, () => element("div", "panel")));
    for (const panel of holder.children) panel.append(element("h4", ""), element("canvas", ""));
  }
  return [...holder.querySelectorAll("canvas")];
}

function say(figure, readout, caution) {
  figure.querySelector(".readout").textContent = readout;
  Object.assign(figure.querySelector(".caution"), { textContent: caution, hidden: !caution });
}

function label(slider, name, value) {
  slider.previousElementSibling.textContent = `${name}: ${value}`;
  slider.ariaValueText = value;
}

// Gives what the reader had chosen before leaving the page, and from now on keeps it.
function recall(figure) {
  figure.addEventListener("change", () => {
    const controls = [...figure.querySelectorAll("select, input")];
    memory.controls[figure.id] = Object.fromEntries(controls.map((each) => [each.name, each.selectedIndex ?? each.value]));
    remember();
  });
  return memory.controls[figure.id] ?? {};
}

// The time slider and Play. A heart has `phases`, and the `peak` among them.
class Clock {
  constructor(figure, update, start) {
    const button = figure.querySelector("[name=play]");
    Object.assign(this, { slider: figure.querySelector("input[name=time]"), start });
    const step = () => {
      if (!this.heart) return;
      this.slider.value = (this.now + 1) % this.heart.phases.length;
      if (!figure.closest("details:not([open])")) update();
      this.playing = setTimeout(step, BEAT_MS / this.heart.phases.length);
    };
    button.onclick = () => {
      if (this.playing) this.playing = clearTimeout(this.playing);
      else step();
      button.textContent = this.playing ? "Pause" : "Play";
    };
    this.slider.oninput = update;
  }

  get now() {
    return Number(this.slider.value);
  }

  // Hearts differ in their times, so one that was at end-systole hands over at end-systole.
  follow(heart) {
    const wanted = !this.heart ? (this.start ?? heart.peak) : this.now === this.heart.peak ? heart.peak : this.now;
    this.heart = heart;
    Object.assign(this.slider, { min: 0, max: heart.phases.length - 1, value: wanted });
    const moment = this.now === 0 ? ", end-diastole" : this.now === heart.peak ? ", end-systole" : "";
    label(this.slider, "Time", `${Math.round(100 * heart.phases[this.now])} %${moment || " of the cycle"}`);
    return this.now;
  }
}

function rightViewer(figure) {
  const data = itemOf(figure), scene = (figure.scene = new SurfaceScene(figure)), before = recall(figure);
  const [subject, choice, definition] = figure.querySelectorAll("select"), clock = new Clock(figure, update, before.time);
  fillSelect(subject, data.hearts.map((each) => each.label));
  fillSelect(choice, data.choices.map((each) => each.label));
  fillSelect(definition, data.definitions);
  for (const select of [subject, choice, definition]) select.selectedIndex = before[select.name] ?? 0;

  function shapeAt(heart, now) {
    const weights = heart.weights[now], points = numbers(heart.rest).slice();
    weights.forEach((weight, mode) => part(numbers(heart.modes), mode, weights.length).forEach((value, i) => (points[i] += weight * value)));
    return points;
  }

  function update() {
    for (const each of figure.querySelectorAll(".panels, .scale")) each.hidden = subject.selectedIndex < 0;
    if (subject.selectedIndex < 0) return say(figure, "", `This page holds no right ventricle of ${memory.subject}. Choose another heart above.`);
    const heart = data.hearts[subject.selectedIndex], chosen = data.choices[choice.selectedIndex], now = clock.follow(heart);
    definition.disabled = chosen.maps.length === 1;
    const maps = chosen.maps[definition.disabled ? 0 : definition.selectedIndex];
    const shared = { ...data.surface, ...extent(numbers(heart.rest)), points: shapeAt(heart, now), triangles: numbers(data.surface.triangles) };
    const panels = maps.flatMap((map) => Object.keys(data.views).map((side) => ({ map, side })));
    const beats = (map) => heart.maps[map.at].times > 1;
    const surfaces = canvases(figure, panels.length).map((canvas, i) => {
      const { map, side } = panels[i], { values, times } = heart.maps[map.at];
      const title = capital(maps.length > 1 ? `${map.title}: ${side}` : side);
      return { ...shared, canvas, title, view: data.views[side], scale: map.scale, values: part(numbers(values), beats(map) ? now : 0, times) };
    });
    const bars = maps.map(() => element("div", ""));
    maps.forEach((map, i) => showScale(bars[i], map.scale));
    figure.querySelector(".scale").replaceChildren(...bars);
    const wholes = maps.map((map) => `${map.title} of the whole ventricle: ${figureText(heart.maps[map.at].whole[beats(map) ? now : 0], map.digits)} %`);
    const when = beats(maps[0]) ? "" : " at end-systole, as are the colours";
    const volume = `Volume: ${figureText(heart.volumes[now], 0)} ml. Ejection fraction: ${figureText(heart.fraction, 1)} %.`;
    say(figure, `${wholes.join(". ")}${when}. ${volume}`, chosen.caution);
    scene.show(surfaces, null, shared.reach);
  }

  // Another heart in the place of one that the page lacks would be read as that subject's.
  function follow(name) {
    const at = data.hearts.findIndex((each) => each.subject === name);
    if (name !== null || data.hearts[subject.selectedIndex]?.subject !== null) subject.selectedIndex = at;
    update();
  }
  subject.onchange = () => chooseSubject(data.hearts[subject.selectedIndex].subject);
  choice.onchange = definition.onchange = update;
  whenChosen.push(follow);
  follow(memory.subject);
}

function leftViewer(figure) {
  const data = itemOf(figure), scene = (figure.scene = new SurfaceScene(figure)), before = recall(figure);
  const select = figure.querySelector("select"), age = figure.querySelector("input[name=age]");
  const clock = new Clock(figure, update, before.time);
  let heart;
  fillSelect(select, data.hearts.map((each) => each.label));
  select.selectedIndex = before.heart ?? 0;
  showScale(figure.querySelector(".scale"), data.scale);

  function choose() {
    const first = !heart;
    heart = data.hearts[select.selectedIndex];
    const step = 10 ** -heart.digits, wanted = first ? (before.age ?? (heart.ages[0] + heart.ages.at(-1)) / 2) : age.value;
    age.step = step;
    age.min = (Math.ceil(heart.ages[0] / step) * step).toFixed(heart.digits);
    age.max = (Math.floor(heart.ages.at(-1) / step) * step).toFixed(heart.digits);
    age.value = wanted;
    update();
  }

  const frame = (name, knot, at) => part(numbers(heart[name]), knot * heart.phases.length + at, heart.ages.length * heart.phases.length);

  function expected(name, value, at) {
    const { ages } = heart, along = ((value - ages[0]) / (ages.at(-1) - ages[0])) * (ages.length - 1);
    const knot = Math.min(Math.max(Math.floor(along), 0), ages.length - 2), after = frame(name, knot + 1, at);
    return frame(name, knot, at).map((each, i) => each + (along - knot) * (after[i] - each));
  }

  const ageText = (value) => `${figureText(Number(value), heart.digits)} ${data.unit}`.trim();

  // Of end-systolic strain, since the slider's lowest value. A rise of a negative strain is less contraction.
  function change() {
    if (Number(age.value) === Number(age.min)) return `Move the slider to see what changes from ${ageText(age.min)}.`;
    const since = (name) => {
      const first = expected(name, age.min, heart.peak);
      return [...expected(name, age.value, heart.peak)].map((value, i) => value - first[i]);
    };
    const [whole] = since("whole"), segments = since("segments").map((value) => value || 0);
    const most = segments.reduce((best, value, i) => (Math.abs(value) > Math.abs(segments[best]) ? i : best), 0);
    const amount = (value) => `${figureText(Math.abs(value), 1)} points ${value > 0 ? "weaker" : "stronger"}`;
    const start = data.what === "Age" ? "the youngest age" : "the lowest value";
    const overall = `Since ${start}, ${ageText(age.min)}, contraction has become ${amount(whole)} overall.`;
    return `${overall} It has changed most in the ${heart.places.names[most]}: ${amount(segments[most])}.`;
  }

  function update() {
    const now = clock.follow(heart), [points, values, [whole]] = ["points", "strain", "whole"].map((name) => expected(name, age.value, now));
    const { landmarks, places } = heart, views = Object.entries(data.views);
    const shared = { ...extent(frame("points", 0, 0)), points, values, landmarks, places, sides: data.sides, triangles: numbers(heart.triangles) };
    const surfaces = canvases(figure, views.length).map((canvas, i) => ({ ...shared, canvas, title: views[i][0], view: views[i][1] }));
    label(age, data.what, ageText(age.value));
    say(figure, `Area strain of the whole endocardium: ${figureText(whole, 1)} %. ${change()}`, "");
    scene.show(surfaces, data.scale, shared.reach);
  }
  select.onchange = choose;
  age.oninput = update;
  choose();
}
