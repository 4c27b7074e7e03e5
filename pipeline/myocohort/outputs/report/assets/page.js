// Draws what is open, from the top down and a figure at a time, so that the reader can begin at once.

function drawSurfaces(figure, scale) {
  const surfaces = [...figure.querySelectorAll("canvas.surface")].map((canvas) => surfaceOf(itemOf(canvas), canvas));
  if (surfaces.length) new SurfaceScene(figure).show(surfaces, scale, Math.max(...surfaces.map((each) => each.reach)));
}

async function drawPanels(figure) {
  const scales = [...figure.querySelectorAll(".scale")].map((holder) => (showScale(holder, itemOf(holder)), itemOf(holder)));
  drawSurfaces(figure, scales[0]);
  figure.querySelectorAll(".bulls-eye").forEach((picture, at) => readBullsEye(picture, scales[at] ?? scales[0]));
  await Promise.all([...figure.querySelectorAll(".chart")].map(drawChart));
}

const DRAWERS = { figure: drawPanels, rv: rightViewer, lv: leftViewer, subjects: subjectTable };
const waiting = new Set(document.querySelectorAll("figure[data-kind]"));
const due = () => [...waiting].filter((figure) => !figure.closest("details:not([open])"));
const drawFigure = (figure) => waiting.delete(figure) && DRAWERS[figure.dataset.kind](figure);

async function drawWhatIsOpen() {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  while (due().length) {
    // One figure's fault must not keep the others from being drawn.
    await Promise.resolve(due()[0]).then(drawFigure).catch(reportError);
    await new Promise((resume) => setTimeout(resume));
  }
  document.body.ariaBusy = "false";
}

const folds = [...document.querySelectorAll("details")], openAll = document.getElementById("open-all");
for (const fold of folds) {
  fold.open = memory.open.includes(fold.id);
  fold.ontoggle = () => {
    memory.open = folds.filter((each) => each.open).map((each) => each.id);
    openAll.textContent = memory.open.length === folds.length ? "Close all" : "Open all";
    remember();
    drawWhatIsOpen();
  };
}
openAll.onclick = () => {
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
};

function reveal(hash) {
  const fold = document.getElementById(hash.slice(1))?.closest("details");
  if (fold) fold.open = true;
  return fold;
}
addEventListener("click", (event) => {
  const fold = reveal(event.target.closest("a")?.hash ?? "");
  // Following the link moves the focus, so the search box takes it afterwards.
  if (event.target.closest("nav")) setTimeout(() => fold?.querySelector("[type=search]")?.focus({ preventScroll: true }));
});
addEventListener("hashchange", () => (reveal(location.hash), remember()));
addEventListener("pointerdown", (event) => pointer.owner?.contains(event.target) || stopPointing());
addEventListener("keydown", (event) => event.key === "Escape" && stopPointing());

const chosen = document.getElementById("chosen");
const showChosen = (name) => ([chosen.hidden, chosen.firstChild.textContent] = [name === null, name]);
chosen.onclick = () => chooseSubject(null);
whenChosen.push(showChosen);

// A browser lays out paper without running scripts, so everything is drawn at the paper's width beforehand.
function layOut(forPaper) {
  document.documentElement.classList.toggle("paper", forPaper);
  due().forEach(drawFigure);
  for (const target of redrawers.keys()) refit(target);
}
addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));

showChosen(memory.subject);
reveal(location.hash);
drawWhatIsOpen();
