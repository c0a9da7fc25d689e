// Asks the plugin for data, and asks again for as long as the view uses it and the tab is visible.

import { queryString } from "./address.js";

/** @type {Partial<Record<keyof Answers, number>>} */
const SECONDS_BETWEEN = { "job/curves": 5, compare: 10, "job/manifest": 10, "job/kept-log": 30, "job/stacks": 30 };

/** @typedef {{feed: Feed<unknown>, query: string, isUsed: boolean, timer: number, abort: AbortController}} Poller */

/** @type {Map<keyof Answers, Poller>} */
const pollers = new Map();

/** It gets an event named `change` whenever a feed has changed. */
export const feeds = new EventTarget();

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export function request(path, signal) {
  return fetch(`api/${path}`, { headers: { Authorization: `Bearer ${localStorage.getItem("token")}` }, signal });
}

/**
 * @param {Response} response
 * @returns {Promise<Problem>}
 */
export async function problemIn(response) {
  const isJson = response.headers.get("Content-Type") === "application/json";
  return isJson ? response.json() : { kind: "other", message: await response.text() };
}

/**
 * The latest answer to a request. While only filters change, the last answer stays until the new one has come.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Params} params
 * @returns {Feed<Answers[Name]>}
 */
export function use(name, params = {}) {
  const query = queryString(params);
  let poller = pollers.get(name);
  if (poller?.query !== query) {
    const isSameSubject = poller && subject(poller.query) === subject(query);
    if (poller) stop(poller);
    const feed = poller && isSameSubject ? poller.feed : { problem: /** @type {Problem} */ ({ kind: "loading" }) };
    poller = { feed, query, isUsed: true, timer: 0, abort: new AbortController() };
    pollers.set(name, poller);
    poll(name, poller);
  }
  poller.isUsed = true;
  return /** @type {Feed<Answers[Name]>} */ (poller.feed);
}

/** @param {string} query */
function subject(query) {
  const params = new URLSearchParams(query);
  return ["namespace", "job", "jobs", "sweep", "key"].map((name) => params.get(name)).join();
}

/** Stops the requests that were not used since the last call. Returns the problems of the others. */
export function dropUnused() {
  for (const [name, poller] of pollers) {
    if (!poller.isUsed) {
      stop(poller);
      pollers.delete(name);
    }
    poller.isUsed = false;
  }
  return [...pollers.values()].flatMap((poller) => poller.feed.problem ?? []);
}

/** @param {Poller} poller */
function stop(poller) {
  poller.abort.abort();
  clearTimeout(poller.timer);
}

/**
 * @param {keyof Answers} name
 * @param {Poller} poller
 */
async function poll(name, poller) {
  /** @type {Feed<unknown>} */
  let feed;
  try {
    const response = await request(name + poller.query, poller.abort.signal);
    const data = response.status === 200 ? await response.json() : undefined;
    feed = { data, problem: data ? (data.problem ?? undefined) : await problemIn(response) };
  } catch {
    feed = { problem: { kind: "stopped" } };
  }
  if (poller.abort.signal.aborted) return;
  if (["disconnected", "stopped"].includes(feed.problem?.kind ?? "")) feed.data ??= poller.feed.data;
  if (JSON.stringify(feed) !== JSON.stringify(poller.feed)) {
    poller.feed = feed;
    feeds.dispatchEvent(new Event("change"));
  }
  const seconds = feed.problem?.kind === "loading" ? 0.1 : feed.problem ? 2 : (SECONDS_BETWEEN[name] ?? 2);
  const again = () => {
    if (document.hidden) document.addEventListener("visibilitychange", again, { once: true });
    else if (!poller.abort.signal.aborted) poll(name, poller);
  };
  poller.timer = setTimeout(again, seconds * 1000);
}
