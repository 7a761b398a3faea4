// What narrows and orders the list. Each name is also one in the address, and in link.go.

/**
 * @typedef {object} Filter
 * @property {(value: string) => string} words
 * @property {(value: string) => (e: Entry) => boolean} test
 * @property {string[]} [values] The only ones that it takes.
 */

const YES = ["yes"];

/** @type {Record<string, Filter>} */
const FILTERS = {
  actor: { words: (v) => `by ${v}`, test: (v) => (e) => e.actor === v },
  lane: { words: (v) => (v === "(others)" ? "by the other actors" : `by ${v}`), test: (v) => (e) => e.lane === v },
  matters: { values: YES, words: () => "manual, and not routine", test: () => (e) => e.matters === true },
  resource: { words: (v) => `to ${v}`, test: (v) => (e) => e.resource === v },
  id: { words: (v) => `id ${v}`, test: (v) => (e) => e.id === v },
  mark: { words: markWords, test: (v) => (e) => e.mark === Number(v) },
  kind: {
    values: ["impaired", "attempted"],
    words: (v) => (v === "impaired" ? "impaired a defence" : "tried to impair a defence"),
    test: (v) => (e) => e.kind === v,
  },
  origin: { values: ["manual", "pipeline", "service"], words: (v) => v, test: (v) => (e) => e.origin === v },
  outcome: { values: ["succeeded", "denied", "failed"], words: (v) => v, test: (v) => (e) => e.outcome === v },
  severity: { values: SEVERITIES.slice(1), words: (v) => `at least ${v}`, test: (v) => (e) => gravity(e) >= SEVERITIES.indexOf(v) },
  decisions: { values: ["no"], words: () => "decisions aside", test: () => (e) => !e.decision },
  alerts: { values: YES, words: () => "alerts", test: () => (e) => e.alert === true },
  unaccounted: { values: YES, words: () => "unaccounted", test: () => (e) => e.accounting === "unaccounted" },
  defences: { values: YES, words: () => "defences", test: () => (e) => e.kind === "impaired" || e.kind === "attempted" },
  search: { words: (v) => `“${v.trim()}”`, test: searchTest },
};

const { compare } = new Intl.Collator("en");

/** @type {Record<string, (a: Entry, b: Entry) => number>} Ties keep the order of time. */
const SORTS = {
  time: () => 0,
  severity: (a, b) => gravity(a) - gravity(b),
  origin: (a, b) => compare(a.origin, b.origin),
  who: (a, b) => compare(a.who, b.who),
  summary: (a, b) => compare(a.summary, b.summary),
};

/** @param {string} mark */
function markWords(mark) {
  const times = entries.filter((e) => e.mark === Number(mark)).map((e) => e.time);
  return times.length > 0 ? `the timeline's mark from ${times[0]} to ${times.at(-1)}` : "a mark that is not on this timeline";
}

/** @param {Record<string, string>} filters */
function matching(filters) {
  const tests = Object.entries(filters).map(([name, value]) => FILTERS[name].test(value));
  return entries.filter((e) => tests.every((test) => test(e)));
}

/** @param {View} view */
function listOf(view) {
  const list = matching(view.filters).sort(SORTS[view.sort]);
  return view.descending ? list.reverse() : list;
}
