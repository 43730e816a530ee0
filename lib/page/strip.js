// The strip over the run's time: the point's pace, and what each kind of thread was doing.

const MOST_LANES = 12;
const [PACE_HEIGHT, LANE_HEIGHT, LANE_GAP] = [110, 44, 34];
// In the order of the profile. Each has a class and its words.
const ACTIVITIES = [
  ["running", "running"], ["holding", "holding a contended lock"],
  ["waiting", "asleep, or waiting for a disk or a service"], ["spinning", "spinning"],
  ["idle", "waiting for other threads or for work"]
];

/** @typedef {{chart: Element, x: (value: number) => number, area: Area}} Strip */

/** @param {Strip} strip @param {string} title @param {number} height Gives the lane's area. */
function addLane({chart, area}, title, height) {
  area.top = area.bottom + LANE_GAP;
  area.bottom = area.top + height;
  chart.append(shape("text", {class: "label", x: area.left, y: area.top - 9}, title));
  return {...area};
}

/**
 * A line through the middles of the periods that have a value, which breaks at a gap and between runs.
 * @param {Strip} strip
 * @param {(number | null)[]} heights
 * @param {string} look
 */
function courseLine({x}, heights, look) {
  let isBroken = true;
  const steps = profile.periods.map((period, i) => {
    const height = heights[i];

    isBroken = isBroken || period.startsRun || height === null;
    if (height === null) return "";

    const corner = pointsText([[x((period.begin + period.end) / 2), height]]);
    const step = isBroken ? `M${corner}L${corner}` : `L${corner}`;
    isBroken = false;
    return step;
  });
  return shape("path", {class: `course ${look}`, d: steps.join("")});
}

/** @param {Strip} strip @param {number} point */
function drawRate(strip, point) {
  const rates = profile.periods.map(period => period.points[point].rate);
  const most = largest(rates.map(Number));

  if (!(most > 0)) return;

  const ticks =
      roundSteps(0, most, 3)
          .map(value => ({value, text: value.toLocaleString("en", {notation: "compact"})}));
  const title = profile.points[point].latencies ? "Requests" : profile.points[point].title;
  const y = drawLevels(strip.chart, ticks, addLane(strip, `${title}, per second`, PACE_HEIGHT));

  strip.chart.append(courseLine(strip, rates.map(rate => rate === null ? null : y(rate)), "rate"));
}

/** @param {Strip} strip @param {number} point Gives the entries that the legend needs. */
function drawLatencyCourse(strip, point) {
  const series = ["p50", "p90", "p99"]
                     .map(name => ({
                            name,
                            values: profile.periods.map(
                                period => period.points[point].metrics[METRICS.indexOf(name)])
                          }))
                     .filter(({values}) => values.some(Boolean));
  const known = series.flatMap(({values}) => values.flatMap(value => value ? [value] : []));

  if (!known.length) return [];

  const y =
      drawLevels(strip.chart, durationTicks(-largest(known.map(each => -each)), largest(known), 4),
                 addLane(strip, "Latency", PACE_HEIGHT));

  for (const {name, values} of series)
    strip.chart.append(courseLine(strip, values.map(each => each && y(Math.log2(each))), name));
  return series.map(({name}) => [name, name]);
}

/** @param {number} thread Gives how many of the kind were not idle, in each period. */
function busyCounts(thread) {
  return profile.periods.map(({threads}) => threads ? sum(threads[thread].slice(0, -1)) : 0);
}

/** @param {Strip} strip @param {number} thread */
function drawThread(strip, thread) {
  const {label, count, isLoad} = profile.threads[thread];
  // A large pool's few busy threads would vanish on the scale of all.
  const most = Math.min(count, Math.max(Math.ceil(largest(busyCounts(thread))), 1));
  const lane = addLane(
      strip, `${label}: ${counted(count, "thread")}${isLoad ? " of the load" : ""}`, LANE_HEIGHT);
  const y = drawLevels(strip.chart, [0, most].map(value => ({value, text: String(value)})), lane);

  ACTIVITIES.forEach(([look], activity) => {
    const boxes = profile.periods.map(({begin, end, threads}) => {
      const below = threads ? sum(threads[thread].slice(0, activity)) : 0;
      const [bottom, top] = [y(below), y(below + (threads ? threads[thread][activity] : 0))];

      return top < bottom ? `M${strip.x(begin)},${bottom}V${top}H${strip.x(end)}V${bottom}Z` : "";
    });
    if (boxes.some(Boolean))
      strip.chart.append(shape("path", {class: `activity ${look}`, d: boxes.join("")}));
  });
}

