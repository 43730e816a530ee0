// The ranked list.

const ROWS_AT_ONCE = 100;
const MOST_UNSAMPLED = 300;
const VERDICT_ORDER = ["helps", "hurts", "no effect", "unsure", "not tested", "not sampled"];
const byName = new Intl.Collator("en", {numeric: true}).compare;

/** @param {Row} row */
function verdictText({subject, result}) {
  return result ? result.verdict : subject.isUnsampled ? "not sampled" : "not tested";
}

/** @param {Row} row */
function gainOf({result}) {
  return result ? result.half[1] : null;
}

/** @type {Record<Column, (a: Row, b: Row) => number>} */
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  label: (a, b) => byName(a.subject.label, b.subject.label),
  detail: (a, b) => byName(a.subject.detail, b.subject.detail),
  cpu: (a, b) => Number(shownShare(b.subject)) - Number(shownShare(a.subject)),
  gain: (a, b) => Number(gainOf(b)) - Number(gainOf(a)),
  verdict: (a, b) => VERDICT_ORDER.indexOf(verdictText(a)) - VERDICT_ORDER.indexOf(verdictText(b)),
};

/** @param {string} sort */
function columnOf(sort) {
  return /** @type {Column} */ (sort.replace("-", ""));
}

/** @param {Row[]} rows Those of every line. @param {string[]} words @returns {Row[]} */
function unsampledMatches(rows, words) {
  const sampled = new Set(rows.map(({subject}) => `${subject.file}:${subject.line}`));
  /** @type {Row[]} */
  const found = [];

  profile.files.forEach(({lines}, file) => {
    for (const [line, text] of Object.entries(lines)) {
      const lower = String(text).toLowerCase();

      if (found.length < MOST_UNSAMPLED && words.every(word => lower.includes(word)) &&
          !sampled.has(`${file}:${line}`))
        found.push({subject: unsampledLine(file, Number(line)), result: undefined, rank: 1e9});
    }
  });
  return found;
}

/** @param {Answer} answer @param {string} unit @param {string} search */
function searchRows(answer, unit, search) {
  const words = wordsOf(search);
  const rows = answer.rows.filter(row => row.subject.unit === unit);

  if (!words.length) return rows;

  const functions = unit === "function" ? matchingFunctions(words) : new Set();
  const found = rows.filter(row => functions.has(row.subject) ||
                                matches(row.subject, words, verdictText(row)));
  return unit === "line" ? [...found, ...unsampledMatches(rows, words)] : found;
}

const listedRows = remembered((/** @type {Answer} */ answer, /** @type {string} */ unit,
                               /** @type {string} */ search, /** @type {string} */ sort) => {
  const [column, sign] = [columnOf(sort), sort.startsWith("-") ? -1 : 1];
  const isBlank = (/** @type {Row} */ row) => Number(column === "gain" && gainOf(row) === null);

  return searchRows(answer, unit, search)
      .sort((a, b) => isBlank(a) - isBlank(b) || sign * ORDERS[column](a, b));
});

