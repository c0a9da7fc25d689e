// A job's curves, attempts, replicas and commands.

import { to } from "../address.js";
import { use } from "../api.js";
import { axisMenus, chart } from "../chart.js";
import { h } from "../dom.js";
import { card, command, factList, table, tone, whenLoaded } from "../widgets.js";

/** A map of more replicas than this has a square for each, and not its name. */
const MAX_NAMED_REPLICAS = 32;
const PHASE_TONES = ["quiet", "waiting", "running", "bad"];

/**
 * @param {Page} page
 * @param {Job} job
 */
export function overviewTab(page, job) {
  const params = { job: job.row.id };
  return [
    card(
      "Curves",
      whenLoaded(use("job/curves", params), ({ curves }) => curveGrid(page, job, curves)),
    ),
    card("Attempts", timeline(job), job.faults.length > 0 && faultTable(job)),
    job.time && card("Where the time went", timeSpent(job.time)),
    card(
      "Replicas",
      whenLoaded(use("job/replicas", params), (map) => replicaMap(job, map)),
    ),
    card(
      "Commands",
      h(
        "dl.commands",
        {},
        job.actions.map(([title, text]) => [h("dt", {}, title), h("dd", {}, command(text))]),
      ),
    ),
  ];
}

/**
 * @param {Page} page
 * @param {Job} job
 * @param {Curve[]} curves
 */
function curveGrid(page, job, curves) {
  if (curves.length === 0) {
    return h(
      "p.muted",
      {},
      "This job has reported no metrics. Hugging Face's Trainer reports by itself, and the manual's section on progress shows how any program can.",
    );
  }
  // Some metrics are reported only once, such as Trainer's totals at the end.
  const hasOneValue = (/** @type {Curve} */ curve) => curve.points.length === 1;
  /** @type {[string, string][]} */
  const totals = curves.filter(hasOneValue).map(({ name, points }) => [name, points[0]?.mean?.toPrecision(4) ?? "NaN"]);
  const figures = curves
    .filter((curve) => !hasOneValue(curve))
    .map(({ name, points, remark }) =>
      h(
        "figure",
        { "data-key": name },
        h("figcaption", {}, name),
        chart(page, name, [{ label: job.row.name, colour: 0, points }]),
        remark && h("p.remark", {}, remark),
      ),
    );
  return [
    figures.length > 0 && [h("div.controls", {}, axisMenus(page)), h("div.curves", {}, figures)],
    totals.length > 0 && factList(totals),
  ];
}

/**
 * A bar with a part for each stretch between faults, as wide as it was long.
 * @param {Job} job
 */
function timeline({ faults, began, ended, attempt, row }) {
  /** @type {{attempt: number, end: number, state: string, cause: string}[]} */
  const endings = faults.map((fault) => ({ ...fault, end: fault.time ?? began, state: "Failed" }));
  if (row.state !== "Failed" || (faults.at(-1)?.attempt ?? -1) < attempt || row.reason?.includes("Deadline")) {
    endings.push({ attempt, end: ended, state: row.state, cause: row.cause ?? row.state });
  }
  const parts = endings.map(({ attempt: last, end, state, cause }, index) => {
    const previous = endings[index - 1] ?? { attempt: -1, end: began };
    // A replica that restarts alone begins no new attempt, and the job forgets all but its latest faults.
    const first = previous.attempt + 1;
    const label = first < last ? `Attempts ${first} to ${last}` : `Attempt ${last}${first > last ? ", continued" : ""}`;
    const style = `flex-grow: ${Math.max(end - previous.end, 1)}`;
    return h(`li.${tone(state)}`, { style, title: `${label}: ${cause}` }, label);
  });
  const clock = (/** @type {number} */ time) =>
    h("span", {}, new Date(time * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
  return [h("ol.timeline", {}, parts), h("div.ends", {}, clock(began), clock(ended))];
}

/** @param {Job} job */
function faultTable({ faults, row }) {
  const cause = (/** @type {Fault} */ fault) => [
    fault.cause,
    fault.killed && ` (${fault.killed} was killed before it had stopped)`,
  ];
  const log = (/** @type {Fault} */ fault) =>
    fault.log && h("a", { href: to(`job/${row.id}/logs`, { log: `kept:${fault.log}` }) }, "Log");
  return table(
    [
      { title: "Attempt", cell: (fault) => fault.attempt, classes: ".tight" },
      { title: "When", cell: (fault) => fault.when, classes: ".optional" },
      { title: "Replica", cell: (fault) => fault.replica },
      { title: "Node", cell: (fault) => fault.node, classes: ".optional" },
      { title: "Exit code", cell: (fault) => fault.exitCode, classes: ".optional" },
      { title: "Uses a retry", cell: (fault) => fault.usesRetry, classes: ".optional" },
      { title: "Cause", cell: cause, classes: ".wide.wraps" },
      { title: "Kept", cell: log },
    ],
    faults,
    (fault) => `${fault.attempt} ${fault.replica} ${fault.time}`,
  );
}

/** @param {NonNullable<Job["time"]>} time */
function timeSpent({ phases, note }) {
  const parts = phases.map(({ seconds }, index) => h(`span.${PHASE_TONES[index]}`, { style: `flex-grow: ${seconds}` }));
  const legend = phases.map(({ name, length }, index) =>
    h("li", {}, h(`span.square.${PHASE_TONES[index]}`), `${name} `, h("b", {}, length)),
  );
  return [h("div.meter.large", {}, parts), h("ul.legend", {}, legend), note && h("p.muted", {}, note)];
}

/**
 * @param {Job} job
 * @param {ReplicaMap} map
 */
function replicaMap(job, { nodes, note, avoidedNodes }) {
  const states = nodes.flatMap((node) => node.replicas.map((replica) => replica.state));
  const isLarge = states.length > MAX_NAMED_REPLICAS;
  const link = (/** @type {{name: string, state: string}} */ { name, state }) => {
    const [, role, index] = /^(.*)-(\d+)$/.exec(name) ?? [];
    const href = to(`job/${job.row.id}/logs`, { log: `live:${role ?? name}`, index });
    const title = `${name} ${state}`;
    // Thousands of stops for the Tab key would trap its user. The Logs tab reaches every replica by its index.
    if (isLarge) return h(`a.square.${tone(state)}`, { href, title, "aria-label": title, tabindex: -1 });
    return h(`a.badge.${tone(state)}`, { href }, title);
  };
  const boxes = nodes.map(({ name, replicas }) =>
    h("li", {}, h("small", { title: name }, name), h("div", {}, replicas.map(link))),
  );
  const legend = [...new Set(states)].map((state) =>
    h("li", {}, h(`span.square.${tone(state)}`), `${state} `, h("b", {}, states.filter((own) => own === state).length)),
  );
  return [
    nodes.length === 0
      ? h("p.muted", {}, "This job has no pods.")
      : [h("ul.legend", {}, legend), h(`ul.nodes${isLarge ? ".large" : ""}`, {}, boxes)],
    avoidedNodes.length > 0 &&
      !["Failed", "Succeeded"].includes(job.row.state) &&
      h("p.muted", {}, `New pods avoid ${avoidedNodes.join(", ")}.`),
    note && h("p.remark", {}, note),
  ];
}
