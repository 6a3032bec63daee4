// Text that others wrote, shown for what it is.
import { el } from "./dom.js";

/** Shows the characters that hide, or that reorder the text around them. @param {string} text */
export function reveal(text) {
  const fragment = new DocumentFragment();
  text.split(/((?:(?![\n\r\t])[\p{Cf}\p{Cc}\p{Zl}\p{Zp}])+)/u).forEach((part, i) => {
    if (i % 2 === 0) return fragment.append(part);
    const more = [...part].length - 1;
    const name = `U+${(part.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
    fragment.append(el("span", { className: "invisible" }, more ? `${name} +${more}` : name));
  });
  return fragment;
}

/** A name within a line, whose writing direction stays its own. @param {string} text */
export const named = (text) => el("bdi", {}, reveal(text));

/** A passage, set apart from the panel's own words. @param {string} text */
export const quoted = (text) => el("blockquote", { className: "sample" }, reveal(text));
