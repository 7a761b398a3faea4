// One change in the list.

/**
 * @param {string} id
 * @param {string} words
 */
const changeLink = (id, words) => link(`#${new URLSearchParams({ id, open: id })}`, words);

/**
 * Makes a link of each id of a change that is on the page.
 * @param {string} words
 */
const withLinks = (words) => words.split(/([\s,;()]+)/).map((word) => (ids.has(word) ? changeLink(word, word) : word));

/** @param {string} line */
function diffLine(line) {
  const className = { "+ ": "added", "- ": "removed" }[line.slice(0, 2)] ?? "";
  return element("div", className, line);
}

/** @param {Entry} e */
function story(e) {
  const node = element("div", "");
  if (e.diff) node.append(element("h3", "", "Diff"), element("div", "diff", ...e.diff.map(diffLine)));
  const reasons = (e.reasons ?? []).map((reason) => element("li", "", ...withLinks(reason)));
  node.append(element("h3", "", "Verdict"), element("b", "", e.verdict), ` by ${e.actor}`, element("ul", "", ...reasons));
  return node;
}

/** @param {Entry} e */
function factList(e) {
  const node = element("dl", "");
  /** @type {(label: string, value: Node | string) => void} */
  const add = (label, value) => node.append(element("dt", "", label), element("dd", "", value));
  for (const [label, value] of e.facts) add(label, label === "Id" ? value : element("span", "", ...withLinks(value)));
  if (e.run) add("Run's page", link(e.run, e.run));
  add("Link", changeLink(e.id, "This change alone"));
  return node;
}

/** @param {Entry} e */
const detail = (e) => element("div", "detail", story(e), factList(e));

/** @type {Term[]} Those of the present search, by which a row says why it is listed. */
let terms = [];

/** @param {Entry} e */
function headline(e) {
  const node = element("span", "what", e.summary);
  for (const [className, words] of flagsOf(e)) node.append(" ", element("span", `flag ${className}`, words));
  if (e.reached) node.append(" ", element("small", "", "← ", ...withLinks(e.reached)));
  for (const [label, part] of terms.map((term) => term(e) ?? ["", ""])) {
    node.append(element("small", "why", `${label}: `, element("mark", "", part)));
  }
  return node;
}

/**
 * @param {Entry} e
 * @param {boolean} open
 */
function row(e, open) {
  const summary = element("summary", "columns",
    element("time", "", e.time),
    element("span", "", element("span", `severity ${e.severity}`, e.severity)),
    element("span", `origin ${e.origin}`, e.origin),
    element("span", "who", link(`#${new URLSearchParams({ actor: e.actor })}`, e.who)),
    headline(e));
  const node = element("details", "", summary);
  node.dataset.id = e.id;
  node.toggleAttribute("open", open);
  if (open) node.append(detail(e));
  else summary.addEventListener("click", () => node.append(detail(e)), { once: true });
  return node;
}
