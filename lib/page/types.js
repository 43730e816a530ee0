// What the C files here write, and what the scripts make of it. Only the type checker reads this.

/** @typedef {"line" | "function" | "set" | "thread"} Unit */
/** @typedef {"helps" | "hurts" | "no effect" | "unsure"} Verdict */
/** @typedef {"rank" | "label" | "detail" | "cpu" | "gain" | "verdict"} Column */

/**
 * A speedup, its gain, and the ends of the gain's interval.
 * @typedef {[number | null, number | null, number | null, number | null]} Gain
 */

/**
 * The mean, p50, p90 and p99 of a latency, in nanoseconds.
 * @typedef {(number | null)[]} Metrics
 */

/**
 * @typedef {object} Histogram
 * @property {number} binsPerOctave
 * @property {number} first The bin of the first count. Bin 0 begins at 1 ns.
 * @property {number[]} counts
 * @property {Metrics} metrics
 */

/** @typedef {{subject: number, speedup: number, now: Histogram, predicted: Histogram}} Trial */
/** @typedef {{subject: number, gain: Gain}} Step */
/** @typedef {{sentence: string, hasLeader: boolean, alone: Step[], together: Step}} Plan */

/**
 * @typedef {object} Outcome
 * @property {string} metric
 * @property {number | null} before
 * @property {number | null} after
 * @property {Gain} gain
 * @property {Gain} predicted
 */

/**
 * @typedef {object} ChangedLine
 * @property {string} before
 * @property {string} after
 * @property {number | null} subject
 * @property {boolean} hasChanged
 * @property {Gain} predicted At the speedup that was measured.
 * @property {Gain | null} was
 */

/**
 * @typedef {object} Change
 * @property {string} outcome
 * @property {string} prediction
 * @property {string | null} costs
 * @property {Outcome[]} outcomes
 * @property {ChangedLine[]} lines
 * @property {Histogram | null} latenciesBefore
 */

/**
 * @typedef {object} Point
 * @property {string} title
 * @property {number} visits
 * @property {string} place
 * @property {boolean} isLeading
 * @property {string} conclusion
 * @property {string[]} remarks
 * @property {string[]} decoys
 * @property {number | null} best
 * @property {Plan | null} plan
 * @property {Histogram | null} latencies
 * @property {Trial[]} distributions
 * @property {Change | null} change
 */

/**
 * @typedef {object} Subject
 * @property {Unit} unit
 * @property {string} label
 * @property {string} detail A line's function, or a function's line.
 * @property {string | null} fullName A function's, as its lines' `detail` has it.
 * @property {number | null} file
 * @property {number} line
 * @property {number | null} own
 * @property {number | null} cpu
 * @property {number} time On a CPU or waiting, in microseconds.
 * @property {boolean} passesOn
 * @property {boolean} [isUnsampled] A line of source that only a search lists.
 */

/**
 * @typedef {object} Result
 * @property {number | null} subject It has either this or a path.
 * @property {number | null} path
 * @property {number} point
 * @property {Verdict} verdict
 * @property {Gain} half
 * @property {number | null} knee
 * @property {boolean} isBound
 * @property {boolean} isDecoy
 * @property {Gain[]} fit
 * @property {Gain[]} measured Medians and quartiles.
 * @property {number[]} counts The experiments behind each of `measured`.
 */

/**
 * A label, its subject, and what it is. A dormant thread mostly sleeps while others work.
 * @typedef {[string, number | null, "thread" | "dormant" | "code" | "name"]} Call
 */

/**
 * @typedef {object} Period
 * @property {number} begin In milliseconds.
 * @property {number} end
 * @property {boolean} startsRun
 * @property {boolean} isWarmUp
 * @property {{rate: number | null, metrics: Metrics}[]} points
 * @property {number[][] | null} threads For each kind, how many were at each activity.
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
 * @property {Result[]} results Best first within each point and unit.
 * @property {Call[]} calls
 * @property {[number, number | null, number][]} paths A thread's call, the caller's path, a call.
 * @property {number[][]} stacks CPU time and waiting in microseconds, a slope for each point, how
 *     many calls it shares with the stack before, and its other calls.
 * @property {number} slopeUnit
 * @property {{label: string, count: number, isLoad: boolean}[]} threads
 * @property {Period[]} periods
 * @property {number} runs
 * @property {SourceFile[]} files
 * @property {string | null} command
 * @property {string} evidence
 * @property {number} cpu In microseconds.
 * @property {boolean} isPooled
 * @property {{code: string, message: string}[]} warnings
 */

/**
 * A subject with its result for a point.
 * @typedef {object} Row
 * @property {Subject} subject
 * @property {Result | undefined} result
 * @property {number} rank From 1, within its unit.
 */

/**
 * All that one point says of the code.
 * @typedef {object} Answer
 * @property {number} point
 * @property {Row[]} rows Best first, and then hottest first.
 * @property {Map<Subject, Row>} bySubject
 * @property {Map<number, Result>} byPath
 * @property {Record<string, number>} scales The gain that fills a scale, for each unit and the graph.
 */

/**
 * All that the address holds. Names stand for things, so that it suits a later page too.
 * @typedef {object} State
 * @property {string} view
 * @property {string} point
 * @property {string} search
 * @property {string} row
 * @property {string} unit
 * @property {string} sort A column, after a minus if it is reversed.
 * @property {string} width
 * @property {string} form
 * @property {string[]} zoom
 * @property {string[]} frame
 * @property {string} colour
 * @property {string} theme
 */

/**
 * What the curve and the source are of.
 * @typedef {object} Choice
 * @property {Subject | undefined} subject
 * @property {Result | undefined} result
 * @property {string} [title]
 * @property {string} [note] What to say if there is no result.
 */

/**
 * The stacks that share their calls from one end up to a level.
 * @typedef {object} Frame
 * @property {number} call -1 for the root.
 * @property {number} level -1 for the root.
 * @property {Frame | undefined} parent
 * @property {number[]} members Its stacks.
 * @property {number} width
 * @property {number} hatched The part of the width that is waiting.
 * @property {number} cpu
 * @property {number} wait
 * @property {number} slope
 * @property {number} [path] Found when it is first needed.
 * @property {Frame[]} [children] Widest first. They are made when they are first needed.
 */

/**
 * @typedef {object} Tree
 * @property {Answer} answer
 * @property {boolean} isInverted
 * @property {Float64Array} widths For each stack.
 * @property {Float64Array} hatched
 * @property {Float64Array} slopes
 * @property {Set<number>} sleepers The kinds of thread whose waiting is left out.
 * @property {Frame} root
 */

/** @typedef {{value: number, text: string}} Tick */
/** @typedef {{x: (value: number) => number, y: (value: number) => number}} Scales */
/** @typedef {{left: number, right: number, top: number, bottom: number}} Area */
