const data = JSON.parse(byId("data").textContent);
const chips = all(".chip");
const sections = all("#grids section");
const controls = all("#controls input");
let linked = null;  // No filter hides the row that a link has led to.
let detailed = null;

function wordsOf(cell) {
  if (!cell) return [];
  const flags = cell.weaker.length ? ["weaker", ...cell.weaker] : [];
  if (cell.behaviour !== "unknown") flags.push(cell.behaviour);
  if (cell.ptxas === "rejected") flags.push("ptxas rejected", cell.ptxas_message);
  return [cell.class, cell.tally, ...cell.spellings, cell.message, ...flags, ...wordsOf(cell.against)];
}

const entries = data.tables.flatMap((table, index) =>
  all("tbody tr", sections[index]).flatMap((row, rowIndex) =>
    table.rows[rowIndex].flatMap((cell, column) => {
      if (!cell) return [];
      const name = row.cells[0].textContent;
      const [label, command] = table.columns[column];
      const button = row.cells[column + 1].firstElementChild;
      const words = [name, label, ...wordsOf(cell)].join("\n").toLowerCase();
      const section = sections[index];
      const entry = { cell, name, label, command, path: table.path, button, words, row, section };
      button.addEventListener("click", () => showDetail(entry));
      return [entry];
    })));

function applyFilter() {
  const terms = byId("filter").value.toLowerCase().split(/\s+/).filter(term => term && term !== "-");
  const classes = chips.filter(chip => chip.ariaPressed === "true").map(chip => chip.dataset.class);
  const [weaker, rejected] = [byId("weaker").checked, byId("rejected").checked];
  const matches = ({ cell, words }) =>
    terms.every(term => term[0] === "-" ? !words.includes(term.slice(1)) : words.includes(term)) &&
    (!classes.length || classes.includes(cell.class)) &&
    (!weaker || cell.weaker.length > 0) &&
    (!rejected || cell.ptxas === "rejected");
  const holders = new Set();
  let count = 0;
  for (const entry of entries) {
    const match = matches(entry);
    entry.button.classList.toggle("faded", !match);
    if (match || entry.row === linked) holders.add(entry.row).add(entry.section);
    count += match;
  }
  for (const { row, section } of entries) {
    row.hidden = !holders.has(row);
    section.hidden = !holders.has(section);
  }
  byId("shown").textContent = `${count} of ${entries.length} cells`;
  byId("nothing").hidden = count > 0;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function listing(text, marked) {
  const block = element("pre", "");
  text.split("\n").forEach((line, index) =>
    block.append(marked.includes(index) ? element("mark", line) : line, "\n"));
  return block;
}

function outcome(cell, compiler) {
  const problems = [cell.message, ...cell.weaker.map(each => `Weaker than asked: ${each}`)];
  if (cell.ptxas === "rejected") problems.push(`ptxas: ${cell.ptxas_message}`);
  if (cell.behaviour === "wrong") problems.push(`Miscompiled: ${cell.detail}`);
  const run = { unknown: "Not run", tested: "Tested", proved: "Proved" }[cell.behaviour];
  const output = data.texts[cell.output];
  return [
    element("h3", `${compiler}: ${cell.class}${cell.ptxas === "ok" ? ", accepted by ptxas" : ""}`),
    ...(cell.tally ? [element("p", cell.tally)] : []),
    ...(run && cell.detail ? [element("p", `${run}: ${cell.detail}`)] : []),
    ...problems.filter(Boolean).map(text => element("pre", text, "problem")),
    ...(output ? [listing(output, cell.marked)] : []),
  ];
}

function showDetail(entry) {
  const { cell, name, label, command, path, button } = entry;
  detailed?.button.classList.remove("chosen");
  detailed = entry;
  button.classList.add("chosen");
  const source = data.texts[cell.source];
  byId("detail").lastElementChild.replaceChildren(
    element("h2", `${name} on ${label}`),
    element("p", cell.line ? `${path}:${cell.line}` : path),
    element("code", command),
    ...(source ? [element("h3", "IR"), element("pre", source, "source")] : []),
    ...outcome(cell, data.compilers[0]),
    ...(cell.against ? outcome(cell.against, data.compilers[1]) : []));
  byId("detail").hidden = false;
  button.scrollIntoView({ block: "nearest", inline: "nearest" });
  byId("detail").focus();
}

function closeDetail() {
  detailed?.button.classList.remove("chosen");
  detailed?.button.focus();
  detailed = null;
  byId("detail").hidden = true;
}

function filterAnew() {
  linked = null;
  applyFilter();
}

// The heading and the functions' names stay in place, above the cells that scroll.
function clearTheHeadings() {
  const most = (selector, size) => Math.max(0, ...all(selector)
    .filter(cell => getComputedStyle(cell).position === "sticky").map(cell => cell[size]));
  const [top, left] = [most("thead th", "offsetHeight"), most("tbody tr:first-child th", "offsetWidth")];
  byId("grids").style.scrollPadding = `${top + 4}px 0 0 ${left + 4}px`;
}

for (const chip of chips) {
  chip.addEventListener("click", () => {
    chip.ariaPressed = String(chip.ariaPressed !== "true");
    filterAnew();
  });
}
byId("controls").addEventListener("input", filterAnew);
byId("close").addEventListener("click", closeDetail);
new ResizeObserver(clearTheHeadings).observe(byId("grids"));
applyFilter();
clearTheHeadings();
const save = keepState({
  capture: () => ({
    values: valuesOf(controls),
    pressed: chips.map(chip => chip.ariaPressed),
    linked: linked?.id,
    detailed: entries.indexOf(detailed),
    place: [byId("grids").scrollLeft, byId("grids").scrollTop],
  }),
  restore(state) {
    setValues(controls, state.values);
    chips.forEach((chip, index) => { chip.ariaPressed = state.pressed[index] ?? "false"; });
    linked = byId(state.linked);
    applyFilter();
    if (entries[state.detailed]) showDetail(entries[state.detailed]);
    else closeDetail();
    byId("grids").scrollTo(...state.place);
  },
  follow(row) {
    linked = row;
    applyFilter();
    row.scrollIntoView();
    const first = entries.find(entry => entry.row === row);
    if (first) showDetail(first);
  },
});
document.addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  closeDetail();
  save();
});
