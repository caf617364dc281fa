// Counts as bar charts, by Chart.js.
import { html, render } from "./dom.js";
import { groupCounts } from "./history.js";

const KINDS = { cross: "Line", enter: "Zone", alert: "Alert" };
const CLOCK = { hour: "numeric", minute: "2-digit" };
const LABELS = { minute: CLOCK, hour: { hour: "numeric" }, day: { day: "numeric", month: "short" } };
const TITLES = { minute: CLOCK, hour: CLOCK, day: { weekday: "long", day: "numeric", month: "long" } };
const dark = matchMedia("(prefers-color-scheme: dark)");

const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const toneOf = (type, index) => (type === "alert" ? "series-alert" : `series-${index % 2}`);

// Fills `holder` until `signal` aborts. `onPick` gets the start of a bar that was clicked.
export class BarChart {
  constructor(holder, signal, onPick) {
    this.canvas = html("canvas", { role: "img" });
    holder.replaceChildren(window.Chart ? this.canvas : "This build has no charts; build it with libjs-chart.js installed.");
    if (!window.Chart) return;
    const title = ([{ dataIndex }]) => new Date(this.starts[dataIndex]).toLocaleString([], TITLES[this.by]);
    const [text, line] = [() => color("quiet"), () => color("line")];
    Chart.defaults.font.family = "system-ui, sans-serif";
    this.chart = new Chart(this.canvas, {
      type: "bar",
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        onClick: (_, [bar]) => bar && onPick?.(new Date(this.starts[bar.index])),
        plugins: { legend: { display: false }, tooltip: { callbacks: { title } } },
        scales: {
          x: { grid: { display: false }, ticks: { color: text, maxRotation: 0, autoSkipPadding: 16 } },
          y: { beginAtZero: true, suggestedMax: 2, grid: { color: line, drawBorder: false }, ticks: { color: text, precision: 0, maxTicksLimit: 5 } },
        },
      },
    });
    dark.addEventListener("change", () => this.chart?.update(), { signal });
    signal.addEventListener("abort", () => this.destroy());
  }

  // Each of `series` has `title`, `type`, `total` and `counts`.
  show({ by, starts }, series) {
    const drawn = JSON.stringify([starts, series]);
    if (!this.chart || drawn === this.drawn) return;
    Object.assign(this, { by, starts, drawn });
    this.canvas.ariaLabel = `By ${by}: ${series.map(({ title, total }) => `${total} ${title}`).join(", ") || "none"}`;
    this.chart.data = {
      labels: starts.map((start) => new Date(start).toLocaleString([], LABELS[by])),
      datasets: series.map(({ title, type, counts }, index) => ({
        label: title,
        data: counts,
        backgroundColor: () => color(toneOf(type, index)),
        borderRadius: 3,
        maxBarThickness: 36,
        categoryPercentage: 0.85,
      })),
    };
    this.chart.update();
  }

  destroy() {
    this.chart?.destroy();
    this.chart = null;
  }
}

export const totalsOf = (series) =>
  series.map(({ title, type, total }, index) =>
    html("span", { class: `total ${toneOf(type, index)}` }, html("strong", {}, total.toLocaleString()), ` ${title}`),
  );

// Gives a function that keeps a card in `holder` for each line, zone and alert of an answer.
// `about` gives the words beside a card's name.
export function chartCards(holder, signal, about) {
  const cards = new Map();
  holder.replaceChildren();
  holder.rendered = null;

  function addCard(group) {
    const [totals, plot] = [html("p", { class: "totals" }), html("div", { class: "plot" })];
    const title = html("div", { class: "grow" }, html("h2", {}, group.name ?? ""), html("small", {}, `${KINDS[group.type]} · ${about(group)}`));
    const node = html("section", { class: "card" }, html("div", { class: "row" }, title, totals), plot);
    cards.set(group.key, { node, totals, plot });
    return node;
  }

  return (answer) => {
    const groups = groupCounts(answer);
    const keys = groups.map(({ key }) => key);
    render(holder, keys, () => groups.map((group) => cards.get(group.key)?.node ?? addCard(group)));
    for (const { key, series } of groups) {
      const card = cards.get(key);
      render(card.totals, series.map(({ title, total }) => [title, total]), () => totalsOf(series));
      (card.chart ??= new BarChart(card.plot, signal)).show(answer, series);
    }
  };
}
