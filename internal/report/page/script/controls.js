// The controls above the list. They show the view, and hold no state of their own.

const controls = /** @type {HTMLInputElement[]} */ (every(".controls :is(input, select)"));

/** @param {HTMLInputElement} control */
function valueOf(control) {
  if (control.type !== "checkbox") return control.value;
  return control.checked ? "yes" : "";
}

/** @param {View} view */
function drawControls(view) {
  for (const control of controls) {
    const value = view.filters[control.id] ?? "";
    if (control.type === "checkbox") control.checked = value !== "";
    else if (control.value !== value) control.value = value;
  }
  for (const button of every("[data-sort]")) {
    if (button.dataset.sort === view.sort) button.dataset.order = view.descending ? "descending" : "ascending";
    else delete button.dataset.order;
  }
  const chips = Object.entries(view.filters).map(([name, value]) => chip(name, value));
  byId("chips").replaceChildren(...chips);
  byId("filters").hidden = chips.length === 0;
  byId("ignored").hidden = view.ignored.length === 0;
  byId("ignored").textContent = `Not understood in the address, and so not applied: ${view.ignored.join(", ")}`;
}

/**
 * @param {string} name
 * @param {string} value
 */
function chip(name, value) {
  const words = FILTERS[name].words(value);
  const node = element("button", "chip", words);
  node.dataset.filter = name;
  node.ariaLabel = `Remove the filter: ${words}`;
  return node;
}

/**
 * Says how much of a search the other filters hide, lest a short list be taken for all there is.
 * @param {View} view
 * @param {number} listed
 */
function drawHiddenMatches(view, listed) {
  const { search, ...others } = view.filters;
  const narrowed = search && Object.keys(others).length > 0;
  const hidden = narrowed ? matching({ search }).length - listed : 0;
  byId("widen").hidden = hidden === 0;
  byId("widen").textContent = `The other filters hide ${number(hidden)} that the search finds. Search all changes`;
}
