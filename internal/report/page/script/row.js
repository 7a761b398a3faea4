// One change in the list.

/** @param {string} line */
function diffLine(line) {
  const className = { "+ ": "added", "- ": "removed" }[line.slice(0, 2)] ?? "";
  return element("div", className, line);
}

/** @param {Entry} e */
function story(e) {
  const node = element("div", "");
  if (e.diff) node.append(element("h3", "", "Diff"), element("div", "diff", ...e.diff.map(diffLine)));
  const reasons = (e.reasons ?? []).map((reason) => element("li", "", reason));
  node.append(element("h3", "", "Verdict"), element("b", "", e.verdict), ` by ${e.actor}`, element("ul", "", ...reasons));
  return node;
}

/** @param {Entry} e */
function factList(e) {
  const node = element("dl", "");
  /** @type {(label: string, value: Node | string) => void} */
  const add = (label, value) => node.append(element("dt", "", label), element("dd", "", value));
  for (const [label, value] of e.facts) add(label, value);
  if (e.run) add("Run's page", link(e.run, e.run));
  add("Link", link(`#${new URLSearchParams({ id: e.id, open: e.id })}`, "This change alone"));
  return node;
}

/** @param {Entry} e */
const detail = (e) => element("div", "detail", story(e), factList(e));

/** @param {Entry} e */
function headline(e) {
  const node = element("span", "what", e.summary);
  /** @type {(className: string, words: string) => void} */
  const flag = (className, words) => node.append(" ", element("span", `flag ${className}`, words));
  if (e.outcome !== "succeeded") flag(e.kind === "attempted" ? e.kind : "", e.outcome);
  if (e.kind === "impaired") flag(e.kind, "impaired a defence");
  if (e.alert) flag("", "alert");
  if (e.accounting && e.accounting !== "unaccounted") flag("accounted", e.accounting);
  if (e.reached) node.append(" ", element("small", "", `← ${e.reached}`));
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
    element("span", "who", e.who),
    headline(e));
  const node = element("details", "", summary);
  node.dataset.id = e.id;
  node.toggleAttribute("open", open);
  if (open) node.append(detail(e));
  else summary.addEventListener("click", () => node.append(detail(e)), { once: true });
  return node;
}
