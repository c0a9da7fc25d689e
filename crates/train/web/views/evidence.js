// A job's logs, stacks and manifest.

import { change, queryString } from "../address.js";
import { use } from "../api.js";
import { h } from "../dom.js";
import "../log.js";
import { card, command, count, inputValue, menu, notice, whenLoaded } from "../widgets.js";

/**
 * @param {Page} page
 * @param {Job} job
 */
export function logsTab({ query }, job) {
  /** @type {[string, string][]} */
  const live = job.roles.map(({ name }) => [`live:${name}`, `Live: ${name}`]);
  /** @type {[string, string][]} */
  const kept = job.faults
    .filter((fault) => fault.log)
    .map((fault) => [`kept:${fault.log}`, `Kept: attempt ${fault.attempt}, ${fault.replica ?? "all replicas"}`]);
  if (live.length + kept.length === 0) return notice("This job has no logs");
  const usual = (job.row.state === "Failed" && kept.at(-1)?.[0]) || `live:${job.decidingRole}`;
  const chosen = query.get("log") ?? usual;
  // Once it is in the address, the log stays in view if the job fails.
  if (!query.has("log")) change({ log: chosen });
  const [isKept, name] = [chosen.startsWith("kept:"), chosen.slice("kept:".length)];
  const role = job.roles.find((role) => role.name === name);
  const replicas = role?.count ?? 1;
  const index = query.get("index") ?? "0";
  const onchange = (/** @type {Event} */ event) => change({ index: inputValue(event) });
  const indexField = h("input", { type: "number", name: "index", min: 0, max: replicas - 1, value: index, onchange });
  const settings = { tabindex: 0, role: "region", "aria-label": "The log", class: "text" };
  return [
    h(
      "div.controls",
      {},
      menu("Log", "log", chosen, [...live, ...kept], { index: null }),
      !isKept && replicas > 1 && h("label", {}, "Index", indexField),
    ),
    isKept
      ? whenLoaded(use("job/kept-log", { job: job.row.id, key: name }), ({ text }) => h("pre", settings, text))
      : [
          h("live-log", { ...settings, source: `job/log${queryString({ job: job.row.id, role: name, index })}` }),
          h(
            "p.muted",
            {},
            "Only the latest lines are shown. For all of them: ",
            command(`${job.logsCommand} --role ${role?.name} --index ${Number(index)}`),
          ),
        ],
  ];
}

/**
 * @param {Page} page
 * @param {Job} job
 */
export function stacksTab({ query }, job) {
  const now = job.stacksCommand && h("p.muted", {}, "To see where the ranks are now: ", command(job.stacksCommand));
  const key = query.get("stacks") ?? job.stacks[0]?.key;
  if (!key)
    return [
      notice("No stacks have been kept", "They are kept when a supervised job hangs, or is silent for long."),
      now,
    ];
  return [
    h(
      "div.controls",
      {},
      menu(
        "Stacks",
        "stacks",
        key,
        job.stacks.map((kept) => [kept.key, kept.title]),
      ),
    ),
    whenLoaded(use("job/stacks", { job: job.row.id, key }), stackGroups),
    now,
  ];
}

/** @param {Stacks} stacks */
function stackGroups({ summary, notes, groups, ranksElsewhere }) {
  const frameList = (/** @type {Frame[]} */ frames) =>
    h(
      "ol.frames",
      {},
      frames.map((frame) =>
        h(frame.isUsers ? "li.own" : "li", {}, h("span", {}, frame.function), h("span", {}, frame.place)),
      ),
    );
  const details = groups.map(({ cells: [size, ranks, ...place], isOdd, frames, helpers }, index) =>
    h(
      "details",
      { open: isOdd || index === 0 },
      h(
        "summary",
        {},
        h(`span.badge.${isOdd ? "bad" : "quiet"}`, {}, size),
        " ",
        ranks,
        " ",
        h("code", {}, place.join("  ")),
      ),
      frameList(frames),
      helpers.map((helper) => [h("p.muted", {}, `and of ${helper.title}`), frameList(helper.frames)]),
    ),
  );
  return card(
    "Where the ranks were",
    h("p.lead", {}, summary),
    details,
    ranksElsewhere > 0 && h("p.muted", {}, `and ${count(ranksElsewhere, "rank")} in other places`),
    notes.map((note) => h("p.remark", {}, note)),
    h("p.muted", {}, "The innermost call comes first, and your own code is in bold."),
  );
}

/**
 * @param {Page} _page
 * @param {Job} job
 */
export function manifestTab(_page, job) {
  const settings = { tabindex: 0, role: "region", "aria-label": "The manifest" };
  return whenLoaded(use("job/manifest", { job: job.row.id }), ({ text }) => h("pre.text", settings, text));
}
