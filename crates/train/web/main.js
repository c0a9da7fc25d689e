// Draws the bar and the view that the address names, whenever the address or the data changes.

import { current, to } from "./address.js";
import { dropUnused, feeds, use } from "./api.js";
import { h, update } from "./dom.js";
import { clusterView } from "./views/cluster.js";
import { compareView } from "./views/compare.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { describe, inputValue, notice, whenLoaded } from "./widgets.js";

/** @type {Map<string, (page: Page) => Child>} */
const VIEWS = new Map([
  ["jobs", jobsView],
  ["job", jobView],
  ["compare", compareView],
  ["cluster", clusterView],
]);
const SECTIONS = ["Jobs", "Compare", "Cluster"];

const bar = /** @type {HTMLElement} */ (document.getElementById("bar"));
const view = /** @type {HTMLElement} */ (document.getElementById("view"));
let shownPath = "";

/** The token comes in the first address, and is taken out so that the address can be shared or bookmarked. */
function takeToken() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", "#/jobs");
}

function themeMenu() {
  const value = localStorage.getItem("theme") ?? "light dark";
  document.documentElement.style.colorScheme = value;
  const onchange = (/** @type {Event} */ event) => {
    localStorage.setItem("theme", inputValue(event));
    draw();
  };
  const themes = Object.entries({ "light dark": "Auto", light: "Light", dark: "Dark" });
  const options = themes.map(([value, text]) => h("option", { value }, text));
  return h("select", { name: "theme", "aria-label": "Theme", value, onchange }, options);
}

function draw() {
  takeToken();
  const { path, query } = current();
  const name = path[0] ?? "jobs";
  const drawView = VIEWS.get(name) ?? (() => notice("Not found", "There is no such view."));
  const contents = whenLoaded(use("session"), (session) => {
    const namespace = query.get("namespace") ?? (session.allNamespaces ? "*" : session.namespace);
    return drawView({ path, query, namespace, home: session.namespace });
  });
  const outage = dropUnused().find((problem) => ["disconnected", "stopped"].includes(problem.kind));
  const { title, details } = describe(outage ?? { kind: "loading" });
  const links = SECTIONS.map((section) => {
    const own = section.toLowerCase();
    // The runs that are ticked stay so, on the way to Compare and back.
    const chosen = query.get("chosen") ?? query.get("jobs");
    return h(
      "a",
      {
        href: to(own, { [own === "compare" ? "jobs" : "chosen"]: chosen }),
        "aria-current": own.startsWith(name) && "page",
      },
      section,
    );
  });
  update(bar, [
    h(
      "div.top",
      {},
      h("span.brand", {}, h("img", { src: "icon.svg", alt: "" }), "kubectl train"),
      h("nav", {}, links),
      themeMenu(),
    ),
    outage &&
      h(
        "div.outage",
        { role: "alert" },
        h("strong", {}, `${title}.`),
        " What you see may be out of date.",
        h("small", {}, details),
      ),
  ]);
  update(view, [h("div.page", { "data-key": path.slice(0, 4).join("/") }, contents)]);
  document.title = `${path[3] ?? SECTIONS.find((section) => section.toLowerCase() === name) ?? ""} · kubectl train`;

  const newPath = path.slice(0, 4).join("/");
  if (shownPath && shownPath !== newPath) {
    view.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shownPath = newPath;
}

addEventListener("hashchange", draw);
feeds.addEventListener("change", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search instanceof HTMLElement && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});
draw();
