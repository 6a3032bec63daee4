// Reading, writing and comparing members of guard_config by their path.
// @ts-nocheck

/** @typedef {{path: string[], before: any, after: any}} Change */

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const own = (object, key) => (isObject(object) && Object.hasOwn(object, key) ? object[key] : undefined);

/** @param {object} config @param {string[]} path */
export const get = (config, path) => path.reduce(own, config);

/**
 * Sets a member, or removes it if value is undefined. Tools may have any name,
 * __proto__ too, so members are defined and not assigned.
 * @param {object} config @param {string[]} path @param {any} value
 */
export function set(config, [key, ...rest], value) {
  if (rest.length) {
    if (!isObject(own(config, key))) set(config, [key], {});
    set(config[key], rest, value);
  } else if (value === undefined) {
    delete config[key];
  } else {
    Object.defineProperty(config, key, { value, writable: true, enumerable: true, configurable: true });
  }
}

/** @param {any} before @param {any} after @param {string[]} path @returns {Change[]} all but the version */
export function changes(before, after, path = []) {
  if (isObject(before) && isObject(after)) {
    return [...new Set([...Object.keys(before), ...Object.keys(after)])]
      .filter((key) => path.length || key !== "version")
      .flatMap((key) => changes(own(before, key), own(after, key), [...path, key]));
  }
  // The gateway stores no skip_model that is false.
  if (path[2] === "skip_model" && !before && !after) return [];
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
}
