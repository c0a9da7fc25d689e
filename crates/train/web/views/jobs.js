// The table of jobs, with its search and filters.

import { change, to } from "../address.js";
import { use } from "../api.js";
import { h } from "../dom.js";
import {
  asOptions,
  cause,
  command,
  count,
  inputValue,
  jobLink,
  menu,
  notice,
  progress,
  stateBadge,
  sweepAddress,
  table,
  whenLoaded,
} from "../widgets.js";

const STATES = ["Running", "Waiting", "Failed", "Succeeded"];
const FILTERS = ["search", "state", "user", "since"];
const FIRST_PAGE = { page: null };

/** @param {Page} page */
export function jobsView(page) {
  const params = [...FILTERS, "sort", "metric", "page"].map((name) => [name, page.query.get(name)]);
  const feed = use("jobs", { namespace: page.namespace, ...Object.fromEntries(params) });
  return [
    h("div.heading", {}, h("h1", {}, "Jobs"), compareLink(page)),
    filters(page, feed.data),
    whenLoaded(feed, (jobs) => (jobs.total === 0 ? noJobs(page) : [stateButtons(page, jobs), results(page, jobs)])),
  ];
}

/** @param {Page} page */
function chosenJobs({ query }) {
  return query.get("chosen")?.split(",") ?? [];
}

/** @param {Page} page */
function compareLink(page) {
  const chosen = chosenJobs(page);
  const href = to("compare", { jobs: chosen.join(), metric: page.query.get("metric") });
  return chosen.length > 0 && h("a.button", { href }, `Compare ${count(chosen.length, "run")}`);
}

/**
 * @param {Page} page
 * @param {JobTable | undefined} jobs
 */
function filters({ query, namespace, home }, jobs) {
  const oninput = (/** @type {Event} */ event) => change({ search: inputValue(event), ...FIRST_PAGE });
  const onchange = (/** @type {Event} */ event) =>
    change({ namespace: inputValue(event).trim() || "*", ...FIRST_PAGE });
  const namespaces = [...new Set([home, ...(jobs?.namespaces ?? [])])].map((value) => h("option", { value }));
  const placeholder = "Name, user, cause or argument (press /)";
  return h(
    "div.controls",
    {},
    h(
      "label.grow",
      {},
      "Search",
      h("input", { type: "search", placeholder, value: query.get("search") ?? "", oninput }),
    ),
    h(
      "label",
      {},
      "Namespace",
      h("input", {
        name: "namespace",
        list: "namespaces",
        placeholder: "All",
        value: namespace.replace("*", ""),
        onchange,
      }),
      h("datalist", { id: "namespaces" }, namespaces),
    ),
    menu("User", "user", query.get("user"), [["", "Anyone"], ...asOptions(jobs?.users ?? [])], FIRST_PAGE),
    menu(
      "Active",
      "since",
      query.get("since"),
      [
        ["", "At any time"],
        ["3600", "In the last hour"],
        ["86400", "In the last day"],
        ["604800", "In the last week"],
      ],
      FIRST_PAGE,
    ),
    jobs?.metric && menu("Metric", "metric", jobs.metric, asOptions(jobs.metrics), { sort: null }),
  );
}

/** @param {Page} page */
function noJobs({ namespace }) {
  const place = namespace === "*" ? "any namespace" : `namespace ${namespace}`;
  return notice(`There are no jobs in ${place}`, "To run a folder: ", command("kubectl train run . --image IMAGE"));
}

/**
 * @param {Page} page
 * @param {JobTable} jobs
 */
function stateButtons({ query }, { counts }) {
  const all = Object.values(counts).reduce((sum, number) => sum + number, 0);
  const buttons = ["", ...STATES].map((state) => {
    const isPressed = String((query.get("state") ?? "") === state);
    const number = (state ? (counts[state] ?? 0) : all).toLocaleString("en");
    const onclick = () => change({ state, ...FIRST_PAGE });
    return h("button", { type: "button", "aria-pressed": isPressed, onclick }, state || "All", " ", h("b", {}, number));
  });
  return h("div.pills", { role: "group", "aria-label": "State" }, buttons);
}

/**
 * @param {Page} page
 * @param {JobTable} jobs
 */
function results(page, jobs) {
  if (jobs.rows.length > 0) return [jobTable(page, jobs), pager(jobs)];
  const onclick = () => change(Object.fromEntries(FILTERS.map((name) => [name, null])));
  return notice("No job matches", h("button", { type: "button", onclick }, "Clear the filters"));
}

/**
 * @param {Page} page
 * @param {JobTable} jobs
 */
function jobTable(page, { rows, metric }) {
  const sort = page.query.get("sort") ?? "age";
  const sortable = (/** @type {string} */ text, /** @type {string} */ key) => {
    const onclick = () => change({ sort: sort === key ? `-${key}` : key, ...FIRST_PAGE });
    const sorted = sort === key ? "ascending" : sort === `-${key}` ? "descending" : undefined;
    return { title: h("button", { type: "button", title: text, onclick }, text), sorted };
  };
  const chosen = chosenJobs(page);
  const checkbox = (/** @type {Row} */ job) => {
    const checked = chosen.includes(job.id);
    const onchange = () =>
      change({ chosen: (checked ? chosen.filter((id) => id !== job.id) : [...chosen, job.id]).join() });
    return h("input", { type: "checkbox", "aria-label": `Compare ${job.name}`, checked, onchange });
  };
  const name = (/** @type {Row} */ job) => [
    jobLink(job),
    job.sweep && h("a.tag", { href: sweepAddress(job) }, "sweep"),
    h(
      "small",
      { title: job.arguments },
      [page.namespace === "*" && job.namespace, job.arguments || job.kind].filter(Boolean).join(" · "),
    ),
    h("small.narrow-only", {}, cause(job)),
  ];
  return table(
    [
      { title: h("span.hidden", {}, "Compare"), cell: checkbox, classes: ".tight" },
      { ...sortable("Name", "name"), cell: name },
      { ...sortable("State", "state"), cell: stateBadge },
      { title: "Cause", cell: cause, classes: ".optional.wide" },
      { ...sortable("Progress", "progress"), cell: progress, classes: ".optional" },
      metric !== null && { ...sortable(metric, metric), cell: (job) => job.metric, classes: ".number" },
      { title: "GPUs", cell: (job) => job.gpus, classes: ".number.optional" },
      { ...sortable("GPU-hours", "gpu-hours"), cell: (job) => job.gpuHours, classes: ".number.optional" },
      { ...sortable("User", "user"), cell: (job) => job.user, classes: ".optional" },
      { ...sortable("Duration", "duration"), cell: (job) => job.duration, classes: ".number.optional" },
      { ...sortable("Age", "age"), cell: (job) => job.age, classes: ".number.optional" },
    ],
    rows,
    (job) => job.id,
  );
}

/** @param {JobTable} jobs */
function pager({ page, pageSize, matching, rows }) {
  if (matching <= pageSize) return null;
  const [first, last] = [page * pageSize + 1, page * pageSize + rows.length];
  const button = (/** @type {string} */ text, /** @type {number} */ step, /** @type {boolean} */ disabled) =>
    h("button", { type: "button", disabled, onclick: () => change({ page: page + step }) }, text);
  const range = `${first} to ${last} of ${count(matching, "job")}`;
  return h("div.pager", {}, button("Previous", -1, page === 0), range, button("Next", 1, last === matching));
}