/** @param {Row} row @param {number} scale */
function listRow(row, scale) {
  const {subject, result} = row;
  const detail = subject.isUnsampled ? subject.detail : shortName(subject.detail, LONGEST_NAME);
  const name = element("td", "name", element("div", "", shortName(subject.label, LONGEST_NAME)));
  const verdict =
      element("td", `causal verdict ${verdictClass(result) || "dim"}`, verdictText(row));
  const made = element(
      "tr", subject.passesOn ? "passes-on" : "",
      element("td", "number causal rank dim", result ? String(row.rank) : ""), name,
      element("td", "name dim detail", element("div", "", detail)),
      element("td", "number share", percent(shownShare(subject))),
      element("td", `number causal gain ${verdictClass(result)}`, resultText(result)), verdict,
      element("td", "causal small-curve", result ? smallCurve(result, scale) : ""));

  // A narrow list shows these beneath the name, in place of their columns.
  name.dataset.detail = detail;
  name.dataset.share = `${percent(shownShare(subject))} CPU`;
  made.title = [subject.label, subject.detail, sourceText(subject)].filter(Boolean).join("\n");
  if (result) verdict.title = `${VERDICTS[result.verdict]} It is ${basisText(result)}.`;
  verdict.classList.toggle("inferred", Boolean(result && !result.counts.length));
  return made;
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

function markSorted() {
  const column = columnOf(state.sort);
  const descends = (column === "gain" || column === "cpu") !== state.sort.startsWith("-");

  for (const heading of Array.from(byId("ranking").querySelectorAll("th"))) {
    if (heading.dataset.sort === column)
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    else
      heading.removeAttribute("aria-sort");
  }
}

const startList = remembered((/** @type {Row[]} */ rows, /** @type {number} */ scale) => {
  byId("rows").replaceChildren();
  byId("list-scroller").scrollTop = 0;
  extendList(rows, ROWS_AT_ONCE, scale);
  say("empty", !rows.length && (state.search ? "Nothing matches the search." : "Nothing to rank."));
  say("label-heading", state.unit === "function" ? "Function" : "Line");
  say("detail-heading", state.unit === "function" ? "At" : "Function");
  markSorted();
});

/** It leaves the list alone while the choice stays, so a new order shows from its top. */
const scrollToRow = remembered((/** @type {Subject} */ subject) => {
  const [body, scroller, rows] = [byId("rows"), byId("list-scroller"), currentRows()];
  const index = rows.findIndex(row => row.subject === subject);

  extendList(rows, index + 1, listScale());

  const row = /** @type {HTMLElement} */ (body.children[index]);
  // scrollIntoView() would also move a narrow page.
  scroller.scrollTop = Math.min(
      Math.max(scroller.scrollTop, row.offsetTop + row.offsetHeight - scroller.clientHeight),
      row.offsetTop - body.offsetTop);
});

function listScale() {
  return currentAnswer().scales[state.unit];
}

function currentRows() {
  return listedRows(currentAnswer(), state.unit, state.search, state.sort);
}

/** @returns {Row | undefined} */
function chosenRow() {
  const [answer, rows] = [currentAnswer(), currentRows()];
  const subject = chosenSubject(answer);
  // Unless the reader has chosen it, a subject of the other unit is no reason to leave the top.
  const wanted = state.row ? inUnit(subject, state.unit, answer) : subject;

  return rows.find(row => row.subject.isUnsampled && row.subject.label === state.row) ||
      rows.find(row => row.subject === wanted) || firstOfNote([...rows].sort(ORDERS.rank));
}

/** @returns {Choice} */
function drawRanking() {
  const [body, rows, chosen] = [byId("rows"), currentRows(), chosenRow()];

  startList(rows, listScale());
  if (chosen) scrollToRow(chosen.subject);
  Array.from(body.children).forEach((row, i) => {
    if (rows[i] === chosen)
      row.setAttribute("aria-current", "true");
    else
      row.removeAttribute("aria-current");
  });
  if (hasGains) drawScatter(rows, chosen, listScale());
  return chosen || {subject: undefined, result: undefined};
}

/** @param {string} column */
function sortBy(column) {
  go({sort: column === state.sort ? `-${column}` : column});
}

function listenToList() {
  byId("more").addEventListener("click", () => {
    extendList(currentRows(), byId("rows").children.length + 5 * ROWS_AT_ONCE, listScale());
    draw();
  });
  byId("rows").addEventListener("click", event => {
    const row = /** @type {Element} */ (event.target).closest("tr");
    if (row) chooseSubject(currentRows()[row.sectionRowIndex].subject);
  });
  for (const heading of Array.from(byId("ranking").querySelectorAll("th"))) {
    const {sort} = heading.dataset;
    if (sort) heading.addEventListener("click", () => sortBy(sort));
  }
}
