// Finding the page's elements by type, and keeping its lists up to date.
import { language } from "./words.js";

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new TypeError(`the page has no such #${id}`);
  return /** @type {T} */ (element);
}

/** Sets the text of a live region, which a screen reader repeats at each write. @param {HTMLElement} region @param {string} text */
export function announce(region, text) {
  if (region.textContent !== text) region.textContent = text;
}

/** @type {WeakMap<Element, string>} What each row was made from. */
const sources = new WeakMap();

/**
 * Shows a row for each item. Rows whose item is as before are left alone, with
 * their focus, their selection and any click that is under way.
 * @template T
 * @param {HTMLElement} list @param {T[]} items @param {(item: T) => HTMLElement} makeRow
 */
export function showRows(list, items, makeRow) {
  const focused = [...list.children].findIndex((row) => row.contains(document.activeElement));
  const spare = new Map([...list.children].map((row) => [sources.get(row), row]));
  const rows = items.map((item) => {
    const source = language() + JSON.stringify(item);
    const row = spare.get(source) ?? makeRow(item);
    spare.delete(source);
    sources.set(row, source);
    return row;
  });
  const wanted = new Set(rows);
  for (const row of [...list.children]) if (!wanted.has(row)) row.remove();
  rows.forEach((row, i) => {
    if (list.children[i] !== row) list.insertBefore(row, list.children[i] ?? null);
  });
  if (focused >= 0 && !list.contains(document.activeElement)) {
    const heir = rows[Math.min(focused, rows.length - 1)] ?? list.parentElement;
    if (heir instanceof HTMLElement) Object.assign(heir, { tabIndex: -1 }).focus({ preventScroll: true });
  }
}
