// The chosen line's file, coloured by gain or by CPU time.

const MOST_LINES_AROUND = 400;

const SOURCE_NOTES = {
  same: "",
  missing: "The source was not found. Run coz plot in its folder, or name that with --source-dir.",
  changed:
      "The file has changed since it was profiled, so figures may stand beside the wrong lines.",
  newer: "The file is newer than the program, so figures may stand beside the wrong lines.",
  guessed: "The file was found by its name alone, and may be another one.",
  omitted: "The source was left out of this page.",
};

/** The length of the folder that all the files are in, which tells none from another. */
const sharedFolderLength = (() => {
  let folder = profile.files.length ? profile.files[0].path.replace(/[^/]*$/, "") : "";

  for (const {path} of profile.files)
    while (!path.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
  return folder.length;
})();

/** @param {Row} row @param {boolean} byGain @param {number} scale */
function tintOf({subject, result}, byGain, scale) {
  const tint = (/** @type {string} */ colour, /** @type {number} */ strength) =>
      `rgb(var(--${colour}) / ${(0.06 + 0.44 * Math.min(strength, 1)).toFixed(2)})`;

  if (!byGain) return shownShare(subject) ? tint("heat", Number(shownShare(subject)) / scale) : "";
  if (!result) return "";
  if (!helpsOrHurts(result)) return tint("neutral", 0.1);
  return tint(result.verdict, Math.abs(Number(result.half[1])) / scale);
}

/** @param {SourceFile} file @param {number} line */
function visitsText(file, line) {
  const place = `/${file.path}:${line}`;
  const visits = profile.points.filter(point => place.endsWith(`/${point.place}`))
                     .map(point => `  ◀ ${counted(point.visits, "visit")}`);
  return [...new Set(visits)].join("");
}

/**
 * Without its text, a line is told by its function and its verdict.
 * @param {SourceFile} file
 * @param {number} line
 * @param {Row | undefined} row
 */
function sourceRow(file, line, row) {
  const description = row && !(line in file.lines)
      ? [row.subject.detail, hasGains && verdictText(row)].filter(Boolean).join(": ")
      : "";

  return element("tr", row ? "known" : "",
                 element("td", "number", row ? percent(shownShare(row.subject)) : ""),
                 element("td", "number causal", row ? resultText(row.result) : ""),
                 element("td", "number dim", String(line)),
                 element("td", "code", file.lines[line] || "",
                         element("span", "dim", description + visitsText(file, line))));
}

/** @param {Subject | undefined} subject */
function fileless(subject) {
  if (!subject) return "";
  return subject.unit === "thread"    ? "Choose a function to see its source."
      : subject.label.includes(" + ") ? "Choose one of these to see its source."
                                      : "It has no debug info. Build it with -g.";
}

/** @param {Row} row */
function chooseInSource({subject}) {
  const {scrollTop} = byId("source-scroller");
  const isHidden = state.view === "ranking" && !currentRows().some(row => row.subject === subject);

  go({row: keyOf(subject), ...(isHidden ? {unit: "line", search: ""} : {})});
  byId("source-scroller").scrollTop = scrollTop;
}

/**
 * @param {Answer} answer
 * @param {Subject} subject
 * @param {SourceFile} file
 * @param {boolean} byGain
 */
function drawLines(answer, subject, file, byGain) {
  const rows = answer.rows.filter(row => row.subject.unit === "line");
  const scale =
      byGain ? answer.scales.line : largest(rows.map(row => Number(shownShare(row.subject))));
  const known = new Map(
      rows.filter(row => row.subject.file === subject.file).map(row => [row.subject.line, row]));
  const all =
      [...new Set([...Object.keys(file.lines).map(Number), ...known.keys(), subject.line])].sort(
          (a, b) => a - b);
  const place = all.indexOf(subject.line);
  const lines = all.slice(Math.max(place - MOST_LINES_AROUND, 0), place + MOST_LINES_AROUND);

  lines.forEach((line, i) => {
    const row = known.get(line);
    const made = sourceRow(file, line, row);

    if (i && line > lines[i - 1] + 1 && line in file.lines)
      byId("source").append(element("tr", "", element("td", "number dim", "⋮")));
    if (row) made.style.background = tintOf(row, byGain, scale);
    if (row) made.addEventListener("click", () => chooseInSource(row));
    if (line === subject.line) made.setAttribute("aria-current", "true");
    byId("source").append(made);
  });
}

/** A function is shown at its best line. A new view redraws it, since that moves the panel. */
const drawSource = remembered((/** @type {Answer} */ answer,
                               /** @type {Subject | undefined} */ chosen,
                               /** @type {string} */ colour, /** @type {string} */ _view) => {
  const [body, scroller] = [byId("source"), byId("source-scroller")];
  const subject =
      (chosen && chosen.unit === "function" && inUnit(chosen, "line", answer)) || chosen;
  const file = subject && subject.file !== null ? profile.files[subject.file] : undefined;

  body.replaceChildren();
  say("source-title", file ? file.path.slice(sharedFolderLength) : "Source");
  byId("source-title").title = file ? file.path : "";
  byId("source-heading").hidden = !file;
  say("source-note", file ? SOURCE_NOTES[file.state] : fileless(subject));
  if (!subject || !file) return;
  byId("code-heading").textContent = Object.keys(file.lines).length ? "Source" : "Function";
  drawLines(answer, subject, file, colour === "gain");
  scroller.scrollTop = /** @type {HTMLElement} */ (body.querySelector("[aria-current]")).offsetTop -
      scroller.clientHeight / 3;
});
