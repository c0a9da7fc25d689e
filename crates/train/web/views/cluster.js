// Who holds the accelerators, which are held idle, and what waits.

import { to } from "../address.js";
import { use } from "../api.js";
import { h } from "../dom.js";
import { card, cause, count, jobLink, menu, notice, stateBadge, table, whenLoaded } from "../widgets.js";

/** @param {Page} page */
export function clusterView({ query, namespace, home }) {
  const by = query.get("by") ?? "user";
  const feed = use("cluster", { namespace: namespace === "*" ? home : namespace, by });
  return [
    h("div.heading", {}, h("h1", {}, "Cluster")),
    whenLoaded(feed, (cluster) => [
      cluster.onlyNamespace &&
        h("p.remark", {}, `You may not list jobs in every namespace, so this covers only ${cluster.onlyNamespace}.`),
      cluster.total.jobs === 0
        ? notice("There are no jobs", "No job holds an accelerator, and none waits.")
        : contents(cluster, by),
    ]),
  ];
}

/**
 * @param {ClusterUse} cluster
 * @param {string} by
 */
function contents(cluster, by) {
  const { total, holders, holderCount, waiting } = cluster;
  const tile = (/** @type {number | string} */ figure, /** @type {string} */ label, classes = "") =>
    h(`div.card${classes}`, {}, h("b", {}, figure), label);
  const grouping = menu("By", "by", by, [
    ["user", "User"],
    ["namespace", "Namespace"],
  ]);
  return [
    h(
      "div.tiles",
      {},
      tile(total.gpusHeld, "GPUs held"),
      tile(total.gpusIdle, "GPUs held idle", total.gpusIdle > 0 ? ".waiting" : ""),
      tile(total.gpusWanted, `GPUs wanted by ${count(total.waitingJobs, "waiting job")}`),
      tile(total.gpuHours, `GPU-hours used by ${count(total.jobs, "stored job")}`),
    ),
    card("Who holds them", h("div.controls", {}, grouping), usageTable(cluster, by)),
    card(
      "Jobs that hold accelerators",
      jobTable(holders, holderCount, "No job holds one.", [
        { title: "Held", cell: (job) => job.held, classes: ".number" },
        { title: "Idle", cell: (job) => job.idle || null, classes: ".number" },
      ]),
    ),
    card(
      "Jobs that wait",
      jobTable(waiting, total.waitingJobs, "No job waits.", [
        { title: "GPUs", cell: (job) => job.gpus, classes: ".number" },
        { title: "Age", cell: (job) => job.age, classes: ".number" },
      ]),
    ),
  ];
}

/**
 * @param {ClusterUse} cluster
 * @param {string} by
 */
function usageTable({ groups, total, onlyNamespace }, by) {
  const link = (/** @type {Usage} */ { name }) =>
    name.startsWith("(")
      ? name
      : h("a.name", { href: to("jobs", { namespace: onlyNamespace ?? "*", [by]: name }) }, name);
  const share = (/** @type {Usage} */ { gpusHeld, gpusIdle }) => {
    const style = (/** @type {number} */ gpus) => `width: ${(100 * gpus) / Math.max(total.gpusHeld, 1)}%`;
    return h(
      "span.meter.large",
      {},
      h("span.running", { style: style(gpusHeld - gpusIdle) }),
      h("span.waiting", { style: style(gpusIdle) }),
    );
  };
  return table(
    [
      { title: by === "user" ? "User" : "Namespace", cell: link },
      { title: "Share of what is held", cell: share, classes: ".wide.optional" },
      { title: "Held", cell: (usage) => usage.gpusHeld, classes: ".number" },
      { title: "Idle", cell: (usage) => usage.gpusIdle, classes: ".number" },
      { title: "Wanted", cell: (usage) => usage.gpusWanted, classes: ".number" },
      { title: "GPU-hours", cell: (usage) => usage.gpuHours, classes: ".number" },
      { title: "Jobs", cell: (usage) => usage.jobs, classes: ".number.optional" },
    ],
    groups,
    (usage) => usage.name,
  );
}

/**
 * @param {Row[]} rows
 * @param {number} total
 * @param {string} ifNone
 * @param {import("../widgets.js").Column<Row>[]} figures
 */
function jobTable(rows, total, ifNone, figures) {
  if (rows.length === 0) return h("p.muted", {}, ifNone);
  const name = (/** @type {Row} */ job) => [
    jobLink(job),
    h("small", {}, job.namespace),
    h("small.narrow-only", {}, cause(job)),
  ];
  return [
    table(
      [
        { title: "Job", cell: name },
        { title: "User", cell: (job) => job.user, classes: ".optional" },
        { title: "State", cell: stateBadge },
        { title: "Cause", cell: cause, classes: ".optional.wide" },
        ...figures,
      ],
      rows,
      (job) => job.id,
    ),
    total > rows.length && h("p.muted", {}, `These are the first ${rows.length} of ${count(total, "job")}.`),
  ];
}
