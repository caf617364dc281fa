// A view: the source image, with its display list painted over it.
import { call, streamPath } from "./api.js";
import { freshContext } from "./dom.js";

const LEAST_TAG_HEIGHT = 13;
const LINE_WIDTH = 2;

function decodePicture(base64, type) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type }));
}

async function tint({ png, colors }) {
  const grey = await decodePicture(png, "image/png");
  const context = new OffscreenCanvas(grey.width, grey.height).getContext("2d");
  context.drawImage(grey, 0, 0);
  const pixels = context.getImageData(0, 0, grey.width, grey.height);
  const words = new DataView(pixels.data.buffer);
  for (let at = 0; at < pixels.data.length; at += 4) {
    const value = pixels.data[at];
    words.setUint32(at, value ? (colors[value % colors.length] << 8) | 0x80 : 0);
  }
  return createImageBitmap(pixels);
}

// The view after `previous`, which may be undefined; null if there is none yet.
export async function nextView(name, size, previous) {
  const view = await call(`${streamPath(name)}/view?size=${size}&after=${previous?.sequence ?? 0}`);
  if (!view) return null;
  view.bitmap = await decodePicture(view.jpeg, "image/jpeg");
  for (const { mask } of view.display) if (mask) mask.bitmap = await tint(mask);
  return view;
}

// The server has placed it. On a very small screen it grows past that place, to stay legible.
function drawTag(context, { caption, color, fill }, [[x, bottom], [right]], placedHeight, limit) {
  const height = Math.max(placedHeight, LEAST_TAG_HEIGHT);
  const [width, margin] = [((right - x) * height) / placedHeight, height / 5];
  const left = Math.max(0, Math.min(x, limit - width));
  const top = Math.max(0, bottom - height);
  context.fillStyle = color;
  context.fillRect(left, top, width, height);
  context.fillStyle = fill;
  context.font = `600 ${(height * 2) / 3}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.fillText(caption.replace(/\s/g, " "), left + width / 2, top + height * 0.74, width - 2 * margin);
}

function drawPath(context, points, closed, { color, fill, width = 1, edged }) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  if (closed) context.closePath();
  if (closed && fill) {
    context.fillStyle = fill;
    context.fill();
  }
  context.lineJoin = context.lineCap = "round";
  for (const [stroke, edge] of edged ? [["#0009", 2], [color, 0]] : [[color, 0]]) {
    context.strokeStyle = stroke;
    context.lineWidth = width * LINE_WIDTH + edge;
    context.stroke();
  }
}

// A canvas has no perspective, so three corners place the mask.
function drawMask(context, { bitmap, to_source: m }, place) {
  const at = (x, y) => place([0, 3].map((i) => (m[i] * x + m[i + 1] * y + m[i + 2]) / (m[6] * x + m[7] * y + m[8])));
  const [[x, y], right, down] = [at(0, 0), at(bitmap.width, 0), at(0, bitmap.height)];
  context.save();
  context.transform(right[0] - x, right[1] - y, down[0] - x, down[1] - y, x, y);
  context.drawImage(bitmap, 0, 0, 1, 1);
  context.restore();
}

// Fills the canvas; a thumbnail, which has no room for words, gets the bitmap's own size.
// `wanted` picks the shapes to paint.
export function paint(canvas, view, { thumbnail = false, wanted = () => true } = {}) {
  const { result, display, bitmap } = view;
  const [width, height] = thumbnail ? [bitmap.width, bitmap.height] : [canvas.clientWidth, canvas.clientHeight];
  const context = freshContext(canvas, width, height);
  const place = ([x, y]) => [(x * width) / result.width, (y * height) / result.height];
  context.drawImage(bitmap, 0, 0, width, height);
  const tagHeight = (view.tag_height * height) / result.height;

  for (const shape of display.filter(wanted)) {
    const points = shape.points.map(place);
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis]))),
    );
    const painters = {
      mask: () => shape.mask && drawMask(context, shape.mask, place),
      line: () => drawPath(context, points, false, shape),
      polygon: () => drawPath(context, points, true, shape),
      box: () => drawPath(context, [[left, top], [right, top], [right, bottom], [left, bottom]], true, shape),
      dots: () => points.forEach(([x, y]) => drawPath(context, [[x, y], [x + 0.01, y]], false, shape)),
      text: () => thumbnail || drawTag(context, shape, points, tagHeight, width),
      note: () => painters.text(),
    };
    painters[shape.kind]();
  }
}
