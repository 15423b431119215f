"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const chips = [...document.querySelectorAll(".chip")];
const sections = [...document.querySelectorAll("#grids section")];

function wordsOf(cell) {
  if (!cell) return [];
  const flags = cell.weaker.length ? ["weaker", ...cell.weaker] : [];
  if (cell.ptxas === "rejected") flags.push("ptxas rejected", cell.ptxas_message);
  return [cell.class, cell.tally, ...cell.spellings, cell.message, ...flags, ...wordsOf(cell.against)];
}

const entries = data.tables.flatMap((table, index) =>
  [...sections[index].querySelectorAll("tbody tr")].flatMap((row, rowIndex) =>
    table.rows[rowIndex].flatMap((cell, column) => {
      if (!cell) return [];
      const name = row.cells[0].textContent;
      const [label, command] = table.columns[column];
      const button = row.cells[column + 1].firstElementChild;
      const words = [name, label, ...wordsOf(cell)].join("\n").toLowerCase();
      const entry = { cell, name, label, command, path: table.path, button, words, row, column };
      button.addEventListener("click", () => showDetail(entry));
      return [{ ...entry, section: sections[index] }];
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
    if (match) holders.add(entry.row).add(entry.section);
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
  const output = data.texts[cell.output];
  return [
    element("h3", `${compiler}: ${cell.class}${cell.ptxas === "ok" ? ", accepted by ptxas" : ""}`),
    ...(cell.tally ? [element("p", cell.tally)] : []),
    ...problems.filter(Boolean).map(text => element("pre", text, "problem")),
    ...(output ? [listing(output, cell.marked)] : []),
  ];
}

function showDetail({ cell, name, label, command, path, button }) {
  closeDetail();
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
}

function closeDetail() {
  document.querySelector(".chosen")?.classList.remove("chosen");
  byId("detail").hidden = true;
}

for (const chip of chips) {
  chip.addEventListener("click", () => {
    chip.ariaPressed = String(chip.ariaPressed !== "true");
    applyFilter();
  });
}
byId("controls").addEventListener("input", applyFilter);
byId("close").addEventListener("click", closeDetail);
document.addEventListener("keydown", event => event.key === "Escape" && closeDetail());
applyFilter();
