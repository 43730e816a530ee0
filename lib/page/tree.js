// The stacks as a tree from either end. A large profile has millions of frames, so a frame's
// children are made only when they are asked for.

/** The calls of stack N are from starts[N] up to starts[N + 1], outermost first. */
const stacks = (() => {
  const head = 3 + profile.points.length;
  const count = profile.stacks.length;
  const starts = new Int32Array(count + 1);
  const [cpu, wait] = [new Float64Array(count), new Float64Array(count)];

  profile.stacks.forEach((row, i) => {
    starts[i + 1] = starts[i] + row[head - 1] + row.length - head;
  });

  const calls = new Int32Array(starts[count]);

  profile.stacks.forEach((row, i) => {
    const shared = row[head - 1];

    cpu[i] = row[0];
    wait[i] = row[1];
    if (shared) calls.copyWithin(starts[i], starts[i - 1], starts[i - 1] + shared);
    for (let at = head; at < row.length; at++) calls[starts[i] + shared + at - head] = row[at];
  });
  return {count, starts, calls, cpu, wait};
})();

const callKeys = distinct(profile.calls.map((_, call) => callLabel(call)));
const NO_PATH = -1;
const pathNumbers =
    new Map(profile.paths.map(([root, caller, call], i) => [`${root}/${caller}/${call}`, i]));

/** @param {number} call */
function isThread(call) {
  return profile.calls[call][2] === "thread" || profile.calls[call][2] === "dormant";
}

/** @param {number} call */
function callLabel(call) {
  if (call < 0) return "all";
  return isThread(call) ? `[${profile.calls[call][0]}]` : profile.calls[call][0];
}

/** @param {number} call @returns {Subject | undefined} */
function subjectOfCall(call) {
  const subject = call < 0 ? null : profile.calls[call][1];
  return subject === null ? undefined : profile.subjects[subject];
}

/** @param {number} call @param {number} level @param {Frame | undefined} parent @returns {Frame} */
function newFrame(call, level, parent) {
  return {call, level, parent, members: [], width: 0, hatched: 0, cpu: 0, wait: 0, slope: 0};
}

/** @param {Tree} tree @param {Frame} frame @param {number} stack */
function addStack(tree, frame, stack) {
  frame.members.push(stack);
  frame.width += tree.widths[stack];
  frame.hatched += tree.hatched[stack];
  frame.slope += tree.slopes[stack];
  frame.cpu += stacks.cpu[stack];
  frame.wait += stacks.wait[stack];
}

/**
 * A dormant thread's sleep would fill the graph, so it is left out unless it matters.
 * @param {Answer} answer
 */
function sleepersOf(answer) {
  return new Set(profile.calls.flatMap(([, , kind], call) => {
    const {result} = choiceOf(kind === "dormant" ? subjectOfCall(call) : undefined, answer);
    return kind === "dormant" && !(result && result.verdict === "helps") ? [call] : [];
  }));
}

const treeFor = remembered(
    /** @param {Answer} answer @param {string} width @param {string} form @returns {Tree} */
    (answer, width, form) => {
      const [widths, hatched, slopes] = [0, 1, 2].map(() => new Float64Array(stacks.count));
      const sleepers = width === "time" ? sleepersOf(answer) : new Set();
      const root = newFrame(-1, -1, undefined);
      const tree =
          {answer, isInverted: form === "inverted", widths, hatched, slopes, sleepers, root};

      for (let i = 0; i < stacks.count; i++) {
        const counts = width !== "cpu" && !sleepers.has(stacks.calls[stacks.starts[i]]);
        const wait = counts ? stacks.wait[i] : 0;
        const time = stacks.cpu[i] + wait;

        slopes[i] = answer.point < 0 ? 0 : profile.stacks[i][2 + answer.point] * profile.slopeUnit;
        widths[i] = width === "gain" ? slopes[i] : time;
        hatched[i] = time ? widths[i] * wait / time : 0;
        addStack(tree, root, i);
      }
      return tree;
    });

/** @type {(Frame | undefined)[]} */
const childrenByCall = new Array(profile.calls.length).fill(undefined);

/** @param {Tree} tree @param {Frame} frame */
function childrenOf(tree, frame) {
  if (frame.children) return frame.children;

  /** @type {Frame[]} */
  const children = [];
  const level = frame.level + 1;

  for (const stack of frame.members) {
    const begin = stacks.starts[stack];
    const end = stacks.starts[stack + 1];

    if (begin + level >= end) continue;

    const call = stacks.calls[tree.isInverted ? end - 1 - level : begin + level];
    let child = childrenByCall[call];

    if (!child) children.push(child = childrenByCall[call] = newFrame(call, level, frame));
    addStack(tree, child, stack);
  }
  for (const child of children) childrenByCall[child.call] = undefined;
  frame.children = children.sort((a, b) => b.width - a.width);
  return frame.children;
}

