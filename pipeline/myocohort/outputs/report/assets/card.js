// One subject: what is wrong, its measures against what is expected of it, its segments and its contours.

const GAUGE_END = 4;
const SEGMENTS = 17;

function gauge(z) {
  if (!known(z)) return "";
  const [bar, mark] = [element("div", "gauge"), element("i", "")];
  mark.style.left = `${50 + 50 * Math.min(Math.max(z / GAUGE_END, -1), 1)}%`;
  bar.append(mark);
  return bar;
}

function showMeasures(card, sides, row) {
  const notes = new Set(), scored = Object.values(sides).flat().some((each) => each.z);

  function line(measure) {
    const own = (name) => numbers(measure[name])?.[row], text = (value) => figureText(value, measure.digits);
    const cells = [measure.label, text(measure.values[row])], z = own("z"), other = measure.other_route?.includes(row);
    if (known(own("low"))) {
      cells[1] += ` (${figureText(own("low"), 0)} to ${figureText(own("high"), 0)})`;
      notes.add("After a value stands its own 95 % interval.");
    }
    if (other) notes.add("† The reference was measured by another route, so this is a rough guide.");
    const expected = known(z) ? `${text(own("expected"))} (${text(own("range_low"))} to ${text(own("range_high"))})` : "–";
    const made = tableRow(scored ? [...cells, expected, figureText(z, 1) + (other ? "†" : ""), gauge(z)] : cells, 1);
    if (measure.outside?.includes(row)) made.classList.add("marked");
    return made;
  }

  const tables = Object.entries(sides).flatMap(([title, measures]) => {
    const lines = measures.filter(({ values }) => values[row] !== null).map(line), table = element("table", "");
    table.createTHead().append(tableRow([title, "Value", ...(scored ? ["Expected (95 % range)", "z", ""] : [])], 1, true));
    table.createTBody().append(...lines);
    return lines.length ? [table] : [];
  });
  card.querySelector(".sides").replaceChildren(...tables);
  card.querySelector(".sides + .note").textContent = [...notes].join(" ");
}

function showSegments(holder, template, data, row) {
  const colours = data && palette(data.scale);
  const panels = (data?.titles ?? []).flatMap((title, strain) => {
    const first = (row * data.titles.length + strain) * SEGMENTS;
    const [values, weakness] = [data.values, data.weakness].map((each) => numbers(each).subarray(first, first + SEGMENTS));
    if (!values.some(known)) return [];
    const panel = template.content.firstElementChild.cloneNode(true), picture = panel.querySelector("svg");
    panel.querySelector("h4").textContent = picture.ariaLabel = title;
    picture.querySelectorAll("polygon").forEach((tile, at) => {
      const share = Math.min(Math.max((weakness[at] - data.scale.low) / (data.scale.high - data.scale.low), 0), 1);
      const [red, green, blue] = colours.subarray(3 * (known(share) ? Math.round(255 * share) : 256));
      const text = picture.querySelectorAll(".value")[at];
      text.textContent = tile.dataset.value = figureText(values[at], 0) + (data.starred.includes(first + at) ? "*" : "");
      tile.setAttribute("fill", `rgb(${red}, ${green}, ${blue})`);
      text.setAttribute("fill", 0.3 * red + 0.59 * green + 0.11 * blue > 115 ? INK : "#fff");
    });
    readBullsEye(picture, { label: title });
    return [panel];
  });
  holder.hidden = !panels.length;
  if (holder.hidden) return;
  holder.querySelector(".panels").replaceChildren(...panels);
  holder.style.setProperty("--columns", panels.length);
  showScale(holder.querySelector(".scale"), data.scale);
  holder.querySelector(".note").textContent = data.caption + (holder.querySelector("[data-value$='*']") ? data.asterisk : "");
}

function showContours(holder, data, row) {
  const strips = data?.strips[row] ?? [];
  holder.hidden = !strips.length && !data?.withheld.includes(row);
  holder.querySelector(".strips").replaceChildren(...strips.map((src) => Object.assign(new Image(), { src, alt: "The tracked contours" })));
  holder.querySelector(".note").textContent = strips.length ? data.caption : "The page has no room for these contours. The export has them.";
}

function showSubject(figure, data, row) {
  const card = figure.querySelector(".card");
  card.hidden = row < 0;
  if (card.hidden) return;
  const [name, ...described] = data.columns.filter((column) => column.describes);
  const about = described.filter(({ values }) => values[row] !== null && values[row] !== "");
  const [abnormal, others] = data.verdicts.subjects[row].map((part) => part.map((at) => data.verdicts.sentences[at]));
  card.querySelector("h3").textContent = name.values[row];
  card.querySelector(".about").textContent = about.map(({ label, values }) => withUnit(label, values[row])).join(" · ");
  card.querySelector(".verdicts").replaceChildren(...abnormal.map((text) => element("p", "verdict", text)), element("p", "", others.join(" ")));
  card.querySelector(".remarks").replaceChildren(...(data.remarks[row] ?? []).map((text) => element("p", "caution", text)));
  showMeasures(card, data.measures, row);
  showSegments(card.querySelector(".segments"), figure.querySelector("template"), data.segments, row);
  showContours(card.querySelector(".contours"), data.contours, row);
}
