// A result's gain at each speedup.

const CURVE_STEPS = 20;

/**
 * @param {Gain[]} fit At even steps from 0 to 1.
 * @param {number} speedup
 * @returns {Gain}
 */
function gainAt(fit, speedup) {
  const place = speedup * (fit.length - 1);
  const step = Math.min(Math.floor(place), fit.length - 2);
  const [from, to] = fit.slice(step);
  const part = (/** @type {1 | 2 | 3} */ i) => from[i] === null || to[i] === null
      ? null
      : Number(from[i]) + (Number(to[i]) - Number(from[i])) * (place - step);
  return [speedup, part(1), part(2), part(3)];
}

/** @param {Result} result Gives 0 if it has none. */
function lastExperiment({measured}) {
  return Math.max(0, largest(measured.map(([speedup]) => Number(speedup))));
}

/**
 * With no pool of other trials, nothing speaks for a speedup past its own and the ranking's.
 * @param {Result} result
 */
function curveEnd(result) {
  return profile.isPooled ? 1 : Math.max(lastExperiment(result), 0.5);
}

/**
 * Many corners keep a line straight where the edge of the chart cuts it.
 * @param {Result} result
 * @param {number} from
 * @param {number} to
 */
function gainsBetween({fit}, from, to) {
  const steps = Array.from({length: CURVE_STEPS}, (_, i) => i / CURVE_STEPS);
  return [from, ...steps.filter(step => step > from && step < to), to].map(at => gainAt(fit, at));
}

/**
 * The fitted line in its band. It is dashed where no experiment of its own reaches.
 * @param {Result} result
 * @param {Scales} scales
 */
function fitShapes(result, {x, y}) {
  const corners = (/** @type {Gain[]} */ gains, /** @type {1 | 2 | 3} */ part) => gains.flatMap(
      gain => gain[part] === null ? [] : [[x(Number(gain[0])), y(Number(gain[part]))]]);
  const [tested, end] = [lastExperiment(result), curveEnd(result)];
  const all = gainsBetween(result, 0, end);
  const line = (/** @type {string} */ look, /** @type {number} */ from, /** @type {number} */ to) =>
      from < to
      ? [shape("polyline",
               {class: look, points: pointsText(corners(gainsBetween(result, from, to), 1))})]
      : [];

  return [
    shape("polygon",
          {class: "band", points: pointsText([...corners(all, 3), ...corners(all, 2).reverse()])}),
    ...line("fit", 0, tested), ...line("fit untested", tested, end)
  ];
}

/** @param {Result} result @param {number} scale The gain at 50% that fills it. */
function smallCurve(result, scale) {
  const [low, high] = result.verdict === "hurts" ? [-2 * scale, 0] : [-0.2 * scale, 2 * scale];

  return shape("svg", {viewBox: "0 0 64 20", class: verdictClass(result), "aria-hidden": "true"},
               ...fitShapes(result, {x: scaleFor(0, 1, 1, 63), y: scaleFor(low, high, 19, 1)}));
}

/** @param {Result} result @param {Scales} scales */
function measuredShapes(result, {x, y}) {
  return result.measured.flatMap(([speedup, value, low, high], i) => {
    const tip = `${wholePercent(speedup)} faster: a median of ${percent(value)} in ` +
        counted(result.counts[i], "experiment");
    const [cx, r] = [x(Number(speedup)), Math.min(2 + Math.sqrt(result.counts[i]) / 2, 5)];
    const dot =
        shape("circle", {class: "dot", cx, cy: y(Number(value)), r}, shape("title", {}, tip));

    if (value === null) return [];
    return low === null || high === null
        ? [dot]
        : [shape("line", {class: "whisker", x1: cx, x2: cx, y1: y(low), y2: y(high)}), dot];
  });
}

/** @param {Result} result */
function dotsText({measured, fit}) {
  const isOutside = measured.some(([speedup, value]) => {
    const [, , low, high] = gainAt(fit, Number(speedup));
    return value !== null && low !== null && high !== null && (value < low || value > high);
  });

  if (!measured.length) return "";
  return "Dots are raw medians, with their middle halves." +
      (isOutside ? " They can miss the band, which takes out drift and draws on more trials." : "");
}

/** @param {Result} result */
function reachText(result) {
  const tested = lastExperiment(result);
  return tested > 0 && tested < 1 ? `No experiment went past ${wholePercent(tested)}.` : "";
}

/** @param {Subject | undefined} subject */
function untestedText(subject) {
  if (!subject) return "";
  if (subject.isUnsampled) return "No sample fell on this line.";
  return `Not tested. Run for longer, or use --fixed-${
      subject.unit === "line" ? "line" : "function"}.`;
}

/** @param {Choice} choice @param {number} scale */
function drawCurve({subject, result, title, note}, scale) {
  const chart = byId("curve");

  say("curve-title",
      title || (subject ? `If ${shortName(subject.label, LONGEST_NAME)} were faster` : "Curve"));
  if (!result) {
    chart.replaceChildren();
    say("curve-text", note || untestedText(subject));
    return;
  }
  // The text comes first, since the chart gets the room that it leaves.
  say("curve-text", `At 50% faster: ${resultText(result)}, ${basisText(result)}.`,
      `“${result.verdict}”: ${VERDICTS[result.verdict].replace(/^./, one => one.toLowerCase())}`,
      subject && subject.passesOn && "Most of that is in the code that it calls.",
      result.knee !== null && `Past ${wholePercent(result.knee)} it gains no more.`,
      reachText(result), dotsText(result));

  const gains = [
    ...gainsBetween(result, 0, curveEnd(result)).flatMap(gain => gain.slice(1)),
    ...result.measured.map(gain => gain[1])
  ].map(Number);
  // Never finer than the best line's scale, so that noise does not look like a slope.
  const ticks = roundSteps(-largest([0, ...gains.map(gain => -gain)]),
                           Math.min(largest([Math.min(scale, 0.1), ...gains]), 1), 5);
  const scales = drawAxes(chart, percentTicks([0, 0.25, 0.5, 0.75, 1]), percentTicks(ticks),
                          "Speedup", "Gain, 95% band");

  chart.append(shape("g", {class: verdictClass(result)}, ...fitShapes(result, scales),
                     ...measuredShapes(result, scales)));
}
