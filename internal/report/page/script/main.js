// What each thing that the reader does leads to.

const PRINTED_ROWS = 2000;
// A printed list of at most this many has every change open.
const PRINTED_OPEN = 50;

/** A search is one step of history, however many keys it takes. */
let typing = false;

/** @param {HTMLInputElement} control */
function filterBy(control) {
  const next = withFilter(view, control.id, valueOf(control));
  if (typing && control.id === "search") {
    show(next);
    amendAddress();
  } else {
    go(next);
  }
  typing = control.id === "search" && "search" in view.filters;
}

/** @param {string} sort */
function sortBy(sort) {
  const descending = sort === view.sort ? !view.descending : sort === "severity";
  go(revised(view, { sort, descending }));
}

/**
 * The button that was pressed goes with its filter, so the focus needs a new place.
 * @param {View} next
 */
function widen(next) {
  go(next);
  byId("changes-title").focus();
}

/** @param {string} id */
function toggleChange(id) {
  if (view.open.has(id)) view.open.delete(id);
  else view.open.add(id);
  amendAddress();
}

function showMore() {
  const firstNew = byId("rows").childElementCount;
  view.rows = firstNew + PAGE_ROWS;
  extendList(matches, view.rows, isOpen);
  amendAddress();
  every("summary")[firstNew].focus();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const target = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest("a[href^='#'], button, summary"));
  if (!target) return;
  const { sort, filter } = target.dataset;
  const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey; // The browser opens a tab or a window.
  if (sort) sortBy(sort);
  if (filter) widen(withFilter(view, filter, ""));
  if (target.matches("summary")) toggleChange(target.parentElement?.dataset.id ?? "");
  if (target.matches("a") && !elsewhere) {
    event.preventDefault();
    follow(target);
  }
}

document.addEventListener("click", onClick);
for (const control of controls) control.addEventListener("input", () => filterBy(control));
byId("search").addEventListener("blur", () => (typing = false));
byId("to-search").addEventListener("click", () => {
  byId("changes").scrollIntoView();
  byId("search").focus();
});
byId("clear").addEventListener("click", () => widen(revised(view, { filters: {} })));
byId("widen").addEventListener("click", () => widen(revised(view, { filters: { search: view.filters.search } })));
byId("more").addEventListener("click", showMore);
addEventListener("beforeprint", () => drawList(matches, Math.max(PRINTED_ROWS, view.rows), (e) => matches.length <= PRINTED_OPEN || isOpen(e)));
addEventListener("afterprint", () => drawList(matches, view.rows, isOpen));
addEventListener("popstate", () => {
  typing = false;
  arrive();
});

byId("changes").hidden = false;
byId("to-search").hidden = false;
arrive();
