const byId = id => document.getElementById(id);
const searchable = new Map();

function textOf(entry) {
  if (!searchable.has(entry)) {
    searchable.set(entry, `${entry.dataset.path} ${entry.textContent}`.toLowerCase());
  }
  return searchable.get(entry);
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const flag = byId("flag").value;
  const chip = byId("chip").value;
  const unwanted = [...document.querySelectorAll("[name=class]:not(:checked)")].map(box => box.value);
  let shown = 0, total = 0, read = 0;
  for (const file of document.querySelectorAll(".file")) {
    file.hidden = true;
    for (const entry of file.querySelectorAll(".entry")) {
      const flags = entry.dataset.flags.split(" ").filter(Boolean);
      const isRead = entry.classList.contains("is-read");
      entry.hidden = unwanted.includes(entry.dataset.class)
        || (isRead && byId("unread").checked)
        || (chip !== "" && !entry.dataset.chips?.split("|").includes(chip))
        || ("folded" in entry.dataset && !byId("folded").checked)
        || (flag === "any" ? !flags.length : flag !== "" && !flags.includes(flag))
        || !words.every(word => textOf(entry).includes(word));
      file.hidden &&= entry.hidden;
      if (entry.dataset.class) {
        total += 1;
        read += isRead;
        shown += !entry.hidden;
      }
    }
  }
  byId("count").value = `${shown} of ${total} shown, ${read} read`;
}

// A browser may refuse storage to a local file. Marks then last until the page is closed.
function stored(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

function showAsRead(box) {
  const entry = box.closest(".entry");
  entry.classList.toggle("is-read", box.checked);
  entry.open &&= !box.checked;
}

for (const box of document.querySelectorAll("[name=read]")) {
  const key = `utc-review-${box.value}`;
  box.checked = Boolean(stored(storage => storage.getItem(key)));
  showAsRead(box);
  box.addEventListener("change", () => {
    stored(storage => box.checked ? storage.setItem(key, "read") : storage.removeItem(key));
    showAsRead(box);
    filter();
  });
}

byId("filters").addEventListener("input", filter);
filter();
