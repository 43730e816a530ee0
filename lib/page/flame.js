// The flame graph: width is time or gain, and colour is what a speedup would gain.

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 3;
const NARROWEST_LABEL = 30;
const LETTER_WIDTH = 7;
// More would make a zoom wait.
const MOST_FRAMES = 1000;
// An unsure gain is drawn as little if it is surely below this, and below a third of the best.
const SMALL_GAIN = 0.05;
// Time that is worth less than this part of the program's average is drawn as worth nothing.
const LITTLE_WORTH = 0.1;
// A frame that is gone to gets at least this much of the graph's width.
const LEAST_SHOWN = 0.01;

/** @typedef {{frame: Frame, left: number, rest?: Frame[]}} Box */
/** @typedef {{look: string, gain: number, result?: Result}} Shade */

/** @type {Map<Element, Box>} */
const drawnBoxes = new Map();

function currentTree() {
  return treeFor(currentAnswer(), state.width, state.form);
}

/** @param {Tree} tree @param {Result | undefined} result */
function lookOf(tree, result) {
  const [, , low, high] = result ? result.half : [null, null, null, null];

  if (!result || low === null || high === null) return "unknown";
  if (low > 0 || high < 0) return low > 0 ? "gains" : "loses";
  return result.isDecoy || high <= Math.min(SMALL_GAIN, tree.answer.scales.graph / 3) ? "worthless"
                                                                                      : "unknown";
}

/**
 * For a frame that no one result holds: the look of its widest stack, and the slope of those that
 * surely gain.
 * @param {Tree} tree
 * @param {Frame} frame
 */
function lookByStacks(tree, {members}) {
  const lookOfStack = (/** @type {number} */ stack) => lookOf(tree, stackResult(tree, stack));
  const widest = members.reduce((a, b) => tree.widths[b] > tree.widths[a] ? b : a);
  const slope = sum(members.map(stack => lookOfStack(stack) === "gains" ? tree.slopes[stack] : 0));

  // Where only some code was fixed, the rest of a frame is not known to be worthless.
  return {look: slope > 0 ? "gains" : profile.isPooled ? lookOfStack(widest) : "unknown", slope};
}

/**
 * A frame with no result of its own goes by its slope, within what encloses it.
 * @param {Tree} tree
 * @param {Frame} frame
 * @returns {Shade}
 */
function shadeOf(tree, frame) {
  const {root} = tree;

  if (!frame.parent) return {look: "root", gain: 0};
  if (!hasGains) return {look: "hot", gain: frame.width / root.width};

  const result = frameResult(tree, frame);

  if (result) return {look: lookOf(tree, result), gain: Number(result.half[1]), result};

  const around = enclosingResult(tree, frame);
  const {look, slope} =
      around ? {look: lookOf(tree, around), slope: frame.slope} : lookByStacks(tree, frame);
  const gain = Math.min(slope / 2, around ? Math.max(Number(around.half[1]), 0) : 1);
  const worth = slope / (frame.cpu + frame.wait) / (root.slope / (root.cpu + root.wait));

  return {look: look === "gains" && !(worth >= LITTLE_WORTH) ? "worthless" : look, gain};
}

/** @param {Tree} tree @param {Frame} frame */
function frameText(tree, frame) {
  const {result, gain, look} = shadeOf(tree, frame);
  const time = `${percent(frame.cpu / (profile.cpu || 1))} of the CPU time`;
  const waiting = frame.wait ? `, and ${durationText(1000 * frame.wait)} of waiting` : "";
  const share = state.width === "gain" && tree.root.width
      ? `, ${percent(frame.width / tree.root.width)} of the gain`
      : "";
  const worth = result
      ? `At 50% faster: ${resultText(result)} (${result.verdict}), ${basisText(result)}.`
      : look === "gains" ? `At 50% faster: about ${signedPercent(gain)}, by its time and slope.`
      : look === "worthless" ? "A speedup would gain little or nothing."
      : look === "loses"     ? "It is part of code whose speedup would do harm."
      : look === "unknown"   ? "Its gain is not known."
                             : "";

  return `${callLabel(frame.call)}: ${time}${waiting}${share}. ${worth}`.trim();
}

