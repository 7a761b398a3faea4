// Helpers for the document. Text from a log enters it as text nodes only.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const every = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/** @param {number} n */
const number = (n) => n.toLocaleString("en-US");

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/**
 * @param {string} href
 * @param {string} words
 */
function link(href, words) {
  const node = element("a", "", words);
  node.setAttribute("href", href);
  return node;
}
