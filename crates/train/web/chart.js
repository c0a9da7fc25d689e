// Draws curves with Plotly, which is loaded when the first chart is shown.

import { h } from "./dom.js";
import { menu } from "./widgets.js";

const COLOURS = ["#3b82f6", "#f08c00", "#12a37f", "#d6569b", "#8b6cf0", "#14a8c4", "#a88a2a", "#7c8798"];
const DASHES = ["solid", "dash", "dot", "dashdot"];

/** @type {Promise<void> | undefined} */
let library;

/**
 * It keeps trying, because a browser drops its requests whenever the machine's network changes.
 * @param {() => void} onload
 */
function loadLibrary(onload) {
  const script = h("script", { src: "plotly.js", onload });
  script.addEventListener("error", () => {
    script.remove();
    setTimeout(loadLibrary, 2000, onload);
  });
  document.head.append(script);
}

/** @param {number} number */
function lineStyle(number) {
  const dash = DASHES[Math.floor(number / COLOURS.length) % DASHES.length];
  return { color: COLOURS[number % COLOURS.length], dash, width: 2 };
}

/**
 * A sample of a curve's line, for a legend.
 * @param {number} number
 */
export function swatch(number) {
  const { color, dash } = lineStyle(number);
  const style = { solid: "solid", dash: "dashed", dot: "dotted" }[dash ?? ""] ?? "double";
  return h("span.swatch", { style: `border-top: 3px ${style} ${color}` });
}

/** @param {Page} page */
export function axisMenus({ query }) {
  return [
    menu("Against", "x", query.get("x"), [
      ["", "Step"],
      ["time", "Time"],
    ]),
    menu("Scale", "y", query.get("y"), [
      ["", "Linear"],
      ["log", "Logarithmic"],
    ]),
  ];
}

/**
 * @param {Page} page
 * @param {string} metric
 * @param {ChartSpec["lines"]} lines
 */
export function chart({ query }, metric, lines) {
  const lacksSteps = lines.some((line) => line.points.some((point) => point.step === null));
  /** @type {ChartSpec} */
  const spec = { lines, byTime: lacksSteps || query.get("x") === "time", isLogarithmic: query.get("y") === "log" };
  return h("curve-chart", { spec, role: "img", "aria-label": `The curve of ${metric}`, "data-key": metric });
}

/**
 * The traces of one curve: a band from its lowest to its highest values, its mean, and marks.
 * @param {ChartSpec["lines"][number]} curve
 * @param {(point: Point) => number} xOf
 * @param {string | undefined} warningColour
 */
function traces({ label, colour, points }, xOf, warningColour) {
  const line = lineStyle(colour);
  // A run that resumes from a checkpoint goes back some steps, so the line is broken there.
  /** @type {Point[][]} */
  const stretches = [];
  points.forEach((point, index) => {
    const previous = points[index - 1];
    if (!previous || xOf(point) < xOf(previous)) stretches.push([]);
    stretches.at(-1)?.push(point);
  });
  const drawn = stretches.flatMap((stretch) => {
    const finite = stretch.filter((point) => point.mean !== null);
    const back = [...finite].reverse();
    const band = {
      x: [...finite, ...back].map(xOf),
      y: [...finite.map((point) => point.highest), ...back.map((point) => point.lowest)],
      mode: "none",
      fill: "toself",
      fillcolor: `${line.color}40`,
      hoverinfo: "skip",
    };
    const mean = {
      x: stretch.map(xOf),
      y: stretch.map((point) => point.mean),
      name: label,
      mode: finite.length < 20 ? "lines+markers" : "lines",
      line,
      hovertemplate: "%{y:.4~g} at %{x:,.6~r}",
    };
    return [band, mean];
  });
  const notFinite = points.filter((point) => point.hasNan);
  const marks = {
    x: notFinite.map(xOf),
    y: notFinite.map(() => 0.97),
    yaxis: "y2",
    name: label,
    mode: "markers",
    marker: { symbol: "x-thin", size: 7, line: { color: warningColour, width: 2 } },
    hovertemplate: "NaN or infinite",
  };
  return [...drawn, marks];
}

class CurveChart extends HTMLElement {
  /** @type {ChartSpec | undefined} */
  #spec;
  #drawn = "";
  #redraw = () => this.#draw();
  #sizes = new ResizeObserver(this.#redraw);

  set spec(/** @type {ChartSpec} */ spec) {
    this.#spec = spec;
    this.#draw();
  }

  connectedCallback() {
    this.#sizes.observe(this);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    if (this.#drawn) Plotly.purge(this);
    this.#drawn = "";
  }

  async #draw() {
    if (!this.isConnected) return;
    library ??= new Promise(loadLibrary);
    await library;
    if (!this.isConnected || !this.#spec) return;
    const { lines, byTime, isLogarithmic } = this.#spec;
    const style = getComputedStyle(this);
    const [text, grid, warning] = [style.color, style.borderTopColor, style.outlineColor];
    const state = JSON.stringify([this.#spec, text, this.clientWidth]);
    if (state === this.#drawn) return;
    this.#drawn = state;

    const longest = Math.max(...lines.map((line) => line.points.at(-1)?.seconds ?? 0));
    const [unit, seconds] = longest > 7200 ? ["hours", 3600] : longest > 300 ? ["minutes", 60] : ["seconds", 1];
    const xOf = (/** @type {Point} */ point) => (byTime ? point.seconds / seconds : (point.step ?? 0));
    const restarts = lines.flatMap(({ colour, points }) =>
      points
        .filter((point) => point.followsRestart)
        .map((point) => ({
          type: "line",
          x0: xOf(point),
          x1: xOf(point),
          yref: "paper",
          y0: 0,
          y1: 1,
          line: { color: lines.length > 1 ? lineStyle(colour).color : text, dash: "dot", width: 1 },
          label: { text: "restart", textposition: "end", textangle: 0, xanchor: "left", yanchor: "top" },
        })),
    );
    const axis = { gridcolor: grid, zeroline: false, automargin: true, exponentformat: "e" };
    const layout = {
      width: this.clientWidth,
      height: this.clientHeight,
      margin: { l: 44, r: 8, t: 8, b: 36 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { color: text, family: style.fontFamily, size: 11 },
      showlegend: false,
      hovermode: "closest",
      hoverlabel: { namelength: -1 },
      shapes: restarts,
      xaxis: { ...axis, exponentformat: "SI", title: { text: byTime ? unit : "step", standoff: 4 } },
      yaxis: { ...axis, type: isLogarithmic ? "log" : "linear" },
      yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
      // The user's zoom is kept while new points arrive.
      uirevision: `${byTime} ${unit} ${isLogarithmic}`,
    };
    const data = lines.flatMap((line) => traces(line, xOf, lines.length > 1 ? lineStyle(line.colour).color : warning));
    await Plotly.react(this, data, layout, { displayModeBar: false });
  }
}

customElements.define("curve-chart", CurveChart);