/**
 * The frames of at least that width, and a box for each one's narrower children.
 * @param {Tree} tree
 * @param {Frame} top
 * @param {number} least
 * @returns {Box[] | undefined} Nothing if they are too many.
 */
function layOut(tree, top, least) {
  /** @type {Box[]} */
  const boxes = [{frame: top, left: 0}];

  for (const {frame, left: begin, rest} of boxes) {
    const children = rest ? [] : childrenOf(tree, frame);
    const wide = children.filter(child => child.width >= least);
    const narrow = children.slice(wide.length);
    const others = {...newFrame(-1, frame.level + 1, frame), width: sum(narrow.map(c => c.width))};
    let left = begin;

    for (const child of wide) {
      boxes.push({frame: child, left});
      left += child.width;
    }
    if (others.width >= least) boxes.push({frame: others, left, rest: narrow});
    if (boxes.length > MOST_FRAMES) return undefined;
  }
  return boxes;
}

const searchedCalls = remembered((/** @type {string} */ search) => {
  const words = wordsOf(search);
  const functions = words.length ? matchingFunctions(words) : undefined;

  return functions && stacksWith(call => {
           const [subject, label] = [subjectOfCall(call), callLabel(call).toLowerCase()];
           return subject && !isThread(call) ? functions.has(subject) || matches(subject, words)
                                             : words.every(word => label.includes(word));
         });
});

/** @param {Box} box @param {string} search */
function searchLook({frame, rest}, search) {
  const found = searchedCalls(search);

  if (!found || !frame.parent) return "";
  if (!rest) return found.wanted[frame.call] ? "match" : "faded";
  return rest.some(each => each.members.some(stack => found.flags[stack])) &&
          !lineage(frame.parent).some(each => found.wanted[each.call])
      ? "match"
      : "faded";
}

/** @param {Tree} tree @param {Frame} frame @param {HTMLElement} made */
function paint(tree, frame, made) {
  const {look, gain, result} = shadeOf(tree, frame);
  const strength = Math.min(Math.abs(gain) / (hasGains ? tree.answer.scales.graph : 1), 1) ** 0.7;

  made.classList.add(look);
  made.classList.toggle("strong", (look === "gains" || look === "loses") && strength > 0.62);
  made.classList.toggle("tested", Boolean(result && result.counts.length));
  made.classList.toggle("outside", frame.call >= 0 && profile.calls[frame.call][2] === "name");
  made.style.setProperty("--strength", (0.16 + 0.84 * strength).toFixed(2));
  if (frame.hatched > 0.005 * frame.width) {
    made.classList.add("waits");
    made.style.setProperty("--waiting", percent(frame.hatched / frame.width));
  }
}

/**
 * @param {Tree} tree
 * @param {Box} box
 * @param {number} whole The width that fills the graph.
 * @param {number} pixels
 * @param {string} search
 */
function boxElement(tree, box, whole, pixels, search) {
  const {frame, left, rest} = box;
  const share = Math.min(frame.width / whole, 1);
  const label = rest ? `${rest.length.toLocaleString("en")} more` : callLabel(frame.call);
  const made = element(
      "div", `frame ${rest ? "rest" : ""} ${searchLook(box, search)}`,
      share * pixels >= NARROWEST_LABEL ? shortName(label, share * pixels / LETTER_WIDTH - 2) : "");

  made.setAttribute("role", "treeitem");
  made.setAttribute("aria-level", String(frame.level + 2));
  made.setAttribute("aria-label", label);
  made.style.left = `${100 * left / whole}%`;
  made.style.width = `${100 * share}%`;
  made.style.top = `${FRAME_HEIGHT * (frame.level + 1)}px`;
  if (!rest) paint(tree, frame, made);
  return made;
}

