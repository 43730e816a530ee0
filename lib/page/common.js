// The profile, and ways to make elements. Its text only ever goes in as text.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Profile} */
const profile = JSON.parse(byId("profile").textContent || "");
const svgNamespace = byId("curve").namespaceURI;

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

/** @param {number | null} share */
function percent(share) {
  return share === null ? "–" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Gain} gain */
function gainText([, value, low, high]) {
  if (value === null) return "?";
  const reach = low === null || high === null ? null : Math.max(high - value, value - low);
  return `${value < 0 ? "" : "+"}${percent(value)} ±${
      reach === null ? "?" : (100 * reach).toFixed(1)}`;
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

/**
 * The line as it was profiled, or "".
 * @param {Subject} subject
 */
function sourceText({file, line}) {
  if (file === null || profile.files[file].state === "changed") return "";
  return (profile.files[file].lines[line] || "").trim();
}

/** @param {Result} result */
function helpsOrHurts({verdict}) {
  return verdict === "helps" || verdict === "hurts";
}

/** @param {number[]} values */
function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), -Infinity);
}

/**
 * The gain that fills a scale. A wild guess must not flatten what is sure.
 * @param {Row[]} rows
 */
function gainScale(rows) {
  const results = rows.flatMap(row => row.result ? [row.result] : []);
  const sure = results.filter(helpsOrHurts);
  return Math.max(
      0.02, largest((sure.length ? sure : results).map(result => Math.abs(result.half[1] || 0))));
}
