// The keyboard.

/** @typedef {(kind: "adjustment" | "repeat") => void} KeyAction */

/** @param {string[]} all @param {string} current */
function nextOf(all, current) {
  return all[(all.indexOf(current) + 1) % all.length];
}

/** @param {string} id @returns {KeyAction} */
function advancing(id) {
  return () => {
    const menu = menuOf(id);

    if (!menu.offsetParent) return;
    menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
    menu.dispatchEvent(new Event("change"));
  };
}

/** @param {(index: number) => number} move @returns {KeyAction} */
function movingInList(move) {
  return kind => {
    const [rows, chosen] = [currentRows(), chosenRow()];
    const index = chosen ? Math.min(Math.max(move(rows.indexOf(chosen)), 0), rows.length - 1) : -1;

    if (index >= 0) chooseSubject(rows[index].subject, kind);
  };
}

/** @param {(tree: Tree, frame: Frame) => Frame | undefined} move @returns {KeyAction} */
function movingInGraph(move) {
  return kind => {
    const tree = currentTree();
    const chosen = chosenFrame(tree);
    const next = chosen ? move(tree, chosen) : childrenOf(tree, tree.root)[0];

    // Enter is then for the graph, not for a button that was clicked before.
    byId("flame").focus({preventScroll: true});
    if (next && next.parent && next.width) goToFrame(next, kind);
  };
}

/** @param {number} step */
function movingSideways(step) {
  return movingInGraph((tree, frame) => {
    const siblings = childrenOf(tree, frame.parent || frame);
    return siblings[siblings.indexOf(frame) + step];
  });
}

/** @type {Record<string, Record<string, KeyAction | undefined> | undefined>} */
const KEYS_OF_VIEWS = {
  flame: {
    ArrowDown: movingInGraph((tree, frame) => childrenOf(tree, frame)[0]),
    ArrowUp: movingInGraph((_, frame) => frame.parent),
    ArrowLeft: movingSideways(-1),
    ArrowRight: movingSideways(1),
    Enter: zoomIn,
    z: zoomIn,
    Escape: () => go({zoom: []}),
    w: advancing("width"),
    i: advancing("form"),
  },
  ranking: {
    ArrowDown: movingInList(index => index + 1),
    ArrowUp: movingInList(index => index - 1),
    Home: movingInList(() => 0),
    End: movingInList(() => byId("rows").children.length - 1),
    s: () => sortBy(nextOf(COLUMNS, columnOf(state.sort))),
    f: advancing("unit"),
  },
};

/** @type {Record<string, KeyAction | undefined>} */
const KEYS = {
  v: () => go({view: nextOf(viewsOf(chosenPoint()), state.view)}),
  "/": () => byId("search").focus(),
  p: advancing("point"),
  c: advancing("colour"),
  t: () => switchTheme(),
  "?": () => showHelp(),
};

/** @param {string} key */
function leaveSearch(key) {
  const found = state.view === "flame" && searchedCalls(state.search);

  byId("search").blur();
  if (key === "Escape")
    go({search: ""});
  else if (found)
    goToCall(call => found.wanted[call] > 0);
}

/**
 * Whether the element with the focus uses the key itself.
 * @param {EventTarget | null} target
 * @param {string} key
 */
function isTaken(target, key) {
  if (target === byId("search")) return key !== "ArrowUp" && key !== "ArrowDown";
  if (target instanceof HTMLButtonElement) return key === "Enter";
  return (target instanceof HTMLSelectElement || target === byId("source-scroller")) &&
      key.length > 1 && key !== "Escape";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const {key, target} = event;
  const arrow = key === "j" ? "ArrowDown" : key === "k" ? "ArrowUp" : key;
  const action = (KEYS_OF_VIEWS[state.view] || {})[arrow] || KEYS[key];

  if (byId("help").hasAttribute("open") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === byId("search") && (key === "Enter" || key === "Escape")) {
    leaveSearch(key);
  } else if (action && !isTaken(target, key)) {
    event.preventDefault();
    action(event.repeat ? "repeat" : "adjustment");
  }
}
