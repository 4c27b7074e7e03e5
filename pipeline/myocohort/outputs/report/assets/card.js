// One subject: what is wrong, its measures against what is expected of it, its regions and its contours.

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
  const panels = (data?.titles ?? []).flatMap((title, strain) => {
    const first = (row * data.titles.length + strain) * SEGMENTS;
    const [values, weakness] = [data.values, data.weakness].map((each) => numbers(each).subarray(first, first + SEGMENTS));
    if (!values.some(known)) return [];
    const scale = data.scales[strain] ?? data.scales[0], colours = palette(scale);
    const panel = template.content.firstElementChild.cloneNode(true), picture = panel.querySelector("svg");
    panel.querySelector("h4").textContent = picture.ariaLabel = title;
    picture.querySelectorAll("polygon").forEach((tile, at) => {
      const share = Math.min(Math.max((weakness[at] - scale.low) / (scale.high - scale.low), 0), 1);
      const [red, green, blue] = colours.subarray(3 * (known(share) ? Math.round(255 * share) : 256));
      const text = picture.querySelectorAll(".value")[at];
      text.textContent = tile.dataset.value = figureText(values[at], 0) + (data.starred.includes(first + at) ? "*" : "");
      tile.setAttribute("fill", `rgb(${red}, ${green}, ${blue})`);
      text.setAttribute("fill", 0.3 * red + 0.59 * green + 0.11 * blue > 115 ? INK : "#fff");
    });
    readBullsEye(picture, { label: title });
    if (data.scales.length > 1) showScale(panel.appendChild(element("div", "scale")), scale);
    return [panel];
  });
  holder.hidden = !panels.length;
  if (holder.hidden) return;
  holder.querySelector(".panels").replaceChildren(...panels);
  holder.style.setProperty("--columns", panels.length);
  if (data.scales.length === 1) showScale(holder.querySelector(":scope > .scale"), data.scales[0]);
  holder.querySelector(".note").textContent = data.caption + (holder.querySelector("[data-value$='*']") ? data.asterisk : "");
}

function showMaps(holder, data, row) {
  const at = data?.rows.indexOf(row) ?? -1, panels = holder.querySelector(".panels");
  holder.hidden = at < 0 && !data?.withheld.includes(row);
  panels.replaceChildren();
  if (holder.hidden) return;
  const surfaces = (at < 0 ? [] : data.titles).flatMap((title, strain) =>
    data.views.map((view) => {
      const panel = panels.appendChild(element("div", "panel"));
      panel.append(element("h4", ""), element("canvas", ""));
      const values = part(part(numbers(data.values), at, data.rows.length), strain, data.titles.length);
      return { ...surfaceOf(view, panel.lastChild), title: `${title}: ${view.title}`, values };
    }),
  );
  holder.style.setProperty("--columns", surfaces.length);
  holder.querySelector(".scale").hidden = at < 0;
  showScale(holder.querySelector(".scale"), data.scale);
  holder.querySelector(".note").textContent = at < 0 ? "The page has no room for this right ventricle's map. The export for ParaView has it." : data.caption;
  (holder.scene ??= new SurfaceScene(holder)).show(surfaces, data.scale, surfaces[0]?.reach);
}

function showZones(holder, data, row) {
  const own = (name, strain, zone) => numbers(data[name])?.[(row * data.titles.length + strain) * data.names.length + zone];
  holder.hidden = !data?.names.some((_, zone) => known(own("values", 0, zone)));
  if (holder.hidden) return;
  const headings = ["RV zone", ...data.titles], table = holder.querySelector("table");
  const lines = data.names.map((name, zone) => {
    const cells = data.titles.map((_, strain) => {
      const z = own("z", strain, zone);
      return figureText(own("values", strain, zone), 1) + (known(z) ? ` (z ${figureText(z, 1)})` : "");
    });
    const line = withHeadings(tableRow([name, ...cells], 1), headings);
    line.classList.toggle("marked", data.abnormal?.includes(row * data.names.length + zone) ?? false);
    return line;
  });
  table.replaceChildren();
  table.createTHead().append(tableRow(headings, 1, true));
  table.createTBody().append(...lines);
  const scored = table.textContent.includes("(z ") && "A z is that of the least extreme definition, and is positive where strain is weak.";
  const marked = table.querySelector(".marked") && "A shaded zone is abnormal, as a whole or in a patch.";
  holder.querySelector(".note").textContent = [data.caption, scored, marked].filter(Boolean).join(" ");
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
  showMaps(card.querySelector(".maps"), data.maps, row);
  showZones(card.querySelector(".zones"), data.zones, row);
  showContours(card.querySelector(".contours"), data.contours, row);
}
