// The search box. A change must match every term.

/** @typedef {(e: Entry) => [string, string] | undefined} Term Returns the field that matches, and the part of it that does. */

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/**
 * The flags that a row prints, each with its class.
 * @param {Entry} e
 * @returns {[string, string][]}
 */
function flagsOf(e) {
  /** @type {[boolean, string, string][]} */
  const flags = [
    [e.outcome !== "succeeded", e.kind === "attempted" ? e.kind : "", e.outcome],
    [e.kind === "impaired", e.kind, "impaired a defence"],
    [e.alert === true, "", "alert"],
    [Boolean(e.accounting) && e.accounting !== "unaccounted", e.accounting === "incident" ? "impaired" : "accounted", e.accounting ?? ""],
  ];
  return flags.filter(([shown]) => shown).map(([, className, words]) => [className, words]);
}

/** @type {Map<Entry, [string, string][]>} */
const searchable = new Map();

/**
 * @param {Entry} e
 * @returns {[string, string][]}
 */
function fieldsOf(e) {
  if (!searchable.has(e)) {
    searchable.set(e, [
      ["Actor", e.actor], ["Change", e.summary], ["Time", e.time], ["Severity", e.severity], ["Verdict", e.verdict],
      ["Flags", [...flagsOf(e).map(([, words]) => words), e.accounting ?? ""].join(" ")],
      ...e.facts, ["Diff", (e.diff ?? []).join("\n")], ["Reasons", (e.reasons ?? []).join("\n")], ["Run's page", e.run ?? ""],
    ]);
  }
  return searchable.get(e) ?? [];
}

/** @param {string} word In which * stands for any run of characters. */
const sourceOf = (word) => word.replace(/[\\^$.|?+()[\]{}]/g, "\\$&").replace(/\*+/g, "\\S*");

/**
 * @param {RegExp} pattern
 * @returns {Term}
 */
function anyField(pattern) {
  return (e) => {
    for (const [label, value] of fieldsOf(e)) {
      const found = value.match(pattern);
      if (found) return [label, found[0]];
    }
  };
}

/**
 * A word matches whole. An address or a range matches the caller's address, and wherever it is written whole, as in a diff.
 * @param {string} word
 * @returns {Term}
 */
function wordTerm(word) {
  const covers = ipTest(word);
  const source = sourceOf(word);
  if (covers) {
    const written = anyField(new RegExp(word.includes(":") ? `(?<![\\w:])${source}(?!:?\\w)` : `(?<!\\d\\.?)${source}(?!\\.?\\d)`, "i"));
    return (e) => (covers(e.address ?? "") ? ["Address", e.address ?? ""] : written(e));
  }
  const before = /^[\p{L}\p{N}]/u.test(word) ? "(?<![\\p{L}\\p{N}])" : "";
  const after = /[\p{L}\p{N}]$/u.test(word) ? "(?![\\p{L}\\p{N}])" : "";
  return anyField(new RegExp(before + source + after, "iu"));
}

/**
 * As in the CLI, an actor is a whole or a short name, or a pattern, or else a part of a name.
 * @param {string} name
 * @returns {Term}
 */
function actorTerm(name) {
  const whole = new RegExp(`^${sourceOf(name).replaceAll("\\S*", ".*")}$`, "i");
  /** @param {Entry} e */
  const isWhole = (e) => whole.test(e.actor) || whole.test(e.handle);
  const takesPart = !name.startsWith("arn:") && !entries.some(isWhole);
  return (e) => (isWhole(e) || (takesPart && e.actor.toLowerCase().includes(name)) ? ["Actor", e.who] : undefined);
}

/** @type {Record<string, (value: string) => Term>} */
const PREFIXES = {
  actor: actorTerm,
  key: (key) => (e) => (e.keys?.includes(key.toUpperCase()) ? ["Access key", key.toUpperCase()] : undefined),
  team: (team) => (e) => (e.team?.toLowerCase() === team ? ["Team", e.team] : undefined),
  ip: (range) => {
    const covers = ipTest(range);
    return (e) => (covers?.(e.address ?? "") ? ["Address", e.address ?? ""] : undefined);
  },
};

/**
 * A day or a month as the timeline shows it: "dec 2", "dec 2026".
 * @param {string} month
 * @param {string} number
 * @returns {Term}
 */
function dateTerm(month, number) {
  const mm = String(MONTHS.indexOf(month) + 1).padStart(2, "0");
  const date = new RegExp(number.length === 4 ? `^${number}-${mm}` : `^\\d+-${mm}-${number.padStart(2, "0")}`);
  return (e) => (date.test(e.time) ? ["Time", e.time.slice(0, 10)] : undefined);
}

const TERM = new RegExp(`(${MONTHS.join("|")})\\s+(\\d{4}|\\d\\d?)(?!\\S)|(${Object.keys(PREFIXES).join("|")}):(\\S+)|\\S+`, "g");

/**
 * @param {string} search
 * @returns {Term[]}
 */
function termsOf(search) {
  return [...search.toLowerCase().matchAll(TERM)].map(([word, month, number, prefix, value]) => {
    if (month) return dateTerm(month, number);
    return prefix ? PREFIXES[prefix](value) : wordTerm(word);
  });
}

/**
 * @param {string} search
 * @returns {(e: Entry) => boolean}
 */
function searchTest(search) {
  const terms = termsOf(search);
  return (e) => terms.every((term) => term(e));
}
