// CPU share against gain.

const MOST_MARKS = 400;
const MOST_NAMES = 5;
// A guess that is this many times the best sure gain would flatten the chart.
const WILD_GUESS = 3;

/** @typedef {{row: Row, result: Result, cpu: number, gain: number}} Mark */

/**
 * Names the first few whose names do not overlap.
 * @param {Mark[]} marks
 * @param {Scales} scales
 */
function markNames(marks, scales) {
  const area = plotArea(byId("scatter"));
  const [longest, letterWidth, gap] = [24, 7, 10];
  /** @type {{begin: number, end: number, y: number}[]} */
  const taken = [];

  return marks.flatMap(({row: {subject: {label}}, cpu, gain}) => {
    const [x, y] = [scales.x(cpu), Math.max(scales.y(gain) - 6, area.top)];
    const text = label.length > longest ? `…${label.slice(1 - longest)}` : label;
    const width = letterWidth * text.length;
    const isLeft = x + gap + width > area.right;
    const begin = isLeft ? x - gap - width : x + gap;
    const place = {x: isLeft ? x - gap : begin, y, "text-anchor": isLeft ? "end" : "start"};

    if (taken.length === MOST_NAMES ||
        taken.some(other => Math.abs(other.y - y) <= 14 && other.end >= begin &&
                       other.begin <= begin + width))
      return [];
    taken.push({begin, end: begin + width, y});
    return [shape("text", {class: "label", ...place}, text)];
  });
}

/** @param {Mark} mark */
function isNotable({result}) {
  return result.isDecoy || helpsOrHurts(result);
}

/** @param {Mark} mark @param {Scales} scales @param {boolean} isChosen */
function markShapes(mark, {x, y}, isChosen) {
  const {row: {subject}, result, result: {half: [, , low, high]}} = mark;
  const centre = {cx: x(mark.cpu), cy: y(mark.gain)};
  const tip = `${subject.label}: ${percent(subject.cpu)} of the CPU time, ${resultText(result)}`;
  const dot = shape("circle",
                    {class: `mark ${verdictClass(result)}`, ...centre, r: isNotable(mark) ? 5 : 3},
                    shape("title", {}, tip));
  const whisker = {x1: centre.cx, x2: centre.cx, y1: y(Number(low)), y2: y(Number(high))};

  dot.addEventListener("click", () => chooseSubject(subject));
  return [
    ...(low !== null && isNotable(mark)
            ? [shape("line", {class: `whisker ${verdictClass(result)}`, ...whisker})]
            : []),
    dot, ...(isChosen ? [shape("circle", {class: "ring", ...centre, r: 8})] : [])
  ];
}

/**
 * @param {Row} row
 * @param {number} scale
 * @returns {string} Why it is not drawn, or "".
 */
function omission({subject, result}, scale) {
  if (!result || result.half[1] === null) return "with no known gain";
  if (subject.passesOn) return "mostly in the code that they call";
  return !helpsOrHurts(result) && Math.abs(result.half[1]) > WILD_GUESS * Math.max(scale, 0.1)
      ? "unsure and far off the scale"
      : "";
}

/** @param {Row[]} rows @param {Row | undefined} chosen @param {number} scale */
function chooseMarks(rows, chosen, scale) {
  /** @type {Mark[]} */
  const marks = [];
  /** @type {Map<string, number>} */
  const omitted = new Map();
  const hottestFirst = [...rows].sort((a, b) => Number(b === chosen) - Number(a === chosen) ||
                                          Number(b.subject.cpu) - Number(a.subject.cpu));

  for (const row of hottestFirst) {
    const {subject, result} = row;
    const isWanted = row === chosen && result && result.half[1] !== null;
    const reason = isWanted
        ? ""
        : omission(row, scale) || (marks.length < MOST_MARKS ? "" : "cooler than these");

    if (reason || !result)
      omitted.set(reason, (omitted.get(reason) || 0) + 1);
    else
      marks.push({row, result, cpu: subject.cpu || 0, gain: Number(result.half[1])});
  }
  return {marks, omitted};
}

/** @param {Row[]} rows @param {Row | undefined} chosen @param {number} scale */
function drawScatter(rows, chosen, scale) {
  const chart = byId("scatter");
  const {marks, omitted} = chooseMarks(rows, chosen, scale);
  const reasons = [...omitted].map(([reason, count]) => `${count.toLocaleString("en")} ${reason}`);

  say("scatter-note",
      "On the dashed line, CPU time alone tells the gain. Code far below it is hot for nothing.",
      omitted.size && `Not drawn: ${reasons.join(", ")}.`);

  const shares = roundSteps(0, largest([0.02, ...marks.map(mark => mark.cpu)]), 5);
  const right = shares[shares.length - 1];
  const gains = roundSteps(-largest([0, ...marks.map(mark => -mark.gain)]),
                           largest([right / 2, ...marks.map(mark => mark.gain)]));
  const scales = drawAxes(chart, percentTicks(shares), percentTicks(gains), "Share of CPU time",
                          "Gain at 50% faster");
  const {x, y} = scales;

  chart.append(
      shape("line", {class: "expected", x1: x(0), y1: y(0), x2: x(right), y2: y(right / 2)}),
      ...[...marks].reverse().flatMap(mark => markShapes(mark, scales, mark.row === chosen)),
      ...markNames(marks.filter(mark => mark.row === chosen || isNotable(mark)), scales));
}
