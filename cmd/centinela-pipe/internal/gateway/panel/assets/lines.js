// Comparing two texts line by line.

/** @typedef {{sign: " "|"-"|"+", text: string}} Line */

/** Past this many pairs of lines, all between the first and last change counts as changed. */
const maxPairs = 1_000_000;

/**
 * Counts the items that two lists share at their start, and then at their end.
 * @param {string[]} a @param {string[]} b
 */
export function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let head = 0, tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return { head, tail };
}

/** @param {Line["sign"]} sign @param {string[]} texts @returns {Line[]} */
const signed = (sign, texts) => texts.map((text) => ({ sign, text }));

/** Follows a longest common subsequence. @param {string[]} a @param {string[]} b */
function align(a, b) {
  if (a.length * b.length > maxPairs) return [...signed("-", a), ...signed("+", b)];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let i = 0, j = 0;
  while (i < a.length && j < b.length) {
    if (a[i] === b[j]) {
      lines.push({ sign: " ", text: a[i++] });
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) {
      lines.push({ sign: "-", text: a[i++] });
    } else {
      lines.push({ sign: "+", text: b[j++] });
    }
  }
  return [...lines, ...signed("-", a.slice(i)), ...signed("+", b.slice(j))];
}

/** Returns all the lines, each marked as kept, removed or added. @param {string[]} before @param {string[]} after */
export function compareLines(before, after) {
  const { head, tail } = sharedEnds(before, after);
  return [
    ...signed(" ", before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...signed(" ", before.slice(before.length - tail)),
  ];
}
