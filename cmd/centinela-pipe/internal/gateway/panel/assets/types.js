// The shapes that several modules share. Only the type checker reads this file.

/** @typedef {Error & {status: number, code?: string, field?: string}} Failure What request throws. */
/** @typedef {Record<string, unknown>} Settings guard_config without its version. In a draft, any value may be wrong. */
/** @typedef {Settings & {version: number}} Config */
/** @typedef {{config: Config, time: string, source: string, restores?: number}} Revision */
/** @typedef {{client?: string, user?: string, machine?: string, project?: string}} Reporter Only client is verified. */

export {};
