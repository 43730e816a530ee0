// Draws the page from what is chosen, and connects the controls.

/** @type {("point" | "unit" | "width" | "form" | "colour")[]} */
const MENUS = ["point", "unit", "width", "form", "colour"];
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const viewButtons = Array.from(byId("views").querySelectorAll("button"));
const LONGEST_COMMAND = 90;
const command = profile.command || "";
const shortCommand =
    command.length > LONGEST_COMMAND ? `${command.slice(0, LONGEST_COMMAND)}…` : command;
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

function currentAnswer() {
  return answerFor(pointKeys.indexOf(state.point));
}

function isDark() {
  return state.theme ? state.theme === "dark" : darkScheme.matches;
}

function switchTheme() {
  go({theme: isDark() !== darkScheme.matches ? "" : isDark() ? "light" : "dark"});
}

function showHelp() {
  /** @type {HTMLDialogElement} */ (byId("help")).showModal();
}

const drawHeader = remembered((/** @type {Point | undefined} */ point) => {
  const notes =
      [point ? point.decoys.join(" ") : "", ...profile.warnings.map(each => each.message)];

  if (point && point.change) {
    say("conclusion", point.change.outcome, point.change.prediction);
    say("remarks", "Now on top:", point.conclusion);
  } else if (point && hasGains) {
    say("conclusion", point.conclusion);
    say("remarks", point.plan && point.plan.sentence !== point.conclusion && point.plan.sentence,
        ...point.remarks);
  } else {
    say("conclusion", profile.subjects.length ? "Where the CPU time goes" : "The profile is empty");
  }
  say("evidence", [
    shortCommand, point && `${point.title}: ${counted(point.visits, "visit")}`, profile.evidence
  ].filter(Boolean).join(" · "));
  byId("notes").replaceChildren(...notes.filter(Boolean).map(note => element("li", "", note)));
});

function drawControls() {
  const views = viewsOf(chosenPoint());

  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  document.body.dataset.view = state.view;
  byId("theme").textContent = isDark() ? "Light" : "Dark";
  for (const button of viewButtons) {
    button.hidden = !views.includes(button.value);
    button.setAttribute("aria-pressed", String(button.value === state.view));
  }
  for (const part of Array.from(document.querySelectorAll("[data-views]")))
    part.toggleAttribute("hidden", !part.matches(`[data-views~=${state.view}]`));
  for (const id of MENUS) menuOf(id).value = state[id];
  // Setting it would move the caret.
  if (searchBox.value !== state.search) searchBox.value = state.search;
}

/**
 * @param {Answer} answer
 * @param {Point | undefined} point
 * @returns {Choice | undefined} What the curve and the source are of, if the view has them.
 */
function drawView(answer, point) {
  if (state.view === "flame") return drawFlame();
  if (state.view === "ranking") return drawRanking();
  if (state.view === "time") drawStrip(answer);
  if (state.view === "latency" && point && point.latencies)
    drawLatency(point, point.latencies, answer);
  if (state.view === "plan" && point && point.plan) drawPlan(point.plan);
  if (state.view === "change" && point && point.change) drawChange(point.change);
  return byId("source-panel").hidden ? undefined : choiceOf(chosenSubject(answer), answer);
}

function draw() {
  const [answer, point] = [currentAnswer(), chosenPoint()];

  drawControls();
  drawHeader(point);

  const choice = drawView(answer, point);

  if (!choice) return;
  if (hasGains) drawCurve(choice, answer.scales.graph);
  drawSource(answer, choice.subject, state.colour, state.view);
}

function listen() {
  document.addEventListener("keydown", onKey);
  window.addEventListener("resize", draw);
  window.addEventListener("popstate", () => {
    state = stateInAddress();
    draw();
  });
  darkScheme.addEventListener("change", draw);
  searchBox.addEventListener(
      "input", () => go({search: searchBox.value}, state.search ? "adjustment" : "step"));
  for (const id of MENUS) {
    // The frames of one form are not those of the other.
    const forgotten = id === "form" ? {zoom: [], frame: []} : {};
    byId(id).addEventListener("change", () => go({[id]: menuOf(id).value, ...forgotten}));
  }
  for (const button of viewButtons)
    button.addEventListener("click", () => go({view: button.value}));
  byId("trial").addEventListener("change", () => go({row: menuOf("trial").value}));
  byId("theme").addEventListener("click", switchTheme);
  byId("show-help").addEventListener("click", showHelp);
  listenToFlame();
  listenToList();
}

function start() {
  const showMenuIf = (/** @type {string} */ id, /** @type {boolean} */ hasChoices) => {
    /** @type {HTMLElement} */ (menuOf(id).parentElement).hidden = !hasChoices;
  };

  document.title = command ? `${shortCommand} – causal profile` : document.title;
  document.body.classList.toggle("times-only", !hasGains);
  document.body.classList.toggle("no-functions",
                                 profile.subjects.every(subject => !subject.detail));
  byId("evidence").title = command;
  menuOf("point").append(...pointKeys.map(key => new Option(key, key)));
  if (!hasGains) menuOf("width").remove(menuOf("width").length - 1);
  showMenuIf("point", pointKeys.length > 1);
  showMenuIf("unit", UNITS.length > 1);
  byId("verdicts")
      .append(
          ...Object
              .entries({
                ...VERDICTS,
                "* inferred":
                    "No experiment was on this code. Its gain follows from those around it."
              })
              .flatMap(([verdict,
                         meaning]) => [element("dt", "", verdict), element("dd", "", meaning)]));
  listen();
  draw();
}

start();
