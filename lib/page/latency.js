// How long requests take, beside how long they would take, or took before a change.

// The histogram shows the range in which all but this share of the requests lie.
const OUTLIERS = 0.001;
const BARS = 70;
const PERCENTILES = [0, 0.5, 0.9, 0.99, 0.999, 0.9999];

/** @typedef {{name: string, look: string, histogram: Histogram}} Series */

/**
 * The binary logarithm of the latency that this share of the requests stay below.
 * @param {Histogram} histogram
 * @param {number} share
 */
function quantileOf({first, counts, binsPerOctave}, share) {
  let left = share * sum(counts);
  let bin = 0;

  while (bin + 1 < counts.length && (left > counts[bin] || !counts[bin])) left -= counts[bin++];
  return (first + bin + Math.min(left / counts[bin], 1)) / binsPerOctave;
}

/**
 * The share of the requests in each step of that many bins.
 * @param {Histogram} histogram
 * @param {number} begin
 * @param {number} step
 * @param {number} count
 */
function sharesOf({first, counts}, begin, step, count) {
  const total = sum(counts);
  const place = (/** @type {number} */ bar) => Math.max(begin + bar * step - first, 0);

  return Array.from({length: count}, (_, i) => sum(counts.slice(place(i), place(i + 1))) / total);
}

/** @param {Series[]} all @param {number} low @param {number} high @param {number} most */
function ticksBetween(all, low, high, most) {
  return durationTicks(2 ** -largest(all.map(({histogram}) => -quantileOf(histogram, low))),
                       2 ** largest(all.map(({histogram}) => quantileOf(histogram, high))), most);
}

/** @param {Series[]} all */
function drawHistogram(all) {
  const chart = byId("histogram");
  const ticks = ticksBetween(all, OUTLIERS, 1 - OUTLIERS, Math.max(chart.clientWidth / 90, 3));
  const {binsPerOctave} = all[0].histogram;
  const [begin, end] =
      [ticks[0], ticks[ticks.length - 1]].map(({value}) => Math.round(value * binsPerOctave));
  const step = Math.ceil((end - begin) / BARS);
  const shares =
      all.map(({histogram}) => sharesOf(histogram, begin, step, Math.ceil((end - begin) / step)));
  const {x, y} = drawAxes(chart, ticks, percentTicks(roundSteps(0, largest(shares.flat()) || 1, 5)),
                          "Latency", "Share of the requests");

  all.forEach(({look}, i) => {
    const edge = (/** @type {number} */ bar) => x((begin + bar * step) / binsPerOctave);
    const tops =
        shares[i].flatMap((share, bar) => [[edge(bar), y(share)], [edge(bar + 1), y(share)]]);
    const points = pointsText([[edge(0), y(0)], ...tops, [edge(shares[i].length), y(0)]]);

    chart.append(shape("polygon", {class: `histogram ${look}`, points}));
  });
}

/** @param {number} share Gives its place on a scale that stretches the tail. */
function nines(share) {
  return -Math.log10(1 - share);
}

/** @param {Series[]} all */
function drawPercentiles(all) {
  const chart = byId("percentiles");
  const fewest = -largest(all.map(({histogram}) => -sum(histogram.counts)));
  const shares = PERCENTILES.filter(share => share <= 0.9 || fewest * (1 - share) >= 3);
  const last = shares[shares.length - 1];
  const ticks = percentTicks(shares).map(({value, text}) => ({value: nines(value), text}));
  const {x, y} = drawAxes(chart, chart.clientWidth < 500 ? [ticks[0], ...ticks.slice(2)] : ticks,
                          ticksBetween(all, 0.02, last, 5), "Percentile", "");

  for (const {look, histogram} of all) {
    const corners = Array.from({length: 100}, (_, i) => nines(last) * (i + 1) / 100)
                        .map(at => [x(at), y(quantileOf(histogram, 1 - 10 ** -at))]);
    chart.append(shape("polyline", {class: `fit ${look}`, points: pointsText(corners)}));
  }
}

/** @param {Series[]} all */
function fillLatencies(all) {
  const rows =
      all.map(({name, histogram: {metrics, counts}}) => [name, ...metrics.map(durationText),
                                                         sum(counts).toLocaleString("en")]);
  const gains = all.length < 2 ? [] : all[0].histogram.metrics.map((first, i) => {
    const second = all[1].histogram.metrics[i];
    return first && second ? signedPercent(1 - second / first) : "–";
  });

  fillTable("latency-table", ["", ...METRICS, "Requests"],
            gains.length ? [...rows, ["Raw gain", ...gains, ""]] : rows);
  fillLegend("latency-legend", all.map(({look, name}) => [look, name]));
}

/**
 * That of the chosen subject, or of its function or line, or else the best that was tried.
 * @param {Trial[]} trials
 * @param {Answer} answer
 * @returns {Trial | undefined}
 */
function chosenTrial(trials, answer) {
  const chosen = chosenSubject(answer);

  return [chosen, ...["line", "function"].map(unit => inUnit(chosen, unit, answer))]
             .map(subject => trials.find(trial => profile.subjects[trial.subject] === subject))
             .find(Boolean) ||
      trials[0];
}

/** @param {Point} point @param {Answer} answer Gives them best first. */
function trialsOf(point, answer) {
  const sureGain = (/** @type {Trial} */ trial) => {
    const {result} = choiceOf(profile.subjects[trial.subject], answer);
    return result ? Number(result.half[2]) : -1;
  };
  return [...point.distributions].sort((a, b) => sureGain(b) - sureGain(a));
}

/** @param {Trial | undefined} trial @param {Point} point @param {Answer} answer */
function trialNote(trial, point, answer) {
  if (!trial)
    return "No line or function was tried on enough requests for a prediction. Run for longer.";

  const {result} = choiceOf(profile.subjects[trial.subject], answer);
  return "These are the requests of its trials, by the virtual clock, and of the baselines between " +
      "them. Raw gains have no interval." +
      (result ? ` ${point.title}, from all the trials: ${resultText(result)} at 50% faster (${
                    result.verdict}).`
              : "");
}

/** @param {Point} point @param {Histogram} measured @param {Answer} answer */
function drawLatency(point, measured, answer) {
  const [menu, before] = [menuOf("trial"), point.change && point.change.latenciesBefore];
  const trials = before ? [] : trialsOf(point, answer);
  const trial = chosenTrial(trials, answer);
  const named = before ? {Before: before, After: measured}
      : trial          ? {Now: trial.now, Predicted: trial.predicted}
                       : {Now: measured};
  const all = Object.entries(named).map(([name, histogram], i) =>
                                            ({name, histogram, look: i ? "second" : "first"}));

  menu.replaceChildren(
      ...trials.map(({subject, speedup}) => new Option(
                        `${profile.subjects[subject].label}, by ${wholePercent(speedup)}`,
                        subjectKeys[subject], false, subject === (trial || {}).subject)));
  /** @type {HTMLElement} */ (menu.parentElement).hidden = !trial;
  drawHistogram(all);
  drawPercentiles(all);
  fillLatencies(all);
  say("latency-note",
      before ? "Both are measured, on the requests that no trial touched."
             : trialNote(trial, point, answer));
}