/** @param {Frame} frame @returns {Frame[]} From the root down to it. */
function lineage(frame) {
  const frames = [frame];

  for (let each = frame.parent; each; each = each.parent) frames.push(each);
  return frames.reverse();
}

/** @param {Frame} frame */
function namesOf(frame) {
  return lineage(frame).slice(1).map(each => callKeys[each.call]);
}

/**
 * The deepest frame that the names lead to.
 * @param {Tree} tree
 * @param {string[]} names
 */
function frameNamed(tree, names) {
  let frame = tree.root;

  for (const name of names) {
    const child = childrenOf(tree, frame).find(each => callKeys[each.call] === name);

    if (!child) break;
    frame = child;
  }
  return frame;
}

/**
 * For each stack, whether it has any of the calls.
 * @param {(call: number) => boolean} isWanted
 */
function stacksWith(isWanted) {
  const wanted = Uint8Array.from(profile.calls, (_, call) => Number(isWanted(call)));
  const flags = new Uint8Array(stacks.count);

  for (let i = 0; i < stacks.count; i++) {
    for (let at = stacks.starts[i]; at < stacks.starts[i + 1] && !flags[i]; at++)
      flags[i] = wanted[stacks.calls[at]];
  }
  return {wanted, flags};
}

/**
 * Follows the most of the wanted calls' width down to one of them.
 * @param {Tree} tree
 * @param {(call: number) => boolean} isWanted
 * @returns {Frame | undefined}
 */
function widestFrame(tree, isWanted) {
  const {wanted, flags} = stacksWith(isWanted);
  const weightOf = (/** @type {Frame} */ frame) => frame.members.reduce(
      (total, stack) => total + (flags[stack] && tree.widths[stack] + Number.MIN_VALUE), 0);

  for (let frame = tree.root;;) {
    const children = childrenOf(tree, frame);
    const weights = children.map(weightOf);
    const most = largest(weights);

    if (!(most > 0)) return undefined;
    // In the inverted tree a function's own time is its place, unless it has next to none.
    frame = children.find((child, i) => wanted[child.call] && weights[i] > most / 10) ||
        children[weights.indexOf(most)];
    if (wanted[frame.call]) return frame;
  }
}

/** @param {Frame} frame @returns {number} Its place among the paths, or NO_PATH. */
function pathOf(frame) {
  if (frame.path !== undefined) return frame.path;

  const caller = frame.parent && frame.level > 1 ? pathOf(frame.parent) : null;
  const thread = stacks.calls[stacks.starts[frame.members[0]]];

  frame.path = pathNumbers.get(`${thread}/${caller}/${frame.call}`) ?? NO_PATH;
  return frame.path;
}

// A frame with this much of its subject's time is that subject.
const SAME_TIME = 0.9;

/** @param {Frame} frame */
function isWholeSubject(frame) {
  const subject = subjectOfCall(frame.call);
  return Boolean(subject && frame.cpu + frame.wait >= SAME_TIME * subject.time);
}

/**
 * Its own result, if it has one.
 * @param {Tree} tree
 * @param {Frame} frame
 */
function frameResult(tree, frame) {
  const whole = isWholeSubject(frame) && choiceOf(subjectOfCall(frame.call), tree.answer).result;

  return whole || tree.answer.byPath.get(tree.isInverted ? NO_PATH : pathOf(frame));
}

/** @param {Tree} tree @param {number} call Gives the result of its subject as a whole. */
function callResult(tree, call) {
  return choiceOf(subjectOfCall(call), tree.answer).result;
}

/**
 * The result of some code that holds all of its time.
 * @param {Tree} tree
 * @param {Frame} frame
 * @returns {Result | undefined}
 */
function enclosingResult(tree, frame) {
  if (tree.isInverted) return lineage(frame).map(each => callResult(tree, each.call)).find(Boolean);
  return frame.parent && (frameResult(tree, frame.parent) || enclosingResult(tree, frame.parent));
}

/** @param {Tree} tree @param {number} stack Gives that of its innermost call that has one. */
function stackResult(tree, stack) {
  for (let at = stacks.starts[stack + 1] - 1; at >= stacks.starts[stack]; at--) {
    const result = callResult(tree, stacks.calls[at]);
    if (result) return result;
  }
  return undefined;
}
