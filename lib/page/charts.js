// A result's curve, and CPU share against gain.

const MOST_MARKS = 400;
const MOST_NAMES = 5;

/**
 * In pixels, so that the text has one size in any window.
 * @param {Element} chart
 */
function plotArea(chart) {
  return {left: 56, right: chart.clientWidth - 20, top: 14, bottom: chart.clientHeight - 42};
}

/**
 * Round steps that cover a range.
 * @param {number} low
 * @param {number} high
 */
function ticksFor(low, high) {
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(factor => factor * power >= rough) || 10);
  const first = Math.floor(low / step + 1e-9);
  return Array.from({length: Math.ceil(high / step - 1e-9) - first + 1},
                    (_, i) => (first + i) * step);
}

/**
 * Values outside the ticks stay at the edge.
 * @param {number[]} ticks
 * @param {number} from
 * @param {number} to
 */
function scaleFor(ticks, from, to) {
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  return (/** @type {number} */ value) =>
             from + (to - from) * Math.min(Math.max((value - low) / (high - low), 0), 1);
}

/**
 * @param {Element} chart
 * @param {number[]} xTicks
 * @param {number[]} yTicks
 * @param {string} xTitle
 * @param {string} yTitle
 * @returns {Scales}
 */
function drawAxes(chart, xTicks, yTicks, xTitle, yTitle) {
  const area = plotArea(chart);
  const x = scaleFor(xTicks, area.left, area.right);
  const y = scaleFor(yTicks, area.bottom, area.top);
  const tickText = (/** @type {number} */ tick) => `${Number((100 * tick).toFixed(2))}%`;
  const middle = (area.top + area.bottom) / 2;

  for (const tick of yTicks) {
    chart.append(
        shape("line", {
          class: tick ? "grid" : "axis",
          x1: area.left,
          x2: area.right,
          y1: y(tick),
          y2: y(tick)
        }),
        shape("text", {x: area.left - 6, y: y(tick) + 4, "text-anchor": "end"}, tickText(tick)));
  }
  for (const tick of xTicks) {
    chart.append(
        shape("text", {x: x(tick), y: area.bottom + 17, "text-anchor": "middle"}, tickText(tick)));
  }
  chart.append(
      shape("text", {x: (area.left + area.right) / 2, y: area.bottom + 36, "text-anchor": "middle"},
            xTitle),
      shape("text", {transform: `translate(11 ${middle}) rotate(-90)`, "text-anchor": "middle"},
            yTitle));
  return {x, y};
}

/**
 * The fitted line in its band.
 * @param {Result} result
 * @param {Scales} scales
 */
function fitShapes({fit}, {x, y}) {
  const path = (/** @type {Gain[]} */ gains, /** @type {1 | 2 | 3} */ part) =>
      gains.flatMap(gain => gain[part] === null ? [] : [`${x(gain[0])},${y(Number(gain[part]))}`])
          .join(" ");
  // Corners every 5% keep a line straight where the edge of the chart cuts it.
  const fine = fit.length > 3 ? fit : Array.from({length: 21}, (_, i) => gainBetween(fit, i / 20));

  return [
    shape("polygon", {class: "band", points: `${path(fine, 3)} ${path([...fine].reverse(), 2)}`}),
    shape("polyline", {class: "fit", points: path(fine, 1)})
  ];
}

/**
 * @param {Gain[]} fit At 0, a half and 1.
 * @param {number} speedup
 * @returns {Gain}
 */
function gainBetween(fit, speedup) {
  const [from, to] = speedup <= 0.5 ? fit : fit.slice(1);
  const part = (/** @type {1 | 2 | 3} */ i) => from[i] === null || to[i] === null
      ? null
      : Number(from[i]) + (Number(to[i]) - Number(from[i])) * 2 * (speedup - from[0]);
  return [speedup, part(1), part(2), part(3)];
}

/** @param {Result} result @param {number} scale The gain at 50% that fills it. */
function smallCurve(result, scale) {
  const scales = {
    x: scaleFor([0, 1], 1, 63),
    y: scaleFor(result.verdict === "hurts" ? [-2 * scale, 0] : [-0.2 * scale, 2 * scale], 19, 1)
  };
  return shape("svg", {viewBox: "0 0 64 20", class: verdictClass(result), "aria-hidden": "true"},
               ...fitShapes(result, scales));
}

/** @param {Result} result @param {Scales} scales */
function measuredShapes(result, {x, y}) {
  return result.measured.flatMap(([speedup, value, low, high], i) => {
    const tip = `${Math.round(100 * speedup)}% faster: a median of ${percent(value)} in ` +
        counted(result.counts[i], "experiment");
    const radius = Math.min(2 + Math.sqrt(result.counts[i]) / 2, 5);
    const dot = shape("circle", {class: "dot", cx: x(speedup), cy: y(Number(value)), r: radius},
                      shape("title", {}, tip));

    return low === null || high === null ? [dot] : [
      shape("line", {class: "whisker", x1: x(speedup), x2: x(speedup), y1: y(low), y2: y(high)}),
      dot
    ];
  });
}

/** @param {Result} result */
function curveText(result) {
  const experiments = result.counts.reduce((sum, count) => sum + count, 0);
  return [
    `At 50% faster: ${resultText(result)} (${result.verdict}), ${
        experiments ? `from ${counted(experiments, "experiment")}` : "inferred from samples"}.`,
    result.knee === null ? "" : `Past ${Math.round(100 * result.knee)}% it gains no more.`,
    experiments ? "Dots are the medians as measured, with their middle halves." : ""
  ].join(" ");
}

