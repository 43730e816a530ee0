// What data.c writes, and what the scripts make of it. Only the type checker reads this file.

/** @typedef {"line" | "function"} Unit */
/** @typedef {"helps" | "hurts" | "no effect" | "unsure"} Verdict */
/** @typedef {"label" | "detail" | "cpu" | "gain" | "verdict"} Column */

/**
 * A speedup, its gain, and the ends of the gain's interval.
 * @typedef {[number, number | null, number | null, number | null]} Gain
 */

/**
 * @typedef {object} Point
 * @property {string} title
 * @property {number} visits
 * @property {string} place
 * @property {Record<Unit, string>} conclusions
 */

/**
 * @typedef {object} Subject
 * @property {Unit} unit
 * @property {string} label
 * @property {string} detail A line's function, or a function's line.
 * @property {number | null} file
 * @property {number} line
 * @property {number | null} own
 * @property {number | null} cpu
 */

/**
 * @typedef {object} Result
 * @property {number} subject
 * @property {number} point
 * @property {Verdict} verdict
 * @property {Gain} half
 * @property {number | null} knee
 * @property {boolean} isBound
 * @property {string | null} decoy
 * @property {Gain[]} fit
 * @property {Gain[]} measured Medians and quartiles.
 * @property {number[]} counts The experiments behind each of `measured`.
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {"same" | "missing" | "changed" | "newer" | "guessed" | "omitted"} state
 * @property {Record<number, string | undefined>} lines
 */

/**
 * @typedef {object} Profile
 * @property {Point[]} points
 * @property {Subject[]} subjects
 * @property {Result[]} results Best first.
 * @property {SourceFile[]} files
 * @property {string | null} command
 * @property {string} evidence
 * @property {{code: string, message: string}[]} warnings
 */

/**
 * A subject with its result for the chosen point.
 * @typedef {object} Row
 * @property {Subject} subject
 * @property {Result | undefined} result
 * @property {number} rank
 */

/**
 * @typedef {object} State
 * @property {Row[]} all
 * @property {Row[]} listed
 * @property {Row | undefined} chosen
 * @property {Column} column
 * @property {boolean} isReversed
 * @property {number} scale
 */

/** @typedef {{x: (value: number) => number, y: (value: number) => number}} Scales */
