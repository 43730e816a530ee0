// What is chosen. It lives in the address, so a reload, Back and a link all show the same.

/** The first is that of the best advice, or else one that has results. */
const UNITS = (() => {
  const advised = profile.points.filter(point => point.isLeading).map(point => point.best);
  const ranked = [...advised, ...profile.results.map(result => result.subject)].map(
      subject => subject === null ? "" : profile.subjects[subject].unit);
  const known =
      ["line", "function"].filter(unit => profile.subjects.some(each => each.unit === unit));

  return [...new Set([...ranked, ...known])].filter(unit => known.includes(unit));
})();
const COLUMNS =
    hasGains ? ["rank", "label", "detail", "cpu", "gain", "verdict"] : ["cpu", "label", "detail"];
const pointKeys = distinct(profile.points.map(point => point.title));

/** @param {Point | undefined} point Gives the views that have something to show, in order. */
function viewsOf(point) {
  return Object
      .entries({
        change: point && point.change,
        flame: profile.stacks.length,
        ranking: true,
        time: profile.subjects.length,
        latency: point && point.latencies,
        plan: point && point.plan
      })
      .flatMap(([view, content]) => content ? [view] : []);
}

/** @param {URLSearchParams} given @returns {State} */
function stateFrom(given) {
  const oneOf = (/** @type {string} */ name, /** @type {string[]} */ allowed) =>
      allowed.find(value => value === given.get(name)) || allowed[0] || "";
  const leading = pointKeys.filter((_, i) => profile.points[i].isLeading);
  const point = oneOf("point", [...leading, ...pointKeys]);

  return {
    view: oneOf("view", viewsOf(profile.points[pointKeys.indexOf(point)])),
    point,
    search: given.get("search") || "",
    row: given.get("row") || "",
    unit: oneOf("unit", UNITS),
    sort: oneOf("sort", COLUMNS.flatMap(column => [column, `-${column}`])),
    width: oneOf("width", hasGains ? ["time", "cpu", "gain"] : ["time", "cpu"]),
    form: oneOf("form", ["down", "inverted"]),
    zoom: given.getAll("zoom"),
    frame: given.getAll("frame"),
    colour: oneOf("colour", hasGains ? ["gain", "cpu"] : ["cpu"]),
    theme: oneOf("theme", ["", "light", "dark"]),
  };
}

const usualState = stateFrom(new URLSearchParams());

function stateInAddress() {
  return stateFrom(new URLSearchParams(location.hash.slice(1)));
}

/** @param {State} chosen Gives what differs from the usual. */
function addressOf(chosen) {
  const usual = new Map(Object.entries(usualState));

  return new URLSearchParams(Object.entries(chosen).flatMap(
      ([name, value]) => value === usual.get(name) ? [] : [value].flat().map(one => [name, one])));
}

let state = stateInAddress();
let historyTimer = 0;

/** @param {boolean} isStep */
function writeAddress(isStep) {
  const address = addressOf(state).toString();

  clearTimeout(historyTimer);
  // The view that the page opened with has no state, and is always kept for Back.
  if (address !== location.hash.slice(1))
    history[isStep || !history.state ? "pushState" : "replaceState"]("chosen", "", `#${address}`);
}

/**
 * @param {Partial<State>} change
 * @param {"step" | "adjustment" | "repeat"} kind Back undoes a step, with its adjustments.
 */
function go(change, kind = "step") {
  state = stateFrom(addressOf({...state, ...change}));
  // Browsers refuse to write their history as often as a key that is held down repeats.
  if (kind === "repeat") {
    clearTimeout(historyTimer);
    historyTimer = setTimeout(() => writeAddress(false), 200);
  } else {
    writeAddress(kind === "step");
  }
  draw();
}

/** @param {Subject} subject @param {"step" | "adjustment" | "repeat"} [kind] */
function chooseSubject(subject, kind) {
  go({row: keyOf(subject), zoom: []}, kind);
}

/** @returns {Point | undefined} */
function chosenPoint() {
  return profile.points[pointKeys.indexOf(state.point)];
}

/**
 * The one in the address, or else the one that the conclusion names.
 * @param {Answer} answer
 * @returns {Subject | undefined}
 */
function chosenSubject(answer) {
  const point = chosenPoint();
  const best = point && point.best !== null ? profile.subjects[point.best] : undefined;
  const first = () => firstOfNote(answer.rows.filter(row => row.subject.unit === state.unit));

  return subjectsByKey.get(state.row) || best || (first() || {}).subject;
}
