"use strict";
const $ = (id) => document.getElementById(id);
const subjects = JSON.parse($("data").textContent);
const KINDS = ["labels", "right", "epicardium", "endocardium"];
const COLOURS = Object.fromEntries(KINDS.map((kind) => [kind, getComputedStyle(document.querySelector(`.${kind}`)).color]));
const IN_A_ROW = 10, STEPS_PER_PIXEL = 8, USUAL_BEAT_MS = 1000, SLOWEST_FRAME_MS = 600;
const view = { place: 0, frame: 0, playing: !matchMedia("(prefers-reduced-motion)").matches, contours: true, enlarged: null };
const hearts = new Map();
let unsaved = false;

function made(tag, text, ...children) {
  const element = Object.assign(document.createElement(tag), { textContent: text });
  element.append(...children);
  return element;
}

// Decisions. The browser keeps them as well, where it allows that, so that closing the page loses none.

function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`myocohort ${key}`, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(`myocohort ${key}`));
  } catch {
    return null;
  }
}

const keyOf = (subject) => `${subject.contours} ${subject.name}`;

function record(change) {
  const subject = subjects[view.place], reader = $("reader").value.trim();
  if (!reader) {
    $("decided").textContent = "Give your name first: the study records who decided.";
    $("reader").focus();
    return false;
  }
  subject.now = { decision: "", note: "", ...subject.now, ...change, reader, decided_at: new Date().toISOString() };
  remembered(keyOf(subject), subject.now);
  unsaved = true;
  mark(subject);
  describe();
  return true;
}

function decide(decision) {
  const seen = hearts.get(view.place)?.panels;
  if (seen && record({ decision, note: $("note").value }) && decision) step(1);
}