const drawBoxes = remembered((/** @type {Tree} */ tree, /** @type {Frame} */ top,
                              /** @type {number} */ pixels, /** @type {string} */ search) => {
  /** @type {Box[] | undefined} */
  let boxes = top.width > 0 ? undefined : [];

  for (let least = NARROWEST_FRAME; !boxes; least *= 1.5)
    boxes = layOut(tree, top, top.width * least / Math.max(pixels, 1));
  drawnBoxes.clear();
  for (const box of [...lineage(top).slice(0, -1).map(frame => ({frame, left: 0})), ...boxes]) {
    const made = boxElement(tree, box, top.width, pixels, search);

    made.classList.toggle("above", box.frame.level < top.level);
    drawnBoxes.set(made, box);
  }

  // The threads stay in view while the calls beneath them scroll.
  const within = (/** @type {boolean} */ isHead) => [...drawnBoxes].flatMap(
      ([made, {frame}]) => (frame.level <= 0) === isHead ? [made] : []);

  byId("flame").replaceChildren(element("div", "head", ...within(true)), ...within(false));
  byId("flame").style.height =
      `${FRAME_HEIGHT * (2 + Math.max(largest(boxes.map(box => box.frame.level)), -2))}px`;
});

/** @param {Tree} tree Gives the frame that fills the graph. */
function zoomedFrame(tree) {
  return lineage(frameNamed(tree, state.zoom)).filter(frame => frame.width > 0).pop() || tree.root;
}

/** @param {Frame} frame Gives its own subject, or else that of the nearest frame with one. */
function nearestSubject(frame) {
  return lineage(frame).map(each => subjectOfCall(each.call)).filter(Boolean).pop();
}

const frameOfSubject = remembered((/** @type {Tree} */ tree, /** @type {Subject} */ subject) => {
  const owner = functionsOfLines.get(subject);

  return widestFrame(tree, call => subjectOfCall(call) === subject) ||
      (owner && widestFrame(tree, call => subjectOfCall(call) === owner));
});

/**
 * The one in the address, unless other code has been chosen since.
 * @param {Tree} tree
 * @returns {Frame | undefined}
 */
function chosenFrame(tree) {
  const named = frameNamed(tree, state.frame);
  const [subject, own] = [chosenSubject(tree.answer), nearestSubject(named)];
  const isCurrent =
      !state.row || (subject && own && (own === subject || own === functionsOfLines.get(subject)));

  return named.parent && isCurrent ? named : subject && frameOfSubject(tree, subject);
}

/** @param {Tree} tree @param {Frame | undefined} frame @returns {Choice} */
function choiceOfFrame(tree, frame) {
  const subject = chosenSubject(tree.answer);
  const own = frame && subjectOfCall(frame.call);

  if (!frame || (own && own !== subject) || frame !== frameNamed(tree, state.frame))
    return choiceOf(subject, tree.answer);

  const [label, result] =
      [shortName(callLabel(frame.call), LONGEST_NAME), frameResult(tree, frame)];

  if (!own && !result) {
    const note = "It has no curve of its own. Code outside the scope is charged to its caller.";
    return {subject: nearestSubject(frame), result, title: label, note};
  }
  if (isWholeSubject(frame)) return choiceOf(own, tree.answer);
  return result ? {subject: own, result, title: `If ${label} were faster on this path`}
                : {...choiceOf(own, tree.answer), title: `If ${label} were faster on every path`};
}

/** @param {Tree} tree */
function drawFlameLegend(tree) {
  const waiting = tree.root.hatched > 0 ? [["worthless waits", "waiting"]] : [];
  const looks = new Set([...drawnBoxes.keys()].flatMap(made => Array.from(made.classList)));
  const rare = [["loses", "a loss"], ["unknown", "not known"]];

  fillLegend("flame-legend", !hasGains ? waiting : [
    ["ramp", `gain at 50%: 0 to ${wholePercent(tree.answer.scales.graph)} or more`],
    ["worthless", "little or none"], ...rare.filter(([look]) => looks.has(look)), ...waiting,
    ["tested", "tested, not inferred"]
  ]);
}

/** @param {Tree} tree */
function flameNotes(tree) {
  const found = searchedCalls(state.search);
  const matched =
      found ? tree.widths.reduce((total, width, i) => total + (found.flags[i] && width), 0) : 0;
  const measure = menuOf("width").selectedOptions[0].text;

  return [
    !tree.root.width && (state.width === "gain" ? "No stack has a gain." : "No time to draw."),
    found &&
        (matched
             ? `Matches have ${percent(matched / tree.root.width)} of the ${measure}.`
             : "No frame matches the search. The ranking also searches verdicts and unsampled source."),
    tree.sleepers.size &&
        `Left out: the sleep of ${[...tree.sleepers].map(callLabel).join(", ")}, which hardly run${
            tree.sleepers.size === 1 ? "s" : ""}.`
  ];
}