/** @param {Row | undefined} row @param {number} scale */
function drawCurve(row, scale) {
  const [chart, text] = [byId("curve"), byId("curve-text")];

  chart.replaceChildren();
  byId("curve-title").textContent = row ? `If ${row.subject.label} were faster` : "Curve";
  text.textContent = row ? `Not tested. Run for longer, or use --fixed-${row.subject.unit}.` : "";
  if (!row || !row.result) return;
  text.textContent = curveText(row.result);

  const {result} = row;
  const gains = [
    ...result.fit.flatMap(gain => gain.slice(1)), ...result.measured.map(gain => gain[1])
  ].map(Number);
  // Never finer than the best line's scale, so that noise does not look like a slope.
  const ticks = ticksFor(-largest([0, ...gains.map(gain => -gain)]),
                         Math.min(largest([Math.min(scale, 0.1), ...gains]), 1));
  const scales =
      drawAxes(chart, [0, 0.25, 0.5, 0.75, 1], ticks, "Speedup", "Gain, with its 95% band");

  chart.append(shape("g", {class: verdictClass(result)}, ...fitShapes(result, scales),
                     ...measuredShapes(result, scales)));
}

/**
 * Names the first few whose names do not overlap.
 * @param {{row: Row, x: number, y: number}[]} marks
 */
function markNames(marks) {
  const area = plotArea(byId("scatter"));
  const [longest, letterWidth, gap] = [24, 7, 10];
  /** @type {{text: string, isLeft: boolean, begin: number, end: number, y: number}[]} */
  const names = [];

  for (const {row: {subject: {label}}, x, y} of marks) {
    const text = label.length > longest ? `…${label.slice(1 - longest)}` : label;
    const width = letterWidth * text.length;
    const isLeft = x + gap + width > area.right;
    const begin = isLeft ? x - gap - width : x + gap;
    const isClear = names.every(other => Math.abs(other.y - y) > 14 || other.end < begin ||
                                    other.begin > begin + width);

    if (isClear && names.length < MOST_NAMES)
      names.push({text, isLeft, begin, end: begin + width, y});
  }
  return names.map(({text, isLeft, begin, end, y}) => shape("text", {
                     class: "name",
                     x: isLeft ? end : begin,
                     y: Math.max(y - 6, area.top),
                     "text-anchor": isLeft ? "end" : "start"
                   },
                                                            text));
}

/**
 * @param {Row[]} rows
 * @param {Row | undefined} chosen
 * @param {number} scale
 * @param {(row: Row) => void} choose
 */
function drawScatter(rows, chosen, scale, choose) {
  const chart = byId("scatter");
  const cpuOf = (/** @type {Row} */ row) => row.subject.cpu || 0;
  const gainOf = (/** @type {Row} */ row) => row.result ? Number(row.result.half[1]) : 0;
  const isNotable = (/** @type {Row} */ {result}) =>
      Boolean(result && (result.decoy || helpsOrHurts(result)));
  const tested =
      rows.filter(row => row.result && row.result.half[1] !== null)
          .sort((a, b) => Number(b === chosen) - Number(a === chosen) || cpuOf(b) - cpuOf(a))
          .slice(0, MOST_MARKS);
  const xTicks = ticksFor(0, largest([0.02, ...tested.map(cpuOf)]));
  const right = xTicks[xTicks.length - 1];
  const lowest = largest([0, ...tested.map(row => Math.min(-gainOf(row), scale))]);
  const yTicks = ticksFor(
      -lowest,
      Math.max(
          largest(tested.map(row => row === chosen ? gainOf(row) : Math.min(gainOf(row), scale))),
          right / 2));

  chart.replaceChildren();

  const {x, y} = drawAxes(chart, xTicks, yTicks, "Share of CPU time", "Gain at 50% faster");
  const isInside = (/** @type {Row} */ row) =>
      row === chosen || (gainOf(row) >= yTicks[0] && gainOf(row) <= yTicks[yTicks.length - 1]);
  const marks = tested.filter(isInside).map(row => ({row, x: x(cpuOf(row)), y: y(gainOf(row))}));

  chart.append(
      shape("line", {class: "expected", x1: x(0), y1: y(0), x2: x(right), y2: y(right / 2)}));
  for (const mark of [...marks].reverse()) {
    const {subject, result} = mark.row;
    const dot = shape(
        "circle", {
          class: `mark ${verdictClass(result)}`,
          cx: mark.x,
          cy: mark.y,
          r: isNotable(mark.row) ? 5 : 3
        },
        shape("title", {},
              `${subject.label}: ${percent(subject.cpu)} of the CPU time, ${resultText(result)}`));

    if (result && result.half[2] !== null && isNotable(mark.row)) {
      chart.append(shape("line", {
        class: `whisker ${verdictClass(result)}`,
        x1: mark.x,
        x2: mark.x,
        y1: y(result.half[2]),
        y2: y(Number(result.half[3]))
      }));
    }
    dot.addEventListener("click", () => choose(mark.row));
    chart.append(dot);
    if (mark.row === chosen)
      chart.append(shape("circle", {class: "ring", cx: mark.x, cy: mark.y, r: 8}));
  }
  chart.append(...markNames(marks.filter(mark => mark.row === chosen || isNotable(mark.row))));
}
