// Long tables of drift and exceptions start folded, so that they do not bury the list.

const UNFOLDED_ROWS = 5;

/** @param {HTMLElement} table */
function makeFoldable(table) {
  const rows = every("tbody tr", table);
  const rest = rows.slice(UNFOLDED_ROWS);
  if (rest.length === 0) return;
  const button = element("button", "fold");

  /** @param {boolean} folded */
  function setFolded(folded) {
    for (const tr of rest) tr.classList.toggle("folded", folded);
    button.ariaExpanded = String(!folded);
    button.textContent = folded ? `Show all ${number(rows.length)}` : `Show only the first ${UNFOLDED_ROWS}`;
  }

  rest[0].tabIndex = -1;
  button.addEventListener("click", () => {
    const fold = button.ariaExpanded === "true";
    setFolded(fold);
    if (fold) button.scrollIntoView({ block: "nearest" });
    else rest[0].focus();
  });
  setFolded(true);
  table.after(button);
}

every("#standing table").forEach(makeFoldable);
