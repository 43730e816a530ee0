// Lines and functions: their results, their names in an address, and how they belong together.

/**
 * Gives each its name, with a number after any that an earlier one has.
 * @param {string[]} names
 */
function distinct(names) {
  /** @type {Map<string, number>} */
  const seen = new Map();

  return names.map(name => {
    const count = (seen.get(name) || 0) + 1;
    seen.set(name, count);
    return count > 1 ? `${name} (${count})` : name;
  });
}

const subjectKeys =
    distinct(profile.subjects.map(({unit, label}) => unit === "thread" ? `[${label}]` : label));
const subjectsByKey = new Map(subjectKeys.map((key, i) => [key, profile.subjects[i]]));
const keysBySubject = new Map(subjectKeys.map((key, i) => [profile.subjects[i], key]));

/** @param {Subject} subject */
function keyOf(subject) {
  return keysBySubject.get(subject) || subject.label;
}

/** @param {number} file @param {number} line @returns {Subject} */
function unsampledLine(file, line) {
  return {
    unit: "line",
    label: `${profile.files[file].path.replace(/.*\//, "")}:${line}`,
    detail: (profile.files[file].lines[line] || "").trim(),
    fullName: null,
    file,
    line,
    own: null,
    cpu: null,
    time: 0,
    passesOn: false,
    isUnsampled: true
  };
}

/** The function of each line that has one. Of namesakes, that in the line's file is taken. */
const functionsOfLines = (() => {
  /** @type {Map<string, Subject>} */
  const functions = new Map();
  /** @type {Map<Subject, Subject>} */
  const owners = new Map();

  for (const subject of profile.subjects) {
    if (subject.fullName === null) continue;
    functions.set(`${subject.file}/${subject.fullName}`, subject);
    functions.set(`/${subject.fullName}`, subject);
  }
  for (const subject of profile.subjects) {
    const owner = subject.unit === "line" &&
        (functions.get(`${subject.file}/${subject.detail}`) || functions.get(`/${subject.detail}`));
    if (owner) owners.set(subject, owner);
  }
  return owners;
})();

/**
 * A line's function, a function's best line, or the subject itself if it is of that unit.
 * @param {Subject | undefined} subject
 * @param {string} unit
 * @param {Answer} answer
 */
function inUnit(subject, unit, answer) {
  if (!subject || subject.unit === unit) return subject;
  if (unit === "function") return functionsOfLines.get(subject);

  const lines = answer.rows.filter(row => functionsOfLines.get(row.subject) === subject);
  const best = lines.find(row => row.result && helpsOrHurts(row.result) && !row.subject.passesOn) ||
      lines.sort((a, b) => b.subject.time - a.subject.time)[0];
  return best && best.subject;
}

/**
 * A wild guess must not flatten what is sure, nor must the whole program's gain.
 * @param {Row[]} rows
 */
function gainScale(rows) {
  const results = rows.flatMap(({subject, result}) => result && !subject.passesOn ? [result] : []);
  const sure = results.filter(helpsOrHurts);
  return Math.max(
      0.02, largest((sure.length ? sure : results).map(result => Math.abs(result.half[1] || 0))));
}

const answerFor = remembered(/** @param {number} point @returns {Answer} */ point => {
  /** @type {Answer} */
  const answer = {point, rows: [], bySubject: new Map(), byPath: new Map(), scales: {}};
  const ranks = {line: 0, function: 0, set: 0, thread: 0};
  const add = (/** @type {Subject} */ subject, /** @type {Result | undefined} */ result) =>
      answer.bySubject.set(subject, {subject, result, rank: ++ranks[subject.unit]});

  for (const result of profile.results.filter(each => each.point === point)) {
    if (result.subject === null)
      answer.byPath.set(Number(result.path), result);
    else
      add(profile.subjects[result.subject], result);
  }
  profile.subjects.filter(subject => !answer.bySubject.has(subject))
      .sort((a, b) => Number(b.own) - Number(a.own))
      .forEach(subject => add(subject, undefined));
  answer.rows = [...answer.bySubject.values()];
  for (const unit of ["line", "function"])
    answer.scales[unit] = gainScale(answer.rows.filter(row => row.subject.unit === unit));

  // In the graph, all that gains as much as the best advice has the full colour.
  const best = point < 0 ? null : profile.points[point].best;
  answer.scales.graph = best === null
      ? Math.max(answer.scales.line, answer.scales.function)
      : gainScale(answer.rows.filter(row => row.subject === profile.subjects[best]));
  return answer;
});

/** @param {Subject | undefined} subject @param {Answer} answer @returns {Choice} */
function choiceOf(subject, answer) {
  const row = subject && answer.bySubject.get(subject);
  return {subject, result: row && row.result};
}

/**
 * The one that the conclusion names.
 * @param {Row[]} rows
 */
function firstOfNote(rows) {
  const specific = rows.filter(({subject}) => !subject.passesOn && subject.unit !== "thread");
  const withVerdict = (/** @type {Verdict} */ verdict) =>
      specific.filter(row => row.result && row.result.verdict === verdict);
  const hottest = (/** @type {Row} */ a, /** @type {Row} */ b) =>
      Number(b.subject.cpu) - Number(a.subject.cpu);

  return withVerdict("helps")[0] || withVerdict("hurts").sort(hottest)[0] || specific[0] || rows[0];
}

/**
 * Without experiments a line is ranked by its own time.
 * @param {Subject} subject
 */
function shownShare(subject) {
  return hasGains ? subject.cpu : subject.own;
}

/**
 * The line as it was profiled, or "".
 * @param {Subject} subject
 */
function sourceText({file, line}) {
  if (file === null || profile.files[file].state === "changed") return "";
  return (profile.files[file].lines[line] || "").trim();
}

/** @param {string} search */
function wordsOf(search) {
  return search.toLowerCase().split(/\s+/).filter(Boolean);
}

/**
 * Whether every word is in its names, its path, its source or the further text.
 * @param {Subject} subject
 * @param {string[]} words
 */
function matches(subject, words, further = "") {
  const place = subject.file === null ? "" : `${profile.files[subject.file].path}:${subject.line}`;
  const text = [
    subject.label, subject.fullName, subject.detail, place, sourceText(subject), further
  ].join("\n").toLowerCase();
  return words.every(word => text.includes(word));
}

/**
 * The functions that match, or have a line that does.
 * @param {string[]} words
 */
function matchingFunctions(words) {
  return new Set(profile.subjects.filter(subject => matches(subject, words))
                     .map(subject => functionsOfLines.get(subject) || subject));
}
