const controls = all("#filters :is(input, select)");
const folds = all("details");
const entries = all(".entry").map(element => ({
  element,
  change: element.dataset.class,
  flags: element.dataset.flags.split(" ").filter(Boolean),
  cpus: element.dataset.cpus?.split("|") ?? [],
  isFolded: "folded" in element.dataset,
}));
let linked = null;  // No filter hides the entry that a link has led to.

function textOf(entry) {
  const own = () => all(".name, .diff tr:not(.note) td, .source pre", entry.element);
  entry.text ??= [entry.element.dataset.path, ...entry.cpus, ...own().map(part => part.textContent)]
    .join("\n").toLowerCase();
  return entry.text;
}

function chosen() {
  return {
    words: byId("search").value.toLowerCase().split(/\s+/).filter(Boolean),
    flag: byId("flag").value,
    cpu: byId("cpu").value,
    unwanted: all("[name=class]:not(:checked)").map(box => box.value),
    folded: byId("folded").checked,
    unread: byId("unread").checked,
  };
}

const isRead = entry => entry.element.classList.contains("is-read");

function matching({ words, flag, cpu, unwanted, folded, unread }) {
  return entries.filter(entry => entry.element === linked || (
    !unwanted.includes(entry.change)
    && !(unread && isRead(entry))
    && (!cpu || entry.cpus.includes(cpu))
    && (!entry.isFolded || folded || words.length)
    && (!flag || entry.flags.some(name => flag === "any" || name === flag))
    && words.every(word => textOf(entry).includes(word))));
}

function filter() {
  const choice = chosen(), shown = new Set(matching(choice));
  for (const entry of entries) entry.element.hidden = !shown.has(entry);
  for (const file of all(".file")) file.hidden = !file.querySelector(".entry:not([hidden])");
  for (const run of all(".run")) {
    run.hidden = Boolean(choice.cpu) && !run.dataset.cpus.split("|").includes(choice.cpu);
  }
  showCounts(choice);
  const read = entries.filter(isRead).length;
  byId("count").value = `${shown.size} of ${entries.length} shown, ${read} read`;
}

// Each count is what the list would hold of that sort, with the other filters as they are.
function showCounts(choice) {
  for (const option of all("option[data-name]")) {
    const count = matching({ ...choice, [option.parentElement.id]: option.value }).length;
    option.textContent = `${option.dataset.name} (${count})`;
  }
  const ofAnyClass = matching({ ...choice, unwanted: [] });
  for (const box of all("[name=class]")) {
    box.nextElementSibling.textContent = ofAnyClass.filter(own => own.change === box.value).length;
  }
  byId("folded").nextElementSibling.textContent =
    matching({ ...choice, folded: true }).filter(entry => entry.isFolded).length;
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

for (const box of all("[name=read]")) {
  const key = `utc-review-${box.value}`;
  box.checked = Boolean(stored(storage => storage.getItem(key)));
  showAsRead(box);
  box.addEventListener("input", () => {
    stored(storage => box.checked ? storage.setItem(key, "read") : storage.removeItem(key));
    showAsRead(box);
    filter();
  });
}

// Entries out of sight have no true height yet, so the place is told from one that is in sight.
function place() {
  const top = element => element.getBoundingClientRect().top;
  const first = entries.find(({ element }) => element.getBoundingClientRect().bottom > 0)?.element;
  return first && top(first) < innerHeight ? [first.id, top(first)] : ["top", top(byId("top"))];
}

// The entries that a scroll brings into sight take a few frames to get their heights.
function whileSettling(scroll, frames = 4) {
  scroll();
  if (frames) requestAnimationFrame(() => whileSettling(scroll, frames - 1));
}

function clearTheBar() {
  const bar = byId("filters"), isSticky = getComputedStyle(bar).position === "sticky";
  document.documentElement.style.scrollPaddingTop = `${isSticky * bar.offsetHeight + 8}px`;
}

addEventListener("input", event => {
  if (!controls.includes(event.target)) return;
  linked = null;
  filter();
}, true);
new ResizeObserver(clearTheBar).observe(byId("filters"));
filter();
clearTheBar();
keepState({
  capture: () => ({
    values: valuesOf(controls),
    open: folds.map(fold => fold.open),
    linked: linked?.id,
    place: place(),
  }),
  restore(state) {
    setValues(controls, state.values);
    if (state.open.length === folds.length) folds.forEach((fold, at) => { fold.open = state.open[at]; });
    linked = byId(state.linked);
    filter();
    const [id, top] = state.place;
    whileSettling(() => scrollBy(0, (byId(id)?.getBoundingClientRect().top ?? top) - top));
  },
  follow(target) {
    linked = target;
    target.open = true;
    filter();
    whileSettling(() => {
      target.scrollIntoView();
      target.querySelector("summary")?.focus({ preventScroll: true });
    });
  },
});
