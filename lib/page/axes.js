// The frame of a chart.

/**
 * In pixels, so that the text has one size in any window.
 * @param {Element} chart
 * @returns {Area}
 */
function plotArea(chart) {
  return {left: 62, right: chart.clientWidth - 24, top: 14, bottom: chart.clientHeight - 42};
}

/**
 * Round steps that cover a range.
 * @param {number} low
 * @param {number} high
 */
function roundSteps(low, high, most = 6) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
  const first = Math.floor(low / step + 1e-9);
  return Array.from({length: Math.ceil(high / step - 1e-9) - first + 1},
                    (_, i) => (first + i) * step);
}

/** @param {number[]} shares @returns {Tick[]} */
function percentTicks(shares) {
  return shares.map(value => ({value, text: `${Number((100 * value).toFixed(2))}%`}));
}

/**
 * For a scale of logarithms, which the values are.
 * @param {number} shortest In nanoseconds.
 * @param {number} longest
 * @param {number} most
 * @returns {Tick[]}
 */
function durationTicks(shortest, longest, most) {
  const decades = Math.log10(longest / shortest);
  const factors = 6 * decades + 2 <= most ? [1, 1.5, 2, 3, 5, 7]
      : 3 * decades + 1 <= most           ? [1, 2, 5]
                                          : [1];
  const stride = Math.ceil((decades + 0.01) / most);
  const all =
      Array.from({length: 16}, (_, i) => factors.map(each => each * 10 ** (i * stride))).flat();

  return all.filter((_, i) => all[i + 1] > shortest && !(all[i - 1] > longest))
      .map(value => ({value: Math.log2(value), text: durationText(value)}));
}

/**
 * Values outside the range stay at the edge.
 * @param {number} low
 * @param {number} high
 * @param {number} from
 * @param {number} to
 */
function scaleFor(low, high, from, to) {
  return (/** @type {number} */ value) =>
             from + (to - from) * Math.min(Math.max((value - low) / (high - low), 0), 1);
}

/** @param {Tick[]} ticks @param {number} from @param {number} to */
function scaleOfTicks(ticks, from, to) {
  return scaleFor(ticks[0].value, ticks[ticks.length - 1].value, from, to);
}

/**
 * Level lines with their values, and the scale that they make.
 * @param {Element} chart
 * @param {Tick[]} ticks
 * @param {Area} area
 */
function drawLevels(chart, ticks, area) {
  const y = scaleOfTicks(ticks, area.bottom, area.top);

  for (const {value, text} of ticks) {
    const ends = {x1: area.left, x2: area.right, y1: y(value), y2: y(value)};
    chart.append(shape("line", {class: value ? "grid" : "axis", ...ends}),
                 shape("text", {x: area.left - 6, y: y(value) + 4, "text-anchor": "end"}, text));
  }
  return y;
}

/**
 * @param {Element} chart
 * @param {Tick[]} xTicks
 * @param {Tick[]} yTicks
 * @param {string} xTitle
 * @param {string} yTitle
 * @returns {Scales}
 */
function drawAxes(chart, xTicks, yTicks, xTitle, yTitle) {
  const area = plotArea(chart);
  const x = scaleOfTicks(xTicks, area.left, area.right);
  const centred = {"text-anchor": "middle"};

  chart.replaceChildren(
      ...xTicks.map(({value, text}) =>
                        shape("text", {x: x(value), y: area.bottom + 17, ...centred}, text)),
      shape("text", {x: (area.left + area.right) / 2, y: area.bottom + 36, ...centred}, xTitle),
      shape("text",
            {transform: `translate(11 ${(area.top + area.bottom) / 2}) rotate(-90)`, ...centred},
            yTitle));
  return {x, y: drawLevels(chart, yTicks, area)};
}

/** @param {number[][]} corners */
function pointsText(corners) {
  return corners.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");
}
