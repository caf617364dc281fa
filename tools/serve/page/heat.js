// Where objects spent their time, over the camera's picture.
import { repeat } from "./api.js";
import { byId, setOptions, setText } from "./dom.js";
import { ask, period } from "./history.js";
import { go, onStreams, site } from "./site.js";
import { lengthOf } from "./words.js";

const STOPS = ["#3b4cff00", "#7a2bffa0", "#e8298ac0", "#ff8a1fd8", "#fff36be8"];
const FINENESS = 6; // pixels for a cell, between which the values are interpolated

// The legend is also the table of colours.
function paintRamp() {
  const context = byId("heat-ramp").getContext("2d", { willReadFrequently: true });
  const gradient = context.createLinearGradient(0, 0, 256, 0);
  STOPS.forEach((stop, at) => gradient.addColorStop(at / (STOPS.length - 1), stop));
  context.fillStyle = gradient;
  context.fillRect(0, 0, 256, 1);
  return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer).fill(0, 0, 1);
}

const ramp = paintRamp();

// On a logarithmic scale, or one parked car would outshine every path.
function paintHeat({ columns, rows, max, seconds }) {
  const canvas = Object.assign(byId("heat"), { width: columns * FINENESS, height: rows * FINENESS });
  if (!max) return;
  const busy = seconds.filter(Boolean).sort((a, b) => a - b);
  const usual = busy[busy.length >> 1];
  const levels = seconds.map((value) => Math.log1p(value / usual) / Math.log1p(max / usual));
  const within = (at, count) => Math.min(Math.max(at, 0), count - 1);
  const level = (x, y) => levels[within(y, rows) * columns + within(x, columns)];
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(image.data.buffer);
  pixels.forEach((_, at) => {
    const [x, y] = [at % canvas.width, Math.floor(at / canvas.width)].map((part) => (part + 0.5) / FINENESS - 0.5);
    const [left, top] = [Math.floor(x), Math.floor(y)];
    const across = (row) => level(left, row) * (left + 1 - x) + level(left + 1, row) * (x - left);
    pixels[at] = ramp[Math.round(255 * (across(top) * (top + 1 - y) + across(top + 1) * (y - top)))];
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function showHeat(route, signal) {
  const { stream, label } = route;
  const range = route.range === "week" || route.range === "month" ? route.range : "";
  byId("heat-range").value = range;
  for (const key of ["range", "label"]) byId(`heat-${key}`).onchange = ({ target }) => go({ ...route, [key]: target.value });
  onStreams(() => setOptions(byId("heat-label"), "All objects", site.history.labels ?? [], label), signal);
  byId("heat").width = 0;
  const refresh = async () => {
    const { from, to } = period(range || "day");
    const heat = await ask("/heat", { stream, label, from, to }, signal);
    paintHeat(heat);
    byId("heat-scale").hidden = !heat.max;
    setText(byId("heat-most"), heat.max ? `${lengthOf(heat.max)} in one spot` : "Nothing was seen in this period.");
  };
  repeat(5000, refresh, signal);
}
