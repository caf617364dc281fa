// Drawing and moving lines and polygons over the picture, by mouse, touch or keyboard.
// A shape is { name, closed, tone, locked, direction, points }, with its points in fractions of the image.
import { svg } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const GRAB_PIXELS = 18;
const MOST_POINTS = 256;

const round = (part) => Math.round(part * 1000) / 1000;
const inside = (point) => point.map((part) => round(Math.min(1, Math.max(0, part))));
const middle = (points) => [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
const fewestPoints = (shape) => (shape.closed ? 3 : 2);

// By as much of `offset` as takes no point further out of the frame.
function shifted(points, offset) {
  const allowed = offset.map((part, axis) => {
    const parts = points.map((point) => point[axis]);
    return Math.min(Math.max(part, Math.min(0, -Math.min(...parts))), Math.max(0, 1 - Math.max(...parts)));
  });
  return points.map((point) => point.map((part, axis) => round(part + allowed[axis])));
}

export class ShapeBoard {
  shapes = [];
  selected = null;
  draft = null; // the shape that is being drawn
  #cross = [0.5, 0.5];
  #drag = null;
  #finishedAt = 0; // the double click that closes a polygon must not also take a corner off

  // `on` has select(shape), move(shape), remove(shape), draft() and finish(shape), which gets null
  // if the user gave up.
  constructor(surface, on, signal) {
    Object.assign(this, { surface, on });
    const listen = (type, handler) => surface.addEventListener(type, handler.bind(this), { signal });
    listen("pointerdown", this.#press);
    listen("pointermove", this.#move);
    listen("pointerup", this.#release);
    listen("pointercancel", () => (this.#drag = null));
    listen("dblclick", this.#doubleClick);
    listen("keydown", this.#key);
    const resizes = new ResizeObserver(() => this.paint());
    resizes.observe(surface);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  select(shape) {
    if (shape === this.selected) return;
    this.selected = shape;
    this.on.select(shape);
    this.paint();
  }

  begin(shape) {
    this.select(null);
    this.draft = Object.assign(shape, { points: [] });
    this.#cross = [0.5, 0.5];
    this.paint();
    this.surface.focus({ preventScroll: true });
    this.surface.scrollIntoView({ block: "nearest" });
    this.on.draft();
  }

  get canFinish() {
    return this.draft?.points.length >= fewestPoints(this.draft ?? {});
  }

  finish(keep = true) {
    const shape = keep && this.canFinish ? this.draft : null;
    this.draft = this.#drag = null;
    this.#finishedAt = performance.now();
    this.on.finish(shape);
    this.paint();
  }

  #pixels([x, y]) {
    const { width, height } = this.surface.getBoundingClientRect();
    return [x * width, y * height];
  }

  #near(a, b, pixels = GRAB_PIXELS) {
    return Math.hypot(...this.#pixels([a[0] - b[0], a[1] - b[1]])) < pixels;
  }

  #pointUnder(event) {
    const box = this.surface.getBoundingClientRect();
    return inside([(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
  }

  // Going back to the first corner closes a polygon, and so does a second click on the last.
  #addPoint(point, reach) {
    const { points, closed } = this.draft;
    if (points.length && [points[0], points.at(-1)].some((end) => this.#near(end, point, reach))) {
      if (this.canFinish) this.finish();
      return;
    }
    points.push(point);
    if (points.length === (closed ? MOST_POINTS : 2)) this.finish();
    else this.on.draft();
  }

  #press(event) {
    if (event.button || !event.isPrimary) return;
    const point = this.#pointUnder(event);
    this.surface.setPointerCapture(event.pointerId);
    if (this.draft) {
      this.#cross = point;
      this.#addPoint(point, GRAB_PIXELS / 2);
      return this.paint();
    }
    const { shape = null, index, between } = event.target.grips ?? {};
    if (between) {
      shape.points.splice(index, 0, point);
      this.on.move(shape);
    }
    this.#drag = shape && { shape, index, from: point, points: shape.points };
    this.select(shape);
    // Or else the focus would go to the part that painting is about to replace.
    event.preventDefault();
    this.paint(shape && [shape, index]);
  }

  #move(event) {
    if (!event.isPrimary || !(this.draft || this.#drag)) return;
    const point = (this.#cross = this.#pointUnder(event));
    const drag = this.#drag;
    // A tap that trembles moves nothing.
    if (drag && (drag.moved ||= !this.#near(drag.from, point, 4))) {
      const offset = point.map((part, axis) => part - drag.from[axis]);
      this.#shift(drag.shape, drag.points, drag.index, offset);
    }
    this.paint();
  }

  #shift(shape, points, index, offset) {
    shape.points =
      index === undefined
        ? shifted(points, offset)
        : points.map((point, at) => (at === index ? shifted([point], offset)[0] : point));
    this.on.move(shape);
  }

  // A line can also be drawn in one stroke.
  #release(event) {
    this.#drag = null;
    if (this.draft?.points.length === 1 && !this.draft.closed) this.#addPoint(this.#pointUnder(event), GRAB_PIXELS);
  }

  #removePoint(shape, index) {
    if (shape.points.length <= fewestPoints(shape)) return;
    shape.points = shape.points.filter((_, at) => at !== index);
    this.on.move(shape);
    this.paint([shape, undefined]);
  }

  #doubleClick(event) {
    const shape = this.selected;
    const index = shape?.points.findIndex((point) => this.#near(point, this.#pointUnder(event)));
    if (index >= 0 && event.timeStamp - this.#finishedAt > 600) this.#removePoint(shape, index);
  }

  #key(event) {
    const offset = ARROWS[event.key]?.map((part) => part * (event.shiftKey ? 0.002 : 0.02));
    const { shape, index } = event.target.grips ?? {};
    const erases = event.key === "Delete" || event.key === "Backspace";
    const presses = event.key === "Enter" || event.key === " ";
    if (this.draft) {
      if (offset) this.#cross = shifted([this.#cross], offset)[0];
      else if (presses) this.#addPoint(this.#cross, 1);
      else if (erases) this.draft.points.pop() && this.on.draft();
      else if (event.key === "Escape") this.finish(false);
      else return;
    } else if (!shape) return;
    else if (offset) {
      this.select(shape);
      this.#shift(shape, shape.points, index, offset);
    } else if (presses) this.select(shape);
    else if (erases && index === undefined) this.on.remove(shape);
    else if (erases) this.#removePoint(shape, index);
    else return;
    event.preventDefault();
    this.paint();
  }

  // A wide, unseen part that takes the pointer and the focus.
  #grip(tag, attributes, part, label) {
    const named = label && !this.draft ? { tabindex: 0, role: "button", "aria-label": label } : {};
    return Object.assign(svg(tag, { ...attributes, ...named }), { grips: part });
  }

  // It points to the side that a crossing in the first direction leads to.
  #arrow(shape, [[x0, y0], [x1, y1]]) {
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const turn = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
    return [
      svg("path", { class: "outline", d: "M0 0V22M-6 15L0 22L6 15", transform: turn }),
      svg("text", { x: x - 38 * Math.sin(angle), y: y + 36 * Math.cos(angle) + 4 }, shape.direction ?? ""),
    ];
  }

  #handles(shape, points) {
    const corners = points.flatMap(([cx, cy], index) => [
      this.#grip("circle", { class: "grip corner", cx, cy, r: GRAB_PIXELS }, { shape, index }, `Point ${index + 1} of ${shape.name}`),
      svg("circle", { class: "handle", cx, cy, r: 6 }),
    ]);
    if (!shape.closed || shape === this.draft || points.length >= MOST_POINTS) return corners;
    const halves = points.flatMap((point, at) => {
      const [cx, cy] = middle([point, points[(at + 1) % points.length]]);
      const part = { shape, index: at + 1, between: true };
      if (Math.hypot(cx - point[0], cy - point[1]) < 1.5 * GRAB_PIXELS) return [];
      return [this.#grip("circle", { class: "grip between", cx, cy, r: 10 }, part), svg("circle", { class: "handle half", cx, cy, r: 4 })];
    });
    return [...halves, ...corners];
  }

  #group(shape) {
    const points = shape.points.map((point) => this.#pixels(point));
    const drawn = shape === this.draft ? [...points, this.#pixels(this.#cross)] : points;
    const [tag, outline] = [shape.closed ? "polygon" : "polyline", { points: drawn.join(" ") }];
    const group = svg("g", { class: `${shape.tone} ${shape === this.selected ? "selected" : ""}` });
    if (!shape.locked) group.append(this.#grip(tag, { class: "grip body", ...outline }, { shape }, `${shape.name}: move with the arrow keys`));
    group.append(svg(tag, { class: "edge", ...outline }), svg(tag, { class: "outline", ...outline }));
    if (shape !== this.draft) {
      const [x, y] = middle(points);
      const [dx, dy] = shape.closed ? [0, 0] : [points[1][0] - points[0][0], points[1][1] - points[0][1]];
      const away = shape.closed ? 0 : 18 / (Math.hypot(dx, dy) || 1);
      const anchor = Math.abs(dy) <= Math.abs(dx) ? "middle" : dy > 0 ? "start" : "end";
      group.append(svg("text", { x: x + dy * away, y: y - dx * away + 4, "text-anchor": anchor, class: "name" }, shape.name));
      if (!shape.closed) group.append(...this.#arrow(shape, points));
    }
    if (shape === this.selected || shape === this.draft || !(shape.closed || shape.locked)) group.append(...this.#handles(shape, points));
    return group;
  }

  // `focus` is [shape, index]; by default, the part that has the focus keeps it.
  paint(focus) {
    const held = this.surface.contains(document.activeElement) && document.activeElement.grips;
    const [shape, index] = focus ?? (held ? [held.shape, held.index] : []);
    // Lines lie above polygons, and the selected shape above all, so that each can be reached.
    const height = (item) => (item === this.selected) * 2 + !item.closed;
    const order = [...this.shapes].sort((a, b) => height(a) - height(b));
    this.surface.replaceChildren(...[...order, this.draft].filter(Boolean).map((item) => this.#group(item)));
    this.surface.classList.toggle("drawing", Boolean(this.draft));
    if (this.draft) {
      const [x, y] = this.#pixels(this.#cross);
      this.surface.append(svg("path", { class: "cross", d: `M${x - 10} ${y}h20M${x} ${y - 10}v20` }));
    }
    const wanted = ({ grips: part }) => part.shape === shape && part.index === index && !part.between;
    [...this.surface.querySelectorAll(".grip")].find(wanted)?.focus({ preventScroll: true });
  }
}
