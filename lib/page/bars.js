// Gains as bars with their intervals: a plan's steps, and a change beside its prediction.

/** @typedef {{label: Node | string, gain: Gain, look: string}} Bar */

/** @param {string} id @param {Bar[]} bars */
function drawBars(id, bars) {
  const ends = bars.flatMap(({gain}) => gain.slice(1)).map(end => Math.max(Number(end), -1));
  const x = scaleFor(-largest([0, ...ends.map(end => -end)]), largest([0.02, ...ends]), 0, 100);
  const span =
      (/** @type {string} */ look, /** @type {number} */ one, /** @type {number} */ other) => {
        const made = element("div", look);

        made.style.left = `${Math.min(x(one), x(other))}%`;
        made.style.width = `${Math.abs(x(one) - x(other))}%`;
        return made;
      };

  byId(id).replaceChildren(...bars.flatMap(
      ({
        label,
        gain,
        gain: [, value, low, high],
        look
      }) => [element("div", "name", label),
             element("div", "track", span("zero", 0, 0), span(`amount ${look}`, 0, Number(value)),
                     low === null || high === null ? "" : span("interval", low, high)),
             element("div", "number", gainText(gain))]));
}

/** @param {number} subject @param {string} text */
function subjectButton(subject, text) {
  return linkButton(text, () => chooseSubject(profile.subjects[subject]));
}

/** @param {Plan} plan */
function drawPlan({hasLeader, alone, together}) {
  const faster = `${wholePercent(together.gain[0])} faster`;
  const labelOf = (/** @type {Step} */ step) => profile.subjects[step.subject].label;
  const bar = (/** @type {Step} */ step, /** @type {string} */ text, /** @type {string} */ look) =>
      ({label: subjectButton(step.subject, text), gain: step.gain, look});
  const others = alone.slice(hasLeader ? 1 : 0);
  const inVain = others.map(step => bar(step, `Only ${labelOf(step)} ${faster}`, "first"));
  const names = others.map(labelOf).join(" and ");

  drawBars("plan", hasLeader ? [
    bar(alone[0], `1. ${labelOf(alone[0])} ${faster}`, "second"),
    bar(together, `2. Then ${names} too`, "second"), ...inVain
  ] : [...inVain, bar(together, `${names} together`, "second")]);
}

/** @param {ChangedLine} line */
function speedupText({hasChanged, predicted: [speedup]}) {
  if (speedup === null) return "–";
  return !hasChanged ? "none" : speedup < -1 ? "slower" : wholePercent(speedup);
}

/** @param {Outcome} outcome @param {boolean} isNamed @returns {Bar[]} */
function outcomeBars({metric, before, after, gain, predicted}, isNamed) {
  const name = isNamed ? `${metric}: ` : "";
  const costs = `${durationText(before)} to ${durationText(after)}`;

  return [
    {label: `${name}measured, ${costs}`, gain, look: Number(gain[1]) < 0 ? "hurts" : "second"},
    ...(predicted[1] === null ? [] : [{label: `${name}predicted`, gain: predicted, look: "first"}])
  ];
}

/** @param {Change} change */
function drawChange({costs, outcomes, lines}) {
  const rows = lines.map(
      line => [line.before,
               line.subject === null ? line.after : subjectButton(line.subject, line.after),
               speedupText(line), line.predicted[1] === null ? "" : gainText(line.predicted),
               line.was ? gainText(line.was) : ""]);

  say("change-title", costs || "The gain, measured and predicted");
  drawBars("change", outcomes.flatMap(outcome => outcomeBars(outcome, outcomes.length > 1)));
  fillTable("changed-lines", ["Before", "After", "Speedup", "Predicted", "Was at 50%"], rows, 2);
  say("change-note", "Bars are gains, with their 95% intervals.",
      "The other views, the curve and the source are of the program after the change.");
}
