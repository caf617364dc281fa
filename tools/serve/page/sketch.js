// Drawing a line or a zone, by pointer or by keyboard. Points are fractions of the source image.
import { byId, freshContext, setText } from "./dom.js";
import { drawPath } from "./picture.js";

const TOOLS = {
  line: { step: "lines", least: 2, most: 2, name: "door" },
  zone: { step: "zones", least: 3, most: 64, name: "area" },
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const COLOR = "#3fe0ff";
const GRAB_PIXELS = 14;

const canvas = byId("sketch");
let tool = null;
let points = [];
let cross = [0.5, 0.5];
let dragged = -1;

const tidy = (point) => point.map((part) => Math.round(Math.min(1, Math.max(0, part)) * 1000) / 1000);
const inPixels = ([x, y]) => [x * canvas.clientWidth, y * canvas.clientHeight];

// "${" would be read as a param, and "null" as no name.
function yamlName(name) {
  if (/^[A-Za-z][\w-]*$/.test(name) && name.toLowerCase() !== "null") return name;
  return JSON.stringify(name).replaceAll("${", () => "$${");
}

function yaml() {
  const name = byId("shape-name").value.trim() || TOOLS[tool].name;
  const list = points.map(([x, y]) => `[${x}, ${y}]`).join(", ");
  return `- ${TOOLS[tool].step}: {name: ${yamlName(name)}, points: [${list}]}`;
}

function paint() {
  const context = freshContext(canvas);
  drawPath(context, points.map(inPixels), tool === "zone", { color: COLOR, fill: `${COLOR}30`, edged: true });
  context.fillStyle = "#fff";
  for (const point of points) {
    context.beginPath();
    context.arc(...inPixels(point), 5.5, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
  if (!canvas.matches(":focus-visible")) return;
  const [x, y] = inPixels(cross);
  drawPath(context, [[x - 10, y], [x + 10, y]], false, { color: "#ffffff", edged: true });
  drawPath(context, [[x, y - 10], [x, y + 10]], false, "#ffffff");
}

function update() {
  if (!tool) return;
  const missing = TOOLS[tool].least - points.length;
  setText(byId("yaml"), missing > 0 ? `Add ${missing} more point${missing > 1 ? "s" : ""}.` : yaml());
  setText(byId("copied"), "");
  byId("copy").disabled = missing > 0;
  byId("undo").disabled = !points.length;
  paint();
}

// The index of the point. One past the limit takes the place of the last.
function addPoint(point) {
  const known = points.findIndex(([x, y]) => x === point[0] && y === point[1]);
  if (known >= 0) return known;
  if (points.length === TOOLS[tool].most) points.pop();
  return points.push(point) - 1;
}

// "line", "zone", or null to stop drawing.
export function chooseTool(chosen) {
  tool = chosen;
  points = [];
  canvas.hidden = byId("editor").hidden = !tool;
  for (const name in TOOLS) byId(`draw-${name}`).setAttribute("aria-pressed", name === tool);
  if (!tool) return;
  byId("shape-name").value = TOOLS[tool].name;
  canvas.focus();
  update();
}

function pointUnder(event) {
  const box = canvas.getBoundingClientRect();
  return tidy([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
}

canvas.onpointerdown = (event) => {
  if (event.button) return;
  const point = pointUnder(event);
  dragged = points.findIndex(
    ([x, y]) => Math.hypot(...inPixels([x - point[0], y - point[1]])) < GRAB_PIXELS,
  );
  if (dragged < 0) dragged = addPoint(point);
  canvas.setPointerCapture(event.pointerId);
  update();
};
canvas.onpointermove = (event) => {
  if (dragged < 0) return;
  points[dragged] = pointUnder(event);
  update();
};
canvas.onlostpointercapture = () => (dragged = -1);
canvas.onfocus = canvas.onblur = paint;

canvas.onkeydown = (event) => {
  const stride = event.shiftKey ? 0.002 : 0.02;
  if (ARROWS[event.key]) cross = tidy(cross.map((part, axis) => part + ARROWS[event.key][axis] * stride));
  else if (event.key === "Enter" || event.key === " ") addPoint(cross);
  else if (event.key === "Backspace") points.pop();
  else if (event.key === "Escape") {
    byId(`draw-${tool}`).focus();
    chooseTool(null);
  } else return;
  event.preventDefault();
  update();
};

byId("undo").onclick = () => {
  points.pop();
  update();
};
byId("copy").onclick = async () => {
  getSelection().selectAllChildren(byId("yaml"));
  // The clipboard's API is only for https and loopback.
  const copied = navigator.clipboard
    ? await navigator.clipboard.writeText(yaml()).then(() => true, () => false)
    : document.execCommand("copy");
  setText(byId("copied"), copied ? "Copied. Paste it after the track step." : "Press Ctrl+C to copy it.");
};
byId("shape-name").oninput = update;
for (const name in TOOLS) byId(`draw-${name}`).onclick = () => chooseTool(tool === name ? null : name);
new ResizeObserver(paint).observe(canvas);
