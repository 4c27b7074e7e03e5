// The table of subjects.

const ROWS_AT_ONCE = 10;
const alphabet = new Intl.Collator("en", { numeric: true });

function tableRow(cells, textColumns, heading = false) {
  const row = element("tr", "");
  cells.forEach((content, at) => {
    const cell = element(heading || !at ? "th" : "td", at >= textColumns ? "number" : at ? "short" : "");
    if (cell.tagName === "TH") cell.scope = heading ? "col" : "row";
    cell.append(content || "\u00a0");
    row.append(cell);
  });
  return row;
}

// On a phone a row is stacked, and each number stands after its heading.
function withHeadings(row, headings) {
  [...row.cells].forEach((cell, at) => cell.matches(".number") && (cell.dataset.heading = headings[at]));
  return row;
}

function action(text, onclick) {
  return Object.assign(element("button", "", text), { type: "button", onclick });
}

function subjectTable(figure) {
  const data = itemOf(figure), { columns } = data, names = columns[0].values;
  const [search, previous, next] = ["search", "previous", "next"].map((name) => figure.querySelector(`[name=${name}]`));
  const words = columns.filter((column) => column.digits === null), body = figure.querySelector("tbody");
  const searched = names.map((_, row) => words.map((column) => column.values[row]).join(" ").toLowerCase());
  let found, first = 0, sorted = null, direction = 1;

  const head = tableRow(columns.map((column) => action(column.label, () => sortBy(column))), words.length, true);
  figure.querySelector("thead").append(head);

  function sortBy(column) {
    [sorted, direction] = [column, sorted === column ? -direction : 1];
    columns.forEach((each, at) => (head.children[at].ariaSort = each !== column ? null : direction > 0 ? "ascending" : "descending"));
    find();
  }

  // Those without a value come last, whichever way the column is sorted.
  function compare(a, b) {
    const [x, y] = [sorted.values[a], sorted.values[b]], [noX, noY] = [x, y].map((value) => value === null || value === "");
    return noX || noY ? noX - noY : direction * (sorted.digits === null ? alphabet.compare(x, y) : x - y);
  }

  function find() {
    const wanted = search.value.toLowerCase().split(/\s+/);
    found = [...names.keys()].filter((row) => wanted.every((word) => searched[row].includes(word)));
    if (sorted) found.sort(compare);
    list(0);
    showCard();
  }

  function list(from) {
    first = from;
    const rows = found.slice(first, first + ROWS_AT_ONCE).map((row) => {
      const cells = columns.slice(1).map(({ values, digits }) => (digits === null ? values[row] : figureText(values[row], digits)));
      const line = Object.assign(tableRow([action(names[row], null), ...cells], words.length), { subject: names[row] });
      withHeadings(line, columns.map((column) => column.label));
      line.onclick = () => {
        chooseSubject(names[row]);
        figure.querySelector(".card h3").scrollIntoView({ block: "nearest" });
      };
      return line;
    });
    body.replaceChildren(...rows);
    const [low, high, all] = [first + 1, first + rows.length, found.length].map((count) => count.toLocaleString("en"));
    figure.querySelector(".count").textContent = rows.length ? `${low} to ${high} of ${all}` : "Nobody matches";
    [previous.disabled, next.disabled] = [!first, first + ROWS_AT_ONCE >= found.length];
    mark();
  }

  function mark() {
    for (const line of body.children) line.classList.toggle("marked", line.subject === memory.subject);
  }

  // A card under a list that lacks its subject would be read as that of the search.
  function showCard() {
    const row = names.indexOf(memory.subject);
    showSubject(figure, data, found.includes(row) ? row : -1);
  }

  function follow(name) {
    if (name !== null && !found.includes(names.indexOf(name))) search.value = "";
    if (!search.value && found.length < names.length) find();
    mark();
    showCard();
  }
  search.oninput = find;
  search.addEventListener("keydown", (event) => event.key === "Enter" && body.firstChild?.click());
  previous.onclick = () => list(first - ROWS_AT_ONCE);
  next.onclick = () => list(first + ROWS_AT_ONCE);
  whenChosen.push(follow);
  find();
}
