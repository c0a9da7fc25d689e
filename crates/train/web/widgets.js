// The pieces that several views share.

import { change, to } from "./address.js";
import { h } from "./dom.js";

/** @type {Record<Problem["kind"], [string, string]>} */
const PROBLEMS = {
  loading: ["Loading…", ""],
  locked: ["This page is locked", "Open the address that kubectl train ui has printed. Each run has a new token."],
  forbidden: ["No permission", ""],
  missing: ["Not found", ""],
  disconnected: ["The cluster cannot be reached", ""],
  stopped: ["The plugin has stopped", "Run kubectl train ui again, and open the address that it prints."],
  other: ["This cannot be shown", ""],
};

/**
 * @param {string} title
 * @param {Child[]} details
 */
export function notice(title, ...details) {
  return h("div.notice", { role: "status" }, h("strong", {}, title), h("div", {}, details));
}

/** @param {Problem} problem */
export function describe(problem) {
  const [title, advice] = PROBLEMS[problem.kind];
  return { title, details: problem.message ?? advice };
}

/**
 * Draws a feed's data, or else says why there is none.
 * @template T
 * @param {Feed<T>} feed
 * @param {(data: T) => Child} draw
 * @returns {Child}
 */
export function whenLoaded({ data, problem }, draw) {
  const { title, details } = describe(problem ?? { kind: "loading" });
  if (!data) return notice(title, details);
  const isPartial = problem && ["forbidden", "other"].includes(problem.kind);
  return [isPartial && h("p.remark", { "data-key": "partial" }, details), draw(data)];
}

/**
 * @param {string} title
 * @param {Child[]} contents
 */
export function card(title, ...contents) {
  return h("section.card", { "data-key": title }, h("h2", {}, title), contents);
}

/**
 * The colour of a job's or a replica's state.
 * @param {string} state
 */
export function tone(state) {
  return (
    { Running: "running", Succeeded: "good", Failed: "bad", Suspended: "quiet", Stopping: "quiet" }[state] ?? "waiting"
  );
}

/** @param {Row} job */
export function stateBadge(job) {
  const needsLook = job.state === "Running" && (job.isWaiting || job.cause !== null);
  return h(`span.badge.${needsLook ? "waiting" : tone(job.state)}`, {}, job.state);
}

/** @param {Row} job */
export function jobLink(job) {
  return h("a.name", { href: to(`job/${job.id}`) }, job.name);
}

/** @param {Row} job */
export function sweepAddress(job) {
  return to("compare", { sweep: `${job.namespace}/${job.sweep}` });
}

/** @param {[string, Child][]} facts Each is a name and its value. */
export function factList(facts) {
  const items = facts.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  return h("dl.facts", {}, items);
}

/** @param {Row} job */
export function cause(job) {
  const text = job.cause ?? (job.isWaiting ? job.reason : null);
  return h("span.cause", { title: text }, text);
}

/** @param {Row} job */
export function progress(job) {
  if (job.progress === null) return "–";
  const bar = h("span.meter", {}, h(`span.${tone(job.state)}`, { style: `width: ${parseInt(job.progress, 10)}%` }));
  return h("span.progress", { title: job.timeLeft && `${job.timeLeft} left` }, bar, job.progress);
}

/**
 * A command, with a button that copies it.
 * @param {string} text
 */
export function command(text) {
  const copy = async (/** @type {Event} */ event) => {
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  };
  const button = h("button", { type: "button", onclick: copy, "aria-label": `Copy ${text}` }, "Copy");
  return h("span.command", {}, h("code", {}, text), button);
}

/**
 * A menu that sets a parameter of the address.
 * @param {string} label
 * @param {string} name
 * @param {string | null} chosen
 * @param {[string, string][]} options Each is a value and its text.
 * @param {Params} alsoSets
 */
export function menu(label, name, chosen, options, alsoSets = {}) {
  const value = chosen ?? "";
  /** @type {[string, string][]} */
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  const onchange = (/** @type {Event} */ event) => change({ [name]: inputValue(event), ...alsoSets });
  const items = all.map(([own, text]) => h("option", { value: own }, text));
  return h("label", { "data-key": name }, label, h("select", { name, onchange, value }, items));
}

/**
 * @param {string[]} names
 * @returns {[string, string][]}
 */
export function asOptions(names) {
  return names.map((name) => [name, name]);
}

/** @param {Event} event */
export function inputValue(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/**
 * @template T
 * @typedef {object} Column
 * @property {Child} title
 * @property {(row: T) => Child} cell
 * @property {string} [classes] Such as `.number`, or `.optional` for a column that a narrow window leaves out.
 * @property {string} [sorted] The value of aria-sort.
 */

/**
 * @template T
 * @param {(Column<T> | false)[]} columns
 * @param {T[]} rows
 * @param {(row: T) => string} keyOf
 */
export function table(columns, rows, keyOf) {
  const shown = columns.filter((column) => column !== false);
  const titles = shown.map(({ title, classes = "", sorted }) =>
    h(`th${classes}`, { scope: "col", "aria-sort": sorted }, title),
  );
  const cells = (/** @type {T} */ row) =>
    shown.map(({ cell, classes = "" }) => h(`td${classes}`, {}, cell(row) ?? "–"));
  const body = rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)));
  return h("div.table", {}, h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body)));
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