const scrollToFrame = remembered((/** @type {HTMLElement} */ made) => {
  const scroller = byId("flame-scroller");
  const below = made.offsetTop - scroller.scrollTop;

  if (made.parentElement === byId("flame") &&
      (below < 2 * FRAME_HEIGHT || below > scroller.clientHeight - 2 * FRAME_HEIGHT))
    scroller.scrollTop =
        FRAME_HEIGHT * Math.round((made.offsetTop - scroller.clientHeight / 3) / FRAME_HEIGHT);
});

/** @returns {Choice} */
function drawFlame() {
  const [graph, tree] = [byId("flame"), currentTree()];
  const [top, chosen] = [zoomedFrame(tree), chosenFrame(tree)];

  drawBoxes(tree, top, graph.clientWidth, state.search);
  graph.removeAttribute("aria-activedescendant");
  for (const [made, {frame}] of drawnBoxes) {
    if (frame === chosen) {
      made.id = "chosen-frame";
      graph.setAttribute("aria-activedescendant", made.id);
      scrollToFrame(/** @type {HTMLElement} */ (made));
    } else if (made.id) {
      made.removeAttribute("id");
    }
  }
  byId("zoom-in").toggleAttribute("disabled", !chosen || chosen === top || !chosen.width);
  byId("zoom-out").toggleAttribute("disabled", top === tree.root);
  drawFlameLegend(tree);
  say("frame-text", chosen ? frameText(tree, chosen) : "Choose a frame. A double click zooms in.");
  say("flame-note", ...flameNotes(tree));
  drawNeighbours(tree, chosen);
  return choiceOfFrame(tree, chosen);
}

/**
 * Chooses it, and zooms no more than it takes to show it.
 * @param {Frame} frame
 * @param {"step" | "adjustment" | "repeat"} [kind]
 */
function goToFrame(frame, kind) {
  const [line, top] = [lineage(frame), zoomedFrame(currentTree())];
  const kept = lineage(top).filter(each => line.includes(each)).length - 1;
  const shows = (/** @type {Frame} */ each) => frame.width >= LEAST_SHOWN * each.width;
  const isDrawn = [...drawnBoxes.values()].some(box => box.frame === frame);
  const zoom = isDrawn || !frame.width ? line[kept] : line.slice(kept).find(shows) || frame;
  const subject = nearestSubject(frame);
  const choice = subject ? {row: keyOf(subject), unit: subject.unit} : {row: ""};

  go({frame: namesOf(frame), zoom: namesOf(zoom), ...choice}, kind);
}

/** @param {(call: number) => boolean} isWanted */
function goToCall(isWanted) {
  const frame = widestFrame(currentTree(), isWanted);
  if (frame) goToFrame(frame);
}

function zoomIn() {
  const chosen = chosenFrame(currentTree());
  if (chosen && chosen.width) go({zoom: namesOf(chosen)});
}

function listenToFlame() {
  const boxAt = (/** @type {Event} */ {target}) => drawnBoxes.get(/** @type {Element} */ (target));

  byId("flame").addEventListener("click", event => {
    const box = boxAt(event);

    if (!box) return;
    if (event.detail > 1)
      zoomIn();
    else if (box.rest)
      goToFrame(box.rest[0]);
    else
      goToFrame(box.frame);
  });
  byId("flame").addEventListener("mouseover", event => {
    const box = boxAt(event);

    if (!box) return;
    /** @type {HTMLElement} */ (event.target).title = box.rest
        ? `${counted(box.rest.length, "frame")} too narrow to draw`
        : frameText(currentTree(), box.frame);
  });
  byId("flame-scroller")
      .addEventListener(
          "scroll",
          () => byId("flame").classList.toggle("scrolled", byId("flame-scroller").scrollTop > 0));
  byId("zoom-in").addEventListener("click", zoomIn);
  byId("zoom-out").addEventListener("click", () => go({zoom: []}));
}