function save() {
  const columns = ["subject", "decision", "reader", "decided_at", "note", "contours", "subject_copy"];
  // An apostrophe keeps a spreadsheet from running the text as a formula.
  const cell = (text) => `"${text.replace(/^[-=+@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = subjects.filter((each) => each.now).map((each) => {
    const cells = { ...each.now, subject: each.name, contours: each.contours, subject_copy: each.copy };
    return columns.map((column) => cell(cells[column])).join(",");
  });
  const file = new Blob(["\ufeff", [columns.join(","), ...rows, ""].join("\r\n")], { type: "text/csv" });
  Object.assign(made("a", ""), { href: URL.createObjectURL(file), download: "review_decisions.csv" }).click();
  unsaved = false;
  describe();
  $("decided").textContent = "Saved. Put review_decisions.csv beside the study file, and run the study again.";
}

// The list, and what is said of the chosen subject.

function mark(subject) {
  subject.row.className = subject.now?.decision || (subject.failed || subject.remarks.length ? "flagged" : "");
}

function narrow() {
  const wanted = $("search").value.trim().toLowerCase();
  const among = {
    all: () => true,
    undecided: (each) => !each.now?.decision,
    flagged: (each) => each.failed || each.remarks.length,
    reject: (each) => each.now?.decision === "reject",
  }[$("filter").value];
  for (const each of subjects) {
    each.row.hidden = !(among(each) && [each.name, each.group, each.site].join(" ").toLowerCase().includes(wanted));
  }
  const first = subjects.findIndex((each) => !each.row.hidden);
  if (first >= 0 && subjects[view.place].row.hidden) choose(first);
}

function neighbour(way) {
  let place = view.place + way;
  while (subjects[place]?.row.hidden) place += way;
  return subjects[place] ? place : view.place;
}

const step = (way) => choose(neighbour(way));

function choose(place) {
  subjects[view.place].row.ariaCurrent = null;
  Object.assign(view, { place, frame: subjects[place].ed, enlarged: null });
  subjects[place].row.ariaCurrent = "true";
  subjects[place].row.scrollIntoView({ block: "nearest" });
  const near = [place, neighbour(1), neighbour(-1)];
  for (const other of hearts.keys()) if (!near.includes(other)) hearts.delete(other);
  near.forEach(load);
  $("note").value = subjects[place].now?.note ?? "";
  describe();
  draw();
}

function describe() {
  const subject = subjects[view.place], now = subject.now;
  const count = (decision) => subjects.filter((each) => each.now?.decision === decision).length;
  const [accepted, rejected] = [count("accept"), count("reject")];
  $("count").textContent = `${accepted} accepted, ${rejected} rejected, ${subjects.length - accepted - rejected} undecided`;
  $("save").className = unsaved ? "unsaved" : "";
  $("name").textContent = subject.name;
  const about = [subject.group, subject.site, `${view.place + 1} of ${subjects.length}`, `last run: ${subject.outcome}`];
  $("about").textContent = about.filter(Boolean).join(" · ");
  for (const decision of ["accept", "reject"]) $(decision).ariaPressed = String(now?.decision === decision);
  $("decided").textContent = now?.decision ? `${$(now.decision).firstChild.data.trim()}ed${now.reader && ` by ${now.reader}`}` : "";
  $("remarks").replaceChildren(...subject.remarks.map((text) => made("li", text)));
  $("measures").replaceChildren(...subject.measures.map((row) => made("tr", "", ...row.map((text) => made("td", text)))));
  document.querySelectorAll("#checks .value").forEach((cell, at) => (cell.textContent = subject.checks[at]));
  document.querySelectorAll(".folder").forEach((code) => (code.textContent = `edits/labels/${subject.folder}`));
}

// The beat. A page on a disk may not fetch files, but it may load scripts.

function load(place) {
  if (hearts.has(place)) return;
  hearts.set(place, {});
  const script = Object.assign(made("script", ""), { src: `hearts/${place}.js` });
  script.onload = () => script.remove();
  script.onerror = () => (hearts.set(place, { missing: true }), draw());
  document.head.append(script);
}

async function heartLoaded(place, heart) {
  for (const panel of heart.panels) panel.image = Object.assign(new Image(), { src: panel.image });
  await Promise.all(heart.panels.map((panel) => panel.image.decode()));
  if (hearts.has(place)) hearts.set(place, heart);
  draw();
}

function tiles(panels) {
  const { clientWidth: width, clientHeight: height } = $("panels");
  const shown = view.enlarged ? [view.enlarged] : panels;
  const sideWith = (columns) => Math.floor(Math.min(width / columns, height / Math.ceil(shown.length / columns)));
  const columns = shown.map((_, at) => at + 1).reduce((best, each) => (sideWith(each) > sideWith(best) ? each : best));
  const side = sideWith(columns), left = (width - columns * side) / 2;
  const top = (height - Math.ceil(shown.length / columns) * side) / 2;
  return shown.map((panel, at) => ({ panel, side, x: left + (at % columns) * side, y: top + Math.floor(at / columns) * side }));
}

function draw() {
  const canvas = $("panels"), pen = canvas.getContext("2d"), heart = hearts.get(view.place), subject = subjects[view.place];
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: "#fff", lineJoin: "round", imageSmoothingQuality: "high" });
  document.body.ariaBusy = String(!heart.panels && !heart.missing);
  $("curve").style.visibility = heart.panels ? "" : "hidden";
  if (heart.missing) pen.fillText("The images are missing. Keep the folder hearts beside this page.", 20, 30);
  if (!heart.panels) return;
  for (const tile of tiles(heart.panels)) drawTile(pen, tile);
  const phase = { [subject.es]: ", end-systole", [subject.ed]: ", end-diastole" }[view.frame] ?? "";
  $("frame").textContent = `frame ${view.frame}${phase}`;
  drawCurve(heart.volumes);
}

function drawTile(pen, { panel, side, x, y }) {
  const [width, height] = panel.size, own = panel.frames[view.frame];
  pen.save();
  pen.beginPath();
  pen.rect(x + 1, y + 1, side - 2, side - 2);
  pen.clip();
  const plain = pen.getTransform();
  pen.transform(side / 2, 0, 0, side / 2, x + side / 2, y + side / 2);
  pen.transform(...panel.matrix);
  pen.drawImage(panel.image, (own % IN_A_ROW) * width, Math.floor(own / IN_A_ROW) * height, width, height, -0.5, -0.5, width, height);
  const toScreen = plain.inverse().multiply(pen.getTransform()).scale(1 / STEPS_PER_PIXEL);
  pen.setTransform(plain);
  for (const kind of view.contours ? KINDS : []) {
    const path = new Path2D();
    path.addPath(new Path2D(panel.lines[kind]?.[view.frame]), toScreen);
    Object.assign(pen, { strokeStyle: COLOURS[kind], lineWidth: kind === "labels" ? 1 : 1.6 });
    pen.stroke(path);
  }
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 3 });
  pen.strokeText(panel.title, x + 6, y + 16);
  pen.fillText(panel.title, x + 6, y + 16);
  pen.restore();
}

function drawCurve(volumes) {
  const most = Math.max(...volumes), least = Math.min(...volumes);
  const points = volumes.map((ml, at) => [46 + (228 * at) / (volumes.length - 1), 8 + (68 * (most - ml)) / (most - least || 1)]);
  const [line, dot, top, bottom] = $("curve").children;
  line.setAttribute("points", points.join(" "));
  ["cx", "cy"].forEach((name, axis) => dot.setAttribute(name, points[view.frame][axis]));
  [top.textContent, bottom.textContent] = [most, least].map((ml) => `${ml.toFixed(0)} ml`);
}

function show(frame, playing = false) {
  const count = hearts.get(view.place).volumes?.length;
  if (count) Object.assign(view, { frame: (frame + count) % count, playing });
  draw();
}

function play() {
  const heart = hearts.get(view.place);
  const frameMs = heart.volumes ? heart.frameMs || USUAL_BEAT_MS / heart.volumes.length : 40;
  setTimeout(play, Math.min(frameMs, SLOWEST_FRAME_MS));
  if (view.playing && heart.panels) show(view.frame + 1, true);
}

// Keys and clicks.

const KEYS = {
  a: () => decide("accept"),
  r: () => decide("reject"),
  u: () => decide(""),
  n: () => $("note").focus(),
  "/": () => $("search").focus(),
  arrowdown: () => step(1),
  arrowup: () => step(-1),
  arrowright: () => show(view.frame + 1),
  arrowleft: () => show(view.frame - 1),
  " ": () => show(view.frame, !view.playing),
  d: () => show(subjects[view.place].ed),
  s: () => show(subjects[view.place].es),
  c: () => ((view.contours = !view.contours), draw()),
  escape: () => ((view.enlarged = null), draw()),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), typing = event.target.matches("input, select");
  if ((event.ctrlKey || event.metaKey) && key === "s") {
    if (typing) event.target.blur();
    save();
  } else if (typing && ["enter", "escape"].includes(key)) event.target.blur();
  else if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, key)) return;
  else if (key === " " && event.target.matches("button:focus-visible, summary:focus-visible")) return;
  // A key that is held down must not decide on hearts that nobody has seen.
  else if (!event.repeat || key.startsWith("arrow")) KEYS[key]();
  event.preventDefault();
});
addEventListener("resize", draw);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
$("panels").onclick = ({ offsetX, offsetY }) => {
  const panels = hearts.get(view.place).panels;
  const within = ({ x, y, side }) => offsetX >= x && offsetX < x + side && offsetY >= y && offsetY < y + side;
  if (panels) view.enlarged = view.enlarged ? null : tiles(panels).find(within)?.panel;
  draw();
};
for (const [id, decision] of [["accept", "accept"], ["reject", "reject"], ["undo", ""]]) $(id).onclick = () => decide(decision);
$("save").onclick = save;
$("search").oninput = narrow;
$("filter").onchange = () => (narrow(), $("filter").blur());
$("note").onchange = () => subjects[view.place].now?.decision && record({ note: $("note").value });
$("reader").onchange = () => (remembered("reader", $("reader").value), describe());

subjects.forEach((subject, place) => {
  const kept = remembered(keyOf(subject)), stored = subject.stored.decision ? subject.stored : null;
  const newer = kept && kept.decided_at > (stored?.decided_at ?? "");
  subject.now = newer ? kept : stored;
  unsaved ||= Boolean(newer && (kept.decision || stored));
  subject.row = Object.assign(made("li", "", made("span", subject.name), made("small", subject.group)), { onclick: () => choose(place) });
  mark(subject);
});
$("list").append(...subjects.map((each) => each.row));
$("reader").value = remembered("reader") ?? "";
if (!$("reader").value) $("reader").focus();
choose(0);
play();
