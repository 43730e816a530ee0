// The callers and callees of the chosen frame's function, on all of its paths.

const MOST_NEIGHBOURS = 200;
const OWN_TIME = -1;

/** @typedef {Map<number, {time: number, slope: number}>} Neighbours */

const neighboursOf = remembered((/** @type {Tree} */ tree, /** @type {number} */ call) => {
  /** @type {Neighbours[]} */
  const [callers, callees] = [new Map(), new Map()];
  const add = (/** @type {Neighbours} */ all, /** @type {number} */ other,
               /** @type {number} */ stack) => {
    const sums = all.get(other) || {time: 0, slope: 0};

    sums.time += stacks.cpu[stack] + stacks.wait[stack];
    sums.slope += tree.slopes[stack];
    all.set(other, sums);
  };

  for (let stack = 0; stack < stacks.count; stack++) {
    const begin = stacks.starts[stack];
    const end = stacks.starts[stack + 1];

    for (let at = begin; at < end; at++) {
      if (stacks.calls[at] !== call) continue;
      if (at > begin) add(callers, stacks.calls[at - 1], stack);
      add(callees, at + 1 < end ? stacks.calls[at + 1] : OWN_TIME, stack);
      break;
    }
  }
  return {callers, callees};
});

/** @param {Tree} tree @param {Frame} frame @param {number} call */
function goToNeighbour(tree, frame, call) {
  const beside =
      [frame.parent, ...childrenOf(tree, frame)].find(each => each && each.call === call);

  if (beside)
    goToFrame(beside);
  else
    goToCall(each => each === call);
}

/**
 * @param {string} id
 * @param {string} heading
 * @param {Neighbours} all
 * @param {(call: number) => void} choose
 */
function fillNeighbours(id, heading, all, choose) {
  const [time, slope] = [
    sum([...all.values()].map(each => each.time)), sum([...all.values()].map(each => each.slope))
  ];
  const rows =
      [...all]
          .sort(([, a], [, b]) => b.time - a.time)
          .map(([
                 call, sums
               ]) => [call === OWN_TIME ? "(its own time)" : call, percent(sums.time / (time || 1)),
                      ...(hasGains ? [percent(slope ? sums.slope / slope : null)] : [])]);
  const cellOf = (/** @type {string | number} */ cell) => typeof cell === "number"
      ? linkButton(shortName(callLabel(cell), LONGEST_NAME), () => choose(cell), callLabel(cell))
      : cell;

  fillTable(id, [heading, "Time", ...(hasGains ? ["Gain"] : [])], [
    ...rows.slice(0, MOST_NEIGHBOURS).map(cells => cells.map(cellOf)),
    ...(rows.length > MOST_NEIGHBOURS ? [[`and ${rows.length - MOST_NEIGHBOURS} more`]] : [])
  ]);
}

/** @param {Tree} tree @param {Frame | undefined} frame */
function drawNeighbours(tree, frame) {
  const {callers, callees} = neighboursOf(tree, frame ? frame.call : -1);
  const choose = (/** @type {number} */ call) => frame && goToNeighbour(tree, frame, call);

  say("neighbours-title",
      frame ? `${shortName(callLabel(frame.call), LONGEST_NAME)}: shares on all paths`
            : "Callers and callees");
  fillNeighbours("callers", "Called by", callers, choose);
  fillNeighbours("callees", "Calls", callees, choose);
}
