// Counting the scores that reach a threshold.

/** @typedef {{bins: number[], top: number[]}} Histogram bins[i] starts at i/100, and top[i] at 0.99 + i/10000. */

/** @param {number[]} counts */
export const sum = (counts) => counts.reduce((a, b) => a + b, 0);

/**
 * Returns the fewest and the most scores that can be at or above threshold. They
 * differ if it falls inside a bin.
 * @param {Histogram} histogram @param {number} threshold
 */
export function reaching({ bins, top }, threshold) {
  const spans = [
    // What top does not account for is only known to be in bins[99].
    ...bins.map((count, i) => ({ start: i / 100, end: (i + 1) / 100, count: i === 99 ? count - sum(top) : count })),
    ...top.map((count, i) => ({ start: (9900 + i) / 10000, end: (9901 + i) / 10000, count })),
  ];
  return {
    fewest: sum(spans.filter(({ start }) => start >= threshold).map(({ count }) => count)),
    most: sum(spans.filter(({ end }) => end > threshold).map(({ count }) => count)),
  };
}
