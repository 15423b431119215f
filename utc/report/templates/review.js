const byId = id => document.getElementById(id);
const searchable = new Map();

function textOf(entry) {
  if (!searchable.has(entry)) {
    const path = entry.parentElement.querySelector("h3").textContent;
    searchable.set(entry, `${path} ${entry.textContent}`.toLowerCase());
  }
  return searchable.get(entry);
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const flag = byId("flag").value;
  const unwanted = [...document.querySelectorAll("[name=class]:not(:checked)")].map(box => box.value);
  let shown = 0, total = 0;
  for (const file of document.querySelectorAll(".file")) {
    file.hidden = true;
    for (const entry of file.querySelectorAll(".entry")) {
      const flags = entry.dataset.flags.split(" ").filter(Boolean);
      entry.hidden = unwanted.includes(entry.dataset.class)
        || ("folded" in entry.dataset && !byId("folded").checked)
        || (flag === "any" ? !flags.length : flag !== "" && !flags.includes(flag))
        || !words.every(word => textOf(entry).includes(word));
      file.hidden &&= entry.hidden;
      if (entry.dataset.class) {
        total += 1;
        shown += !entry.hidden;
      }
    }
  }
  byId("count").value = `${shown} of ${total} shown`;
}

byId("filters").addEventListener("input", filter);
filter();