/** @param {Period} period @param {number} point @param {number[]} shown */
function periodText({begin, end, isWarmUp, points, threads}, point, shown) {
  const {rate, metrics} = points[point] || {rate: null, metrics: []};

  return [
    `${threeDigits(begin / 1000)} to ${threeDigits(end / 1000)} s${isWarmUp ? ", warm-up" : ""}`,
    rate !== null && `${threeDigits(rate)} visits per second`,
    ...metrics.map((value, i) => value && `${METRICS[i]} ${durationText(value)}`),
    ...shown.map(thread => threads &&
                     `${profile.threads[thread].label}: ${
                               ACTIVITIES
                                   .flatMap(([look], i) => threads[thread][i] >= 0.005
                                                ? [`${threads[thread][i].toFixed(2)} ${look}`]
                                                : [])
                                   .join(", ") ||
                               "no samples"}`)
  ].filter(Boolean)
      .join("\n");
}

/** @param {Strip} strip @param {number} point @param {number[]} shown */
function drawPeriods({chart, x, area}, point, shown) {
  const seconds = profile.periods[profile.periods.length - 1].end / 1000;
  const [top, bottom] = [LANE_GAP - 6, area.bottom];

  for (const period of profile.periods) {
    const [left, width] = [x(period.begin), x(period.end) - x(period.begin)];

    if (period.startsRun && period.begin)
      chart.append(shape("line", {class: "expected", x1: left, x2: left, y1: top, y2: bottom}));
    chart.append(shape("rect", {
      class: period.isWarmUp ? "period warm-up" : "period",
      x: left,
      width,
      y: top,
      height: bottom - top
    },
                       shape("title", {}, periodText(period, point, shown))));
  }
  for (const second of roundSteps(0, seconds || 1, Math.max((area.right - area.left) / 90, 2))) {
    if (second <= seconds) {
      chart.append(shape("text", {x: x(1000 * second), y: bottom + 17, "text-anchor": "middle"},
                         `${threeDigits(second)} s`));
    }
  }
}

/** @param {Answer} answer */
function drawStrip({point}) {
  const [chart, {periods}] = [byId("strip"), profile];

  chart.replaceChildren();
  chart.style.height = "0";
  if (!periods.length) {
    say("strip-note",
        "This profile has no record over time. Joined programs keep none, nor did coz 0.1.");
    return;
  }

  const area = {...plotArea(chart), top: 0, bottom: -6};
  const x = scaleFor(0, periods[periods.length - 1].end || 1, area.left, area.right);
  const strip = {chart, area, x};
  const shown = profile.threads.map((_, thread) => ({thread, busy: sum(busyCounts(thread))}))
                    .sort((a, b) => b.busy - a.busy)
                    .slice(0, MOST_LANES)
                    .map(({thread}) => thread);
  const percentiles = point < 0 ? [] : drawLatencyCourse(strip, point);
  const runs = periods.filter(period => period.startsRun).length;

  if (point >= 0) drawRate(strip, point);
  shown.forEach(thread => drawThread(strip, thread));
  drawPeriods(strip, point, shown);
  chart.style.height = `${area.bottom + 24}px`;
  fillLegend("strip-legend", [
    ...percentiles, ...ACTIVITIES.filter(([look]) => chart.querySelector(`.${look}`)),
    ...(periods.some(period => period.isWarmUp) ? [["warm-up", "warm-up, kept out of the answer"]]
                                                : [])
  ]);
  say("strip-note",
      hasGains && "Rates, latencies and CPU time are from between the trials; a gap had none.",
      "A wait shows only once it has ended.", runs > 1 && "Dashed lines part the runs.",
      runs < profile.runs && `It shows ${runs} of the ${profile.runs} runs.`,
      shown.length < profile.threads.length &&
          `It shows the ${shown.length} busiest of ${profile.threads.length} kinds of thread.`);
}
