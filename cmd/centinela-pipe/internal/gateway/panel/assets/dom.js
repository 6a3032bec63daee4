// Everything on the page is built through these helpers, which only ever make
// text nodes of strings. The content security policy refuses innerHTML.
// @ts-nocheck

/** @param {string} id */
export const $ = (id) => document.getElementById(id);

/**
 * @param {string} tag
 * @param {Record<string, any>} [properties]
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
export function el(tag, { style, dataset, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  Object.assign(node.dataset, dataset);
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Record<string, string|number>} attributes @returns {SVGElement} */
export function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * Makes a group of buttons act as tabs. If choose returns false, nothing changes.
 * @param {HTMLElement} group @param {(value: string) => boolean|void} choose
 */
export function tabs(group, choose) {
  for (const button of group.children) {
    button.addEventListener("click", () => {
      if (choose(button.value) === false) return;
      for (const other of group.children) other.setAttribute("aria-pressed", String(other === button));
    });
  }
}
