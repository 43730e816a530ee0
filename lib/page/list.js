// The ranked list.

const ROWS_AT_ONCE = 100;
/** @type {Verdict[]} */
const VERDICT_ORDER = ["helps", "hurts", "no effect", "unsure"];
const byName = new Intl.Collator("en", {numeric: true}).compare;

/**
 * Every subject, with its result for a point: best first, and then hottest first.
 * @param {number} point
 * @returns {Row[]}
 */
function rowsFor(point) {
  const results = profile.results.filter(result => result.point === point);
  const tested = new Set(results.map(result => result.subject));
  const untested = profile.subjects.filter((_, number) => !tested.has(number))
                       .sort((a, b) => Number(b.own) - Number(a.own));

  return [
    ...results.map((result, rank) => ({subject: profile.subjects[result.subject], result, rank})),
    ...untested.map((subject, i) => ({subject, result: undefined, rank: results.length + i}))
  ];
}

/**
 * Without experiments a line is ranked by its own time.
 * @param {Subject} subject
 */
function shownShare(subject) {
  return profile.results.length ? subject.cpu : subject.own;
}

/** @type {Record<Column, (a: Row, b: Row) => number>} */
const ORDERS = {
  gain: (a, b) => a.rank - b.rank,
  cpu: (a, b) => Number(shownShare(b.subject)) - Number(shownShare(a.subject)),
  verdict: (a, b) => verdictRank(a) - verdictRank(b),
  label: (a, b) => byName(a.subject.label, b.subject.label),
  detail: (a, b) => byName(a.subject.detail, b.subject.detail),
};

/** @param {Row} row */
function verdictRank({result}) {
  return result ? VERDICT_ORDER.indexOf(result.verdict) : VERDICT_ORDER.length;
}

/**
 * Whether every word is in its names, its path or its source.
 * @param {Row} row
 * @param {string[]} words
 */
function matches({subject, result}, words) {
  const path = subject.file === null ? "" : profile.files[subject.file].path;
  const text = [
    subject.label, subject.detail, `${path}:${subject.line}`, sourceText(subject),
    result ? result.verdict : ""
  ].join("\n").toLowerCase();
  return words.every(word => text.includes(word));
}

/** @param {Row} row @param {number} scale */
function listRow({subject, result}, scale) {
  const row = element(
      "tr", "",
      element("td", subject.unit === "line" ? "keeps-end" : "", element("bdi", "", subject.label)),
      element("td", "dim detail", subject.detail),
      element("td", "number", percent(shownShare(subject))),
      element("td", `number causal ${verdictClass(result)}`, resultText(result)),
      element("td", `causal ${verdictClass(result) || "dim"}`,
              result ? result.verdict : "not tested"),
      element("td", "causal", result ? smallCurve(result, scale) : ""));

  row.title = [subject.label, subject.detail, sourceText(subject)].filter(Boolean).join("\n");
  return row;
}

/**
 * Draws the rows up to `count` that are not there yet.
 * @param {Row[]} rows
 * @param {number} count
 * @param {number} scale
 */
function extendList(rows, count, scale) {
  const body = byId("rows");

  for (const row of rows.slice(body.children.length, count)) body.append(listRow(row, scale));
  byId("more").hidden = body.children.length === rows.length;
  byId("more").textContent =
      `Show more (${counted(rows.length - body.children.length, "row")} left)`;
}

/** @param {Column} column @param {boolean} isReversed */
function markSorted(column, isReversed) {
  for (const heading of Array.from(document.querySelectorAll("th"))) {
    const descends = (column === "gain" || column === "cpu") !== isReversed;

    if (heading.dataset.sort === column)
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    else
      heading.removeAttribute("aria-sort");
  }
}

/** @param {number} index Of the row that is chosen, or -1. */
function markChosen(index) {
  const [body, scroller] = [byId("rows"), byId("list-scroller")];
  const row = /** @type {HTMLElement | undefined} */ (body.children[index]);

  body.querySelectorAll("[aria-current]").forEach(other => other.removeAttribute("aria-current"));
  if (!row) return;
  row.setAttribute("aria-current", "true");
  // scrollIntoView() would also move a narrow page.
  scroller.scrollTop = Math.min(
      Math.max(scroller.scrollTop, row.offsetTop + row.offsetHeight - scroller.clientHeight),
      row.offsetTop - body.offsetTop);
}
