// The curves of several runs, beside the arguments in which they differ.

import { to } from "../address.js";
import { use } from "../api.js";
import { axisMenus, chart, swatch } from "../chart.js";
import { h } from "../dom.js";
import { asOptions, card, cause, command, jobLink, menu, notice, stateBadge, table, whenLoaded } from "../widgets.js";

/** @param {Page} page */
export function compareView(page) {
  const [jobs, sweep, metric] = ["jobs", "sweep", "metric"].map((name) => page.query.get(name));
  const descending = page.query.get("descending");
  return [
    h("div.heading", {}, h("h1", {}, sweep ? `Sweep ${sweep.split("/").at(-1)}` : "Compare")),
    jobs || sweep
      ? whenLoaded(use("compare", { jobs, sweep, metric, descending }), (runs) => comparison(page, runs))
      : nothingChosen(),
  ];
}

function nothingChosen() {
  return notice(
    "No runs are chosen",
    h(
      "p",
      {},
      "Tick some in ",
      h("a", { href: to("jobs") }, "Jobs"),
      ", or follow the tag of a sweep there. To start a sweep:",
    ),
    command("kubectl train run . --image IMAGE --sweep lr=1e-4,1e-3"),
  );
}

/**
 * @param {Page} page
 * @param {Comparison} comparison
 */
function comparison(page, { runs, total, metric, metrics, descending, arguments: names }) {
  if (runs.length === 0) return notice("There are no such runs", "They may have been deleted.");
  const lines = runs.flatMap(({ name, colour, curve }) => (curve ? { label: name, colour, points: curve.points } : []));
  const best = menu("Best is", "descending", String(descending), [
    ["false", "Lowest"],
    ["true", "Highest"],
  ]);
  const remarks = runs.map(({ name, curve }) => curve?.remark && h("p.remark", {}, `${name}: ${curve.remark}`));
  return [
    metric !== null &&
      h(
        "div.controls",
        {},
        menu("Metric", "metric", metric, asOptions(metrics), { descending: null }),
        best,
        axisMenus(page),
      ),
    metric !== null && lines.length > 0
      ? card(metric, h("div.tall", {}, chart(page, metric, lines)), remarks)
      : notice("There is no curve to draw", `None of these runs has reported ${metric ?? "a metric"}.`),
    table(
      [
        { title: "Run", cell: (run) => h("span.run", {}, swatch(run.colour), jobLink(run)) },
        metric !== null && { title: metric, cell: (run) => h("b", {}, run.metric ?? "–"), classes: ".number" },
        ...names.map((title, index) => ({
          title,
          cell: (/** @type {Run} */ run) => run.values[index],
          classes: ".argument",
        })),
        { title: "State", cell: stateBadge },
        { title: runs.some((run) => run.cause) ? "Cause" : "", cell: cause, classes: ".optional.wide" },
        { title: "Duration", cell: (run) => run.duration, classes: ".number.optional" },
        { title: "GPU-hours", cell: (run) => run.gpuHours, classes: ".number.optional" },
      ],
      runs,
      (run) => run.id,
    ),
    total > runs.length && h("p.muted", {}, `These are the best ${runs.length} of ${total} runs.`),
  ];
}
