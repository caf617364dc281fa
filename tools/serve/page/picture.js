// A view: the source image, with its result's objects and its shapes drawn over it.
import { call, streamPath } from "./api.js";
import { freshContext } from "./dom.js";

// All are light enough for black text.
const PALETTE = ["#3ddc84", "#ffb000", "#40c4ff", "#ff7a90", "#eeee44", "#c79bff", "#2ee6d6", "#ff8a4c"];
const TAG_HEIGHT = 18;

// The view after `previous`, which may be undefined; null if there is none yet.
export async function nextView(name, size, previous) {
  const view = await call(`${streamPath(name)}/view?size=${size}&after=${previous?.sequence ?? 0}`);
  if (!view) return null;
  const bytes = Uint8Array.from(atob(view.jpeg), (letter) => letter.charCodeAt(0));
  view.bitmap = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
  return view;
}

const withChildren = (objects = []) =>
  objects.flatMap((object) => [object, ...withChildren(object.children)]);

function caption(object) {
  const known = Object.entries(object.attributes ?? {}).map(
    ([name, value]) => value?.label ?? `${name} ${value?.toFixed(1)}`,
  );
  return [object.label, object.track ? `#${object.track}` : object.score?.toFixed(2), ...known].join(" ");
}

function drawTag(context, text, x, bottom, color, limit) {
  const width = context.measureText(text).width + 10;
  const left = Math.max(0, Math.min(x, limit - width));
  const top = Math.max(0, bottom - TAG_HEIGHT);
  context.fillStyle = color;
  context.fillRect(left, top, width, TAG_HEIGHT);
  context.fillStyle = "#000";
  context.fillText(text, left + 5, top + 13);
}

// A dark edge keeps it visible on any picture.
export function drawPath(context, points, closed, color) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  if (closed) {
    context.closePath();
    context.fillStyle = `${color}30`;
    context.fill();
  }
  context.lineJoin = context.lineCap = "round";
  for (const [stroke, width] of [["#0009", 4.5], [color, 2.5]]) {
    context.strokeStyle = stroke;
    context.lineWidth = width;
    context.stroke();
  }
}

// Fills the canvas; a thumbnail, which has no room for words, gets the bitmap's own size.
export function paint(canvas, view, { thumbnail = false } = {}) {
  const { result, shapes, bitmap } = view;
  const [width, height] = thumbnail ? [bitmap.width, bitmap.height] : [canvas.clientWidth, canvas.clientHeight];
  const context = freshContext(canvas, width, height);
  const place = ([x, y]) => [(x * width) / result.width, (y * height) / result.height];
  context.drawImage(bitmap, 0, 0, width, height);

  const tags = [];
  const notes = (result.classes ?? []).map((found) => `${found.label} ${found.score?.toFixed(2)}`);
  for (const shape of shapes) {
    const color = shape.active ? "#ffd23f" : "#ffffff";
    const points = shape.points.map(place);
    drawPath(context, points, shape.kind === "polygon", color);
    if (shape.caption && points.length) tags.push([shape.caption, points[0][0], points[0][1] - 4, color]);
    else if (shape.caption) notes.push(...shape.caption.split("\n"));
  }
  for (const object of withChildren(result.objects).reverse()) {
    const color = PALETTE[(object.track ?? object.class ?? 0) % PALETTE.length];
    const [[x0, y0], [x1, y1]] = [place(object.box), place(object.box.slice(2))];
    context.strokeStyle = context.fillStyle = color;
    context.lineWidth = 2;
    context.strokeRect(x0, y0, x1 - x0, y1 - y0);
    for (const [x, y, score = 1] of object.keypoints ?? []) {
      const [left, top] = place([x, y]);
      if (score >= 0.3) context.fillRect(left - 2, top - 2, 4, 4);
    }
    tags.unshift([caption(object), x0 - 1, y0, color]);
  }
  notes.forEach((note, row) => tags.push([note, 8, 6 + (row + 1) * (TAG_HEIGHT + 2), "#ffffff"]));
  context.font = "600 12px system-ui, sans-serif";
  if (!thumbnail) for (const tag of tags) drawTag(context, ...tag, width);
}
