// Keeps the page, its address and the browser's history in step.

let view = parseView("");
let matches = entries;

/** The links above the list. A step of history remembers by which of them the reader left it. */
const jumps = every("a[href^='#']");

/** @param {Entry} e */
const isOpen = (e) => view.open.has(e.id);

/** @param {View} next */
function show(next) {
  view = next;
  matches = listOf(view);
  terms = termsOf(view.filters.search ?? "");
  view.rows = Math.max(view.rows, matches.findLastIndex(isOpen) + 1);
  drawControls(view);
  drawHiddenMatches(view, matches.length);
  drawList(matches, view.rows, isOpen);
  dimMarks(matches);
}

/**
 * Shows a view as a step that Back undoes.
 * @param {View} next
 */
function go(next) {
  const isNew = hashOf(next) !== hashOf(view);
  if (isNew) history.pushState({}, "", hashOf(next)); // First, so that the step left keeps its scroll position.
  show(next);
}

/** Writes the view into the present step. */
function amendAddress() {
  history.replaceState({}, "", hashOf(view));
}

/** Takes the eye and the keyboard to the open change, or else to the head of the list. */
function reveal() {
  const [open] = every("details[open] summary");
  byId("changes").scrollIntoView();
  open?.parentElement?.scrollIntoView({ block: "nearest" });
  (open ?? byId("changes-title")).focus();
}

/** @param {HTMLElement} anchor */
function follow(anchor) {
  history.replaceState({ jump: jumps.indexOf(anchor) }, "");
  go(parseView(anchor.getAttribute("href") ?? ""));
  reveal();
}

/** Shows what the address says: on loading, after Back or Forward, or when it is edited. */
function arrive() {
  show(parseView(location.hash));
  const leftBy = jumps[history.state?.jump];
  if (leftBy) leftBy.focus();
  else if (location.hash.length > 1) reveal();
}
