// The list of changes, and the line that counts them.

/**
 * Lists the first matches. Rows that are there already stay as they are.
 * @param {Entry[]} matches
 * @param {number} limit
 * @param {(e: Entry) => boolean} isOpen
 */
function extendList(matches, limit, isOpen) {
  const rows = byId("rows");
  for (const e of matches.slice(rows.childElementCount, limit)) rows.append(row(e, isOpen(e)));

  const left = matches.length - rows.childElementCount;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show ${number(Math.min(left, PAGE_ROWS))} more`;

  const all = number(entries.length);
  const count = matches.length === entries.length ? `${all} in all.` : `${number(matches.length)} of ${all} match.`;
  byId("status").textContent = left > 0 ? `${count} Only the first ${number(rows.childElementCount)} are listed.` : count;
}

/**
 * @param {Entry[]} matches
 * @param {number} limit
 * @param {(e: Entry) => boolean} isOpen
 */
function drawList(matches, limit, isOpen) {
  byId("rows").replaceChildren();
  extendList(matches, limit, isOpen);
}
