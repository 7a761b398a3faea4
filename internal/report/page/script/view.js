// A view is all that the reader has chosen, and it is kept after the # of the address.

/**
 * @typedef {object} View
 * @property {Record<string, string>} filters
 * @property {string} sort
 * @property {boolean} descending
 * @property {Set<string>} open The ids of the changes that are open.
 * @property {number} rows How many to list.
 * @property {string[]} ignored What the address had that means nothing here.
 */

const PAGE_ROWS = 200;

/**
 * @param {string} hash
 * @returns {View}
 */
function parseView(hash) {
  /** @type {View} */
  const view = { filters: {}, sort: "time", descending: false, open: new Set(), rows: PAGE_ROWS, ignored: [] };
  for (const [name, value] of new URLSearchParams(hash.slice(1))) {
    if (isFilter(name, value)) view.filters[name] = value;
    else if (name === "sort" && Object.hasOwn(SORTS, value)) view.sort = value;
    else if (name === "order" && value === "descending") view.descending = true;
    else if (name === "open") view.open.add(value);
    else if (name === "rows" && /^[1-9]\d*$/.test(value)) view.rows = Number(value);
    else view.ignored.push(`${name}=${value}`);
  }
  return view;
}

/**
 * @param {string} name
 * @param {string} value
 */
function isFilter(name, value) {
  if (!Object.hasOwn(FILTERS, name) || value.trim() === "") return false;
  return FILTERS[name].values?.includes(value) ?? true;
}

/** @param {View} view */
function hashOf(view) {
  const params = new URLSearchParams(view.filters);
  if (view.sort !== "time") params.set("sort", view.sort);
  if (view.descending) params.set("order", "descending");
  if (view.rows !== PAGE_ROWS) params.set("rows", String(view.rows));
  for (const id of view.open) params.append("open", id);
  return `#${params}`;
}

/**
 * Returns the first page of another list, with nothing open.
 * @param {View} view
 * @param {Partial<View>} changes
 * @returns {View}
 */
function revised(view, changes) {
  return { ...view, open: new Set(), rows: PAGE_ROWS, ignored: [], ...changes };
}

/**
 * @param {View} view
 * @param {string} name
 * @param {string} value A blank one takes the filter off.
 */
function withFilter(view, name, value) {
  const filters = { ...view.filters, [name]: value };
  if (!isFilter(name, value)) delete filters[name];
  return revised(view, { filters });
}
