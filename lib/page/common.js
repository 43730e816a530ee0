// The profile, and ways to make elements and figures. Its text only ever goes in as text.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function menuOf(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

/** @type {Profile} */
const profile = JSON.parse(byId("profile").textContent || "");
const hasGains = profile.results.length > 0;
const svgNamespace = byId("curve").namespaceURI;
const LONGEST_NAME = 48;
const METRICS = ["mean", "p50", "p90", "p99"];

/** @type {Record<Verdict, string>} */
const VERDICTS = {
  helps: "The gain is surely above zero.",
  hurts: "The program would surely get slower, which points to contention.",
  "no effect": "The gain is surely under 2%, at any speedup.",
  unsure: "The interval takes in zero. A longer run narrows it.",
};

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS(svgNamespace, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * The longest that fits of a name, that without its template arguments, and ever shorter ends.
 * @param {string} name
 * @param {number} room In letters.
 */
function shortName(name, room) {
  let bare = name;

  for (let before = ""; bare.length > room && bare !== before;)
    [before, bare] = [bare, bare.replace(/(?<=\w)(?<!operator)<[^<>]*>/g, "")];

  const parts = bare.split("::");
  while (parts.length > 1 && parts.join("::").length > room) parts.shift();
  return parts.join("::") || name;
}

/** @param {string} text @param {() => void} action */
function linkButton(text, action, title = "") {
  const button = element("button", "link", text);

  button.title = title;
  button.addEventListener("click", action);
  return button;
}

/**
 * All but the first `names` columns hold figures.
 * @param {string} id
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
function fillTable(id, headings, rows, names = 1) {
  const rowOf = (/** @type {string} */ tag, /** @type {(Node | string)[]} */ cells) => element(
      "tr", "", ...cells.map((cell, i) => element(tag, i < names ? "name" : "number", cell)));

  byId(id).hidden = rows.length === 0;
  byId(id).replaceChildren(element("thead", "", rowOf("th", headings)),
                           element("tbody", "", ...rows.map(cells => rowOf("td", cells))));
}

/** @param {string} id @param {string[][]} entries Each a swatch's class and its words. */
function fillLegend(id, entries) {
  byId(id).replaceChildren(...entries.map(
      ([look, words]) => element("li", "", element("span", `swatch ${look}`), words)));
}

/** @param {string} id @param {(string | number | false | null | undefined)[]} sentences */
function say(id, ...sentences) {
  byId(id).textContent = sentences.filter(Boolean).join(" ");
  byId(id).hidden = !byId(id).textContent;
}

/** @param {number | null} share */
function percent(share) {
  return share === null ? "–" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number | null} share */
function wholePercent(share) {
  return `${Math.round(100 * Number(share))}%`;
}

/** @param {number} share */
function signedPercent(share) {
  return share <= -0.0005 ? percent(share) : `+${percent(Math.abs(share))}`;
}

/** @param {number} value */
function threeDigits(value) {
  return value.toLocaleString("en", {maximumSignificantDigits: 3});
}

/** @param {number | null} nanoseconds */
function durationText(nanoseconds) {
  if (nanoseconds === null) return "–";
  const step = Math.min(Math.floor(Math.log10(Math.max(nanoseconds * 1.0005, 1)) / 3), 3);
  return `${threeDigits(nanoseconds / 1000 ** step)} ${["ns", "us", "ms", "s"][step]}`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Gain} gain */
function gainText([, value, low, high]) {
  if (value === null) return "?";
  const reach = low === null || high === null ? null : Math.max(high - value, value - low);
  return `${signedPercent(value)} ±${reach === null ? "?" : (100 * reach).toFixed(1)}`;
}

/** @param {Result | undefined} result */
function resultText(result) {
  if (!result) return "";
  return (result.isBound && Number(result.half[1]) > 0 ? "≤ " : "") + gainText(result.half);
}

/** @param {Result | undefined} result */
function verdictClass(result) {
  return result ? result.verdict.replace(" ", "-") : "";
}

/** @param {Result} result */
function helpsOrHurts({verdict}) {
  return verdict === "helps" || verdict === "hurts";
}

/** @param {Result} result */
function basisText({counts}) {
  return counts.length ? `tested in ${counted(sum(counts), "experiment")}` : "inferred, not tested";
}

/** @param {number[]} values */
function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), -Infinity);
}

/** @param {number[]} values */
function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * Keeps the last result of a function, for as long as its arguments are the same.
 * @template {unknown[]} Arguments
 * @template Value
 * @param {(...given: Arguments) => Value} compute
 * @returns {(...given: Arguments) => Value}
 */
function remembered(compute) {
  /** @type {{given: Arguments, value: Value} | undefined} */
  let last;

  return (...given) => {
    if (!last || last.given.some((each, i) => each !== given[i]))
      last = {given, value: compute(...given)};
    return last.value;
  };
}
