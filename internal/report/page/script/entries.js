// The changes that the page carries.

/**
 * @typedef {object} Entry A change in words, as entry.go writes it.
 * @property {string} id
 * @property {string} time
 * @property {string} severity
 * @property {string} origin
 * @property {string} outcome
 * @property {string} kind
 * @property {string} who
 * @property {string} actor
 * @property {string} handle
 * @property {string} lane
 * @property {string} [team]
 * @property {string[]} [keys]
 * @property {boolean} [matters]
 * @property {string} resource
 * @property {string} summary
 * @property {string} verdict
 * @property {string} [address]
 * @property {string} [run]
 * @property {string} [reached]
 * @property {string} [accounting]
 * @property {boolean} [alert]
 * @property {boolean} [decision]
 * @property {string[]} [reasons]
 * @property {string[]} [diff]
 * @property {[string, string][]} facts
 * @property {number} mark
 */

/** @type {Entry[]} Oldest first. */
const entries = JSON.parse(byId("entries").textContent ?? "");
const ids = new Set(entries.map((e) => e.id));

const SEVERITIES = ["info", "low", "medium", "high", "critical"];

/** @param {Entry} e */
const gravity = (e) => SEVERITIES.indexOf(e.severity);
