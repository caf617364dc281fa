// A stream's steps, a row each, with arcs for branches and joins.
import { html, setText, svg } from "./dom.js";

const ROW = 46;
const middle = (index) => index * ROW + 11;
const bulge = (rows) => (rows > 1 ? Math.min(10 + 5 * rows, 44) : 0);

function edges(steps) {
  const pairs = steps.flatMap((step, to) => step.from.map((from) => [from, to]));
  const x = 7 + Math.max(0, ...pairs.map(([from, to]) => 0.75 * bulge(to - from)));
  const paths = pairs.map(([from, to]) => {
    const [left, top, bottom] = [x - bulge(to - from), middle(from), middle(to)];
    return svg("path", { d: `M${x} ${top}C${left} ${top} ${left} ${bottom} ${x} ${bottom}` });
  });
  const dots = steps.map((_, index) => svg("circle", { cx: x, cy: middle(index), r: 5 }));
  return svg("svg", { width: x + 10, height: steps.length * ROW, "aria-hidden": true }, ...paths, ...dots);
}

function details(step, index, steps) {
  const parts = Object.entries(step.properties).map(([key, value]) => `${key}: ${value}`);
  if (step.from.some((from) => from !== index - 1))
    parts.unshift(`from: ${step.from.map((from) => steps[from].name).join(", ")}`);
  if (step.device !== "cpu") parts.unshift(step.device);
  return parts.join(" · ");
}

function row(step, text) {
  const title = step.name === step.plugin ? step.name : `${step.name} (${step.plugin})`;
  const time = html("small", { class: "time", title: "Mean time for a frame" });
  return html("li", {}, html("strong", {}, title), time, html("small", { title: text }, text));
}

export function showGraph(holder, steps) {
  const texts = steps.map(details);
  const shape = JSON.stringify([texts, steps.map((step) => step.name)]);
  if (holder.dataset.shape !== shape) {
    holder.dataset.shape = shape;
    holder.style.setProperty("--row", `${ROW}px`);
    holder.replaceChildren(edges(steps), html("ol", {}, ...steps.map((step, at) => row(step, texts[at]))));
  }
  holder.querySelectorAll(".time").forEach((node, index) => {
    const { calls, seconds } = steps[index];
    setText(node, calls ? `${((1000 * seconds) / calls).toFixed(1)} ms` : "");
  });
}
