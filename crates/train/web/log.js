// Shows a live log. It keeps only the end, in blocks that the browser lays out only when they are in view.

import { problemIn, request } from "./api.js";
import { h } from "./dom.js";
import { describe } from "./widgets.js";

const MAX_LINES = 20_000;
const MAX_CHARACTERS = 4_000_000;
const BLOCK_LINES = 200;
const MILLISECONDS_BETWEEN_DRAWS = 100;

class LiveLog extends HTMLElement {
  #source = "";
  #abort = new AbortController();
  /** The lines that have yet to be drawn. The first character of each says whether it is a note. @type {string[]} */
  #waiting = [];
  /** @type {{element: HTMLElement, lines: number, characters: number, isNote: boolean}[]} */
  #blocks = [];
  #timer = 0;
  // A browser has only six connections to the plugin, so a hidden tab gives its own up.
  #restart = () => this.#follow();

  get source() {
    return this.#source;
  }

  set source(/** @type {string} */ path) {
    this.#source = path;
    this.#follow();
  }

  connectedCallback() {
    document.addEventListener("visibilitychange", this.#restart);
    this.#follow();
  }

  disconnectedCallback() {
    document.removeEventListener("visibilitychange", this.#restart);
    this.#abort.abort();
  }

  async #follow() {
    this.#abort.abort();
    if (!this.isConnected || document.hidden) return;
    this.#abort = new AbortController();
    const { signal } = this.#abort;
    [this.#waiting, this.#blocks] = [[], []];
    this.replaceChildren();
    try {
      const response = await request(this.#source, signal);
      if (!response.ok || !response.body) {
        const problem = await problemIn(response);
        this.#add([`!${describe(problem).title}: ${describe(problem).details}`]);
        if (problem.kind === "disconnected") setTimeout(() => signal.aborted || this.#follow(), 2000);
        return;
      }
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let rest = "";
      for (let part = await reader.read(); !part.done && !signal.aborted; part = await reader.read()) {
        const lines = (rest + part.value).split("\n");
        rest = lines.pop() ?? "";
        this.#add(lines);
      }
    } catch {
      if (!signal.aborted) this.#add([`!${describe({ kind: "stopped" }).title}.`]);
    }
  }

  /** @param {string[]} lines */
  #add(lines) {
    this.#waiting = this.#waiting.concat(lines).slice(-MAX_LINES);
    if (!this.#timer) this.#timer = setTimeout(() => this.#draw(), MILLISECONDS_BETWEEN_DRAWS);
  }

  #draw() {
    this.#timer = 0;
    const isAtEnd = this.scrollHeight - this.scrollTop - this.clientHeight < 40;
    /** @type {Map<HTMLElement, string[]>} */
    const additions = new Map();
    for (const line of this.#waiting.splice(0)) {
      const isNote = line.startsWith("!");
      let block = this.#blocks.at(-1);
      if (!block || isNote || block.isNote || block.lines >= BLOCK_LINES) {
        block = { element: h(isNote ? "p.remark" : "pre"), lines: 0, characters: 0, isNote };
        this.#blocks.push(block);
      }
      block.lines += 1;
      block.characters += line.length;
      if (!additions.has(block.element)) additions.set(block.element, []);
      additions.get(block.element)?.push(line.slice(1));
    }
    let [lines, characters] = [0, 0];
    const lastDropped = this.#blocks.findLastIndex((block) => {
      lines += block.lines;
      characters += block.characters;
      return lines > MAX_LINES || characters > MAX_CHARACTERS;
    });
    for (const block of this.#blocks.splice(0, lastDropped + 1)) block.element.remove();
    for (const block of this.#blocks.filter((block) => additions.has(block.element))) {
      block.element.append(`${additions.get(block.element)?.join("\n")}\n`);
      block.element.style.containIntrinsicHeight = `auto ${block.lines}lh`;
      if (!block.element.isConnected) this.append(block.element);
    }
    if (isAtEnd) this.scrollTop = this.scrollHeight;
  }
}

customElements.define("live-log", LiveLog);
