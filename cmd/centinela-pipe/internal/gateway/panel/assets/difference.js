// Showing how two versions of guard_config differ. Nothing that changed is cut.
import { changes } from "./changes.js";
import { el } from "./dom.js";
import { fieldName, valueName } from "./fields.js";
import { compareLines, sharedEnds } from "./lines.js";
import { reveal } from "./untrusted.js";
import { t } from "./words.js";

/** @import {Line} from "./lines.js" */
/** @import {Settings} from "./types.js" */

/** Marks the part of text that other lacks. @param {string} text @param {string} other */
function markPart(text, other) {
  const characters = [...text];
  const { head, tail } = sharedEnds(characters, [...other]);
  const end = characters.length - tail;
  const [start, middle, rest] = [characters.slice(0, head), characters.slice(head, end), characters.slice(end)].map((part) => reveal(part.join("")));
  return [start, el("b", {}, middle), rest];
}

/** @param {Line[]} lines @param {boolean} inContext Adds the lines that say where a change is. */
function lineRows(lines, inContext) {
  const signs = lines.map((line) => line.sign).join("");
  /** The id of the rule that the lines so far have reached, unless it has been shown. */
  let heading = "";
  return lines.flatMap(({ sign, text }, i) => {
    const startsRule = inContext && /^\s*(- +)?id:/.test(text);
    if (sign === " ") {
      if (startsRule) heading = text;
      return [];
    }
    const rows = heading && !startsRule ? [el("span", { className: "line hint" }, "  ", reveal(heading))] : [];
    heading = "";
    // One line that takes the place of another has its change pointed out.
    const first = sign === "-" ? i : i - 1;
    const replaces = inContext && signs.startsWith("-+", first) && signs[first - 1] !== "-" && signs[first + 2] !== "+";
    const parts = replaces ? markPart(text, lines[sign === "-" ? i + 1 : i - 1].text) : [reveal(text)];
    return [...rows, el(sign === "+" ? "ins" : "del", { className: "line" }, sign === "+" ? "+ " : "− ", ...parts)];
  });
}

/** @param {import("./changes.js").Change} change */
function changeRows({ path, before, after }) {
  const field = path.join("."), name = fieldName(field);
  /** @param {string} text */
  const row = (text) => el("span", { className: "setting" }, reveal(text));
  /** @param {string} text */
  const split = (text) => (text ? text.trimEnd().split(/\r?\n/) : []);
  let rows;
  if (Array.isArray(before) && Array.isArray(after)) {
    rows = lineRows(compareLines(before.map(String), after.map(String)), false);
  } else if (field === "rules.extra" && typeof before === "string" && typeof after === "string") {
    rows = lineRows(compareLines(split(before), split(after)), true);
  } else {
    return [row(`${name}: ${valueName(field, before)} → ${valueName(field, after)}`)];
  }
  return [row(rows.length ? `${name}:` : `${name}: ${t("onlySpacing")}`), ...rows];
}

/**
 * @param {Settings} before @param {Settings} after
 * @param {number} [most] Rows past this many are folded away.
 */
export function difference(before, after, most = Infinity) {
  const rows = changes(before, after).flatMap(changeRows);
  const box = el("div", { className: "difference" });
  let parent = box;
  rows.forEach((row, i) => {
    if (i === most && rows.length > most + 1) parent = box.appendChild(el("details", {}, el("summary", {}, t("more", rows.length - most))));
    parent.append(row);
  });
  return rows.length ? box : el("p", { className: "hint" }, t("noChanges"));
}
