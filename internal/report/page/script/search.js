// The search box. A change must match every word.

/** @type {Map<Entry, string>} */
const searchTexts = new Map();

/** @param {Entry} e */
function searchText(e) {
  let text = searchTexts.get(e);
  if (text === undefined) {
    const facts = e.facts.map(([, value]) => value);
    const parts = [e.time, e.severity, e.actor, e.summary, e.verdict, e.reasons, e.diff, e.run, e.accounting, facts];
    text = parts.flat().join("\n").toLowerCase();
    searchTexts.set(e, text);
  }
  return text;
}

/**
 * An address or a range matches the caller's address, and wherever it is written whole, as in a diff.
 * @param {string} word
 * @returns {(e: Entry) => boolean}
 */
function wordTest(word) {
  const covers = ipTest(word);
  if (!covers) return (e) => searchText(e).includes(word);
  const literal = word.replaceAll(".", "\\.");
  const whole = new RegExp(word.includes(":") ? `(?<![\\w:])${literal}(?!:?\\w)` : `(?<!\\d\\.?)${literal}(?!\\.?\\d)`);
  return (e) => covers(e.address ?? "") || whole.test(searchText(e));
}

/**
 * @param {string} search
 * @returns {(e: Entry) => boolean}
 */
function searchTest(search) {
  const tests = search.toLowerCase().split(/\s+/).map(wordTest);
  return (e) => tests.every((test) => test(e));
}
