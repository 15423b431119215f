// Each entry of the browser's history holds the filters and the place, for Back and reload.
const byId = id => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// `capture` gives the state. `restore` takes one, and `follow` the target of a link without one.
function keepState({ capture, restore, follow }) {
  const save = () => history.replaceState(capture(), "");
  const arrive = () => {
    const target = byId(location.hash.slice(1));
    if (history.state) return restore(history.state);
    if (target) follow(target);
    save();
  };
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  for (const type of ["input", "scrollend"]) addEventListener(type, save, true);
  addEventListener("toggle", event => event.target.matches(":focus-within") && save(), true);
  addEventListener("click", event => {
    const link = event.target.closest("a[href^='#']");
    save();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // The browser cannot scroll to what a filter hides.
    event.preventDefault();
    history[link.hash === location.hash ? "replaceState" : "pushState"](null, "", link.hash);
    arrive();
  });
  arrive();
  return save;
}

const valueName = control => control.type === "checkbox" ? "checked" : "value";

function valuesOf(controls) {
  return controls.map(control => control[valueName(control)]);
}

function setValues(controls, values) {
  controls.forEach((control, index) => { control[valueName(control)] = values[index]; });
}
