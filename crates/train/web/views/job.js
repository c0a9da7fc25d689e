// One job: why it waits or failed, and then its tabs.

import { to } from "../address.js";
import { use } from "../api.js";
import { h } from "../dom.js";
import { factList, progress, stateBadge, sweepAddress, whenLoaded } from "../widgets.js";
import { logsTab, manifestTab, stacksTab } from "./evidence.js";
import { overviewTab } from "./overview.js";

/** @type {Map<string, (page: Page, job: Job) => Child>} */
const TABS = new Map([
  ["Overview", overviewTab],
  ["Logs", logsTab],
  ["Stacks", stacksTab],
  ["Manifest", manifestTab],
]);

/** @param {Page} page */
export function jobView(page) {
  const id = page.path.slice(1, 4).join("/");
  const chosen = [...TABS.keys()].find((title) => title.toLowerCase() === page.path[4]) ?? "Overview";
  const links = [...TABS.keys()].map((title) =>
    h("a", { href: to(`job/${id}/${title.toLowerCase()}`), "aria-current": title === chosen && "page" }, title),
  );
  return whenLoaded(use("job", { job: id }), (job) => [
    heading(job.row),
    facts(job.row),
    why(job, chosen === "Overview"),
    h("nav.tabs", { "aria-label": "This job" }, links),
    h("div.page", { "data-key": chosen }, TABS.get(chosen)?.(page, job)),
  ]);
}

/** @param {Row} job */
function heading(job) {
  return h(
    "div.heading",
    {},
    h("h1", {}, job.name),
    stateBadge(job),
    job.sweep && h("a.button", { href: sweepAddress(job) }, "Compare its sweep"),
  );
}

/** @param {Row} job */
function facts(job) {
  const known = Object.entries({
    Kind: job.kind,
    Namespace: job.namespace,
    User: job.user,
    Ready: job.ready,
    Progress: job.progress && progress(job),
    Left: job.timeLeft,
    Restarts: job.restarts,
    GPUs: job.gpus,
    "GPU-hours": job.gpuHours,
    Duration: job.duration,
    Age: job.age,
  }).filter(([, value]) => value !== null);
  return factList(known);
}

/**
 * @param {Job} job
 * @param {boolean} isWhole Other tabs need the room, and get only the cause.
 */
function why({ row, message, advice }, isWhole) {
  if (row.cause === null && !row.isWaiting) return null;
  const hasFailed = row.state === "Failed";
  const title = hasFailed ? "Why it failed" : row.isWaiting ? "Why it waits" : "It needs a look";
  const cause = row.cause ?? row.reason ?? "No operator has looked at it yet.";
  const line = (/** @type {string[]} */ parts) => parts.map((part, index) => (index % 2 ? h("code", {}, part) : part));
  return h(
    `section.card.why.${hasFailed ? "bad" : "waiting"}`,
    { "data-key": "why" },
    h("h2", {}, title, row.reason && row.state !== "Succeeded" && h("span.tag", {}, row.reason)),
    h("p.lead", {}, cause),
    isWhole && hasFailed && message !== cause && h("p.muted", {}, message),
    isWhole &&
      h(
        "ul",
        {},
        advice.map((parts) => h("li", {}, line(parts))),
      ),
  );
}
