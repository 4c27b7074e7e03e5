// Charts and bull's-eyes: their values under the pointer, and the mark of the chosen subject.

const AXIS = { automargin: true, fixedrange: true, gridcolor: "#eceef1", linecolor: "#8a8f98", ticks: "outside", ticklen: 3, exponentformat: "none" };
const axisOf = (own) => ({ ...AXIS, ...structuredClone(own), ticktext: own.ticktext?.map((text) => text.replace("\n", "<br>")) });

// The lines that tell what one point of a trace is.
function describePoint(item, trace, at) {
  const { label, names } = trace.meta;
  const along = ["x", "y"].map((axis) => {
    const { label: name, ticks } = item.axes[axis], value = trace[axis][at], bars = trace[`error_${axis}`];
    if (ticks.length) return { place: ticks[Math.round(value)] };
    const text = (number) => figureText(number, Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(value) || 1)), 0), 4));
    const interval = bars ? ` (${text(value - bars.arrayminus[at])} to ${text(value + bars.array[at])})` : "";
    return { amount: withUnit(name, text(value)) + interval };
  });
  const whose = [names[at], ...along.map((each) => each.place), label].filter(Boolean).join(", ");
  return [whose, ...along.map((each) => each.amount)];
}

function drawChart(holder) {
  const item = itemOf(holder), readable = item.data.filter((trace) => trace.meta);
  const points = readable.flatMap((trace) => trace.x.flatMap((x, at) => (known(x) && known(trace.y[at]) ? [[trace, at]] : [])));
  const places = [...points, ...(item.undrawn?.x.map((_, at) => [item.undrawn, at]) ?? [])];
  const own = () => places.filter(([trace, at]) => trace.meta.names[at] === memory.subject);
  let marked = 0;

  function draw() {
    const [x, y] = ["x", "y"].map((axis) => own().map(([trace, at]) => trace[axis][at]));
    const ring = { name: "chosen", x, y, mode: "markers", hoverinfo: "skip", cliponaxis: false };
    ring.marker = { symbol: "circle-open", size: 15, color: INK, line: { width: 2.5 } };
    marked = x.length;
    const layout = {
      width: holder.clientWidth,
      height: holder.clientHeight,
      xaxis: axisOf(item.layout.xaxis),
      yaxis: axisOf(item.layout.yaxis),
      margin: { l: 34, r: 14, t: 6, b: 22 },
      font: { family: getComputedStyle(holder).fontFamily, size: 11, color: INK },
      paper_bgcolor: "transparent",
      showlegend: false,
      hovermode: "closest",
      dragmode: false,
    };
    const drawn = Plotly.react(holder, marked ? [...item.data, ring] : [...item.data], layout, { displayModeBar: false, showTips: false, typesetMath: false });
    holder.parentElement.style.setProperty("--margin", `${Math.max(holder._fullLayout.xaxis._offset - 14, 0)}px`);
    return drawn;
  }

  function read(trace, at) {
    const box = holder.getBoundingClientRect();
    const [x, y] = ["x", "y"].map((name) => {
      const axis = holder._fullLayout[`${name}axis`];
      return axis._offset + axis.d2p(trace[name][at]);
    });
    point(holder, describePoint(item, trace, at), box.left + x, box.top + y);
  }

  const drawn = draw();
  holder.on("plotly_hover", ({ points: [found] }) => read(found.data, found.pointIndex));
  holder.on("plotly_unhover", () => stopPointing(holder));
  holder.on("plotly_click", ({ points: [found] }) => {
    const name = found.data.meta.names[found.pointIndex];
    if (name) chooseSubject(name);
    read(found.data, found.pointIndex);
  });
  readByKeys(holder, () => points.length, (at) => read(...points[at]));
  whenChosen.push(() => (marked || own().length) && draw());
  keepFitted(holder, draw);
  return drawn;
}

function readBullsEye(picture, scale) {
  const tiles = [...picture.querySelectorAll("polygon")];
  function read(at) {
    const box = picture.querySelectorAll(".value")[at].getBoundingClientRect(), { place, value } = tiles[at].dataset;
    const lines = [place, withUnit(scale.label, value.replace("*", "")), value.endsWith("*") && "A finding"];
    point(picture, lines, box.right, box.top);
  }
  tiles.forEach((tile, at) => (tile.onpointerenter = tile.onpointerup = () => read(at)));
  picture.onpointerleave = (event) => event.pointerType === "touch" || stopPointing(picture);
  readByKeys(picture, () => tiles.length, read);
}
