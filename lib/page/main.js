// What is chosen, and the controls and keys that change it.

const search = /** @type {HTMLInputElement} */ (byId("search"));
const [pointMenu, unitMenu, colourMenu] =
    ["point", "unit", "colour"].map(id => /** @type {HTMLSelectElement} */ (byId(id)));

/** @type {State} */
const state = {
  all: [],
  listed: [],
  chosen: undefined,
  column: profile.results.length ? "gain" : "cpu",
  isReversed: false,
  scale: 1,
};

function unit() {
  return /** @type {Unit} */ (unitMenu.value);
}

function showSource() {
  const lines = state.all.filter(row => row.subject.unit === "line");
  drawSource(lines, state.chosen && state.chosen.subject, colourMenu.value === "gain", reveal);
}

/** @param {Row | undefined} row */
function choose(row) {
  const index = row ? state.listed.indexOf(row) : -1;

  state.chosen = row;
  extendList(state.listed, Math.max(index + 1, ROWS_AT_ONCE), state.scale);
  markChosen(index);
  drawCurve(row, state.scale);
  drawScatter(state.listed, row, state.scale, choose);
  showSource();
}

/**
 * Chooses a row that the list may be hiding.
 * @param {Row} row
 */
function reveal(row) {
  const {scrollTop} = byId("source-scroller");

  state.chosen = row;
  if (state.listed.includes(row)) {
    choose(row);
  } else {
    [search.value, unitMenu.value] = ["", row.subject.unit];
    showList();
  }
  byId("source-scroller").scrollTop = scrollTop;
}

function showHeader() {
  const point = profile.points[pointMenu.selectedIndex];
  const decoys = state.all.flatMap(
      ({subject, result}) =>
          subject.unit === unit() && result && result.decoy ? [result.decoy] : []);
  const notes = [...decoys.slice(0, 3), ...profile.warnings.map(warning => warning.message)];

  byId("conclusion").textContent = profile.results.length ? point.conclusions[unit()]
      : profile.subjects.length                           ? "Where the CPU time goes"
                                                          : "The profile is empty";
  byId("evidence").textContent = [
    profile.command, point && `${point.title}: ${counted(point.visits, "visit")}`, profile.evidence
  ].filter(Boolean).join(" · ");
  byId("notes").replaceChildren(...notes.map(note => element("li", "", note)));
  byId("label-heading").textContent = unit() === "line" ? "Line" : "Function";
  byId("detail-heading").textContent = unit() === "line" ? "Function" : "At";
}

/**
 * The row that the conclusion names.
 * @param {Row[]} rows
 */
function firstOfNote(rows) {
  const withVerdict = (/** @type {Verdict} */ verdict) =>
      rows.filter(row => row.result && row.result.verdict === verdict);
  return withVerdict("helps")[0] || withVerdict("hurts").sort(ORDERS.cpu)[0] || rows[0];
}

function showList() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const ofUnit = state.all.filter(row => row.subject.unit === unit());
  const order = ORDERS[state.column];
  const subject = state.chosen && state.chosen.subject;

  state.scale = gainScale(ofUnit);
  state.listed = ofUnit.filter(row => !words.length || matches(row, words))
                     .sort((a, b) => state.isReversed ? order(b, a) : order(a, b));
  byId("rows").replaceChildren();
  byId("empty").hidden = state.listed.length > 0;
  byId("empty").textContent =
      ofUnit.length ? "Nothing matches the search." : `The profile has no ${unit()}s.`;
  markSorted(state.column, state.isReversed);
  showHeader();
  choose(state.listed.find(row => row.subject === subject) || firstOfNote(state.listed));
}

function showPoint() {
  state.all = rowsFor(pointMenu.selectedIndex);
  showList();
}

/** @param {Column} column */
function sortBy(column) {
  state.isReversed = column === state.column && !state.isReversed;
  state.column = column;
  showList();
  choose(state.listed[0]);
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light" : "Dark";
}

function switchTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
}

/** @param {number} step */
function move(step) {
  const index = state.chosen ? state.listed.indexOf(state.chosen) : 0;
  choose(state.listed[Math.min(Math.max(index + step, 0), state.listed.length - 1)]);
}

/** @param {HTMLSelectElement} menu */
function advance(menu) {
  if (!menu.offsetParent) return;
  menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
  menu.dispatchEvent(new Event("change"));
}

function sortByNext() {
  const columns =
      /** @type {Column[]} */ (Object.keys(ORDERS))
          .filter(column => profile.results.length || (column !== "gain" && column !== "verdict"));
  sortBy(columns[(columns.indexOf(state.column) + 1) % columns.length]);
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  j: () => move(1),
  k: () => move(-1),
  Home: () => move(-Infinity),
  End: () => choose(state.listed[byId("rows").children.length - 1]),
  "/": () => search.focus(),
  s: sortByNext,
  p: () => advance(pointMenu),
  f: () => advance(unitMenu),
  c: () => advance(colourMenu),
  t: switchTheme,
  "?": () => byId("keys").toggleAttribute("open"),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const {key, target} = event;
  const action = KEYS[key];
  // A menu and the source use the arrows themselves, and the search box uses all but them.
  const isTaken = target === search
      ? !key.startsWith("Arrow")
      : (target instanceof HTMLSelectElement || target === byId("source-scroller")) &&
          key.length > 1;

  if (target === search && (key === "Enter" || key === "Escape")) {
    if (key === "Escape") search.value = "";
    search.blur();
    showList();
  } else if (action && !isTaken && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
}

function listen() {
  document.addEventListener("keydown", onKey);
  window.addEventListener("resize", () => choose(state.chosen));
  search.addEventListener("input", showList);
  pointMenu.addEventListener("change", showPoint);
  unitMenu.addEventListener("change", showList);
  colourMenu.addEventListener("change", showSource);
  byId("theme").addEventListener("click", switchTheme);
  byId("more").addEventListener(
      "click",
      () => extendList(state.listed, byId("rows").children.length + 5 * ROWS_AT_ONCE, state.scale));
  byId("rows").addEventListener("click", event => {
    const row = /** @type {Element} */ (event.target).closest("tr");
    if (row) choose(state.listed[row.sectionRowIndex]);
  });
  for (const heading of Array.from(document.querySelectorAll("th"))) {
    if (heading.dataset.sort)
      heading.addEventListener("click", () => sortBy(/** @type {Column} */ (heading.dataset.sort)));
  }
}

function start() {
  const best = profile.results.find(result => result.verdict === "helps");
  const first = profile.results.length
      ? profile.subjects[profile.results[0].subject]
      : profile.subjects.find(subject => subject.unit === "line") || profile.subjects[0];

  document.title = profile.command ? `${profile.command} – causal profile` : document.title;
  document.body.classList.toggle("times-only", profile.results.length === 0);
  document.body.classList.toggle("no-functions",
                                 profile.subjects.every(subject => !subject.detail));
  /** @type {HTMLElement} */ (unitMenu.parentElement).hidden =
      new Set(profile.subjects.map(subject => subject.unit)).size < 2;
  pointMenu.append(...profile.points.map(point => new Option(point.title)));
  /** @type {HTMLElement} */ (pointMenu.parentElement).hidden = profile.points.length < 2;
  pointMenu.selectedIndex = best ? best.point : 0;
  unitMenu.value = first ? first.unit : "line";
  colourMenu.value = profile.results.length ? "gain" : "cpu";
  setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
  listen();
  showPoint();
}

start();
