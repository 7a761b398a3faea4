// The timeline. Tab stops once in each lane, and the arrow keys go from mark to mark.

/** Each lane's marks in order of time, which is not the order in which they are drawn. */
const lanes = every(".lane").map((lane) => every(".mark", lane).sort((a, b) => Number(a.dataset.mark) - Number(b.dataset.mark)));

/** @param {Entry[]} matches */
function dimMarks(matches) {
  const lit = new Set(matches.map((e) => e.mark));
  for (const mark of lanes.flat()) mark.classList.toggle("dim", !lit.has(Number(mark.dataset.mark)));
}

/**
 * @param {HTMLElement} mark
 * @param {HTMLElement[] | undefined} lane
 */
function nearest(mark, lane) {
  /** @param {HTMLElement} other */
  const distance = (other) => Math.abs(other.getBoundingClientRect().x - mark.getBoundingClientRect().x);
  return lane?.reduce((best, other) => (distance(other) < distance(best) ? other : best));
}

/** @type {Record<string, (mark: HTMLElement, lane: HTMLElement[]) => HTMLElement | undefined>} */
const MOVES = {
  ArrowLeft: (mark, lane) => lane[lane.indexOf(mark) - 1],
  ArrowRight: (mark, lane) => lane[lane.indexOf(mark) + 1],
  ArrowUp: (mark, lane) => nearest(mark, lanes[lanes.indexOf(lane) - 1]),
  ArrowDown: (mark, lane) => nearest(mark, lanes[lanes.indexOf(lane) + 1]),
  Home: (_, lane) => lane[0],
  End: (_, lane) => lane.at(-1),
};

/**
 * @param {HTMLElement} stop
 * @param {HTMLElement[]} lane
 */
function setTabStop(stop, lane) {
  for (const mark of lane) mark.tabIndex = mark === stop ? 0 : -1;
}

/**
 * @param {HTMLElement} mark
 * @param {HTMLElement[]} lane
 */
function listenToMark(mark, lane) {
  mark.addEventListener("focus", () => setTabStop(mark, lane));
  mark.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (!move || event.altKey || event.metaKey) return; // Those are the browser's Back and Forward.
    event.preventDefault();
    move(mark, lane)?.focus();
  });
}

for (const lane of lanes) {
  setTabStop(lane[0], lane);
  for (const mark of lane) listenToMark(mark, lane);
}
