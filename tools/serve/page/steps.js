// One step in the editor: its form, its shapes, and what the user has changed in either.
import { capitalize, html, setText } from "./dom.js";
import { field } from "./fields.js";

// The steps that can be drawn or added. `many` have a map of named polygons.
export const KINDS = {
  lines: { title: "Line", tone: "line", points: "points", closed: false },
  zones: { title: "Zone", tone: "zone", points: "points", closed: true },
  ignore: { title: "Ignored area", tone: "ignored", points: "points", closed: true },
  alert: { title: "Alert", tone: "alert" },
  bays: { title: "Parking bay", tone: "bay", points: "areas", closed: true, many: true },
  privacy_mask: { title: "Privacy mask", tone: "ignored", points: "points", closed: true },
};
const TITLES = { decode: "Camera", every: "Frame skipping", infer: "Model", boxes: "Detection", track: "Tracking", count: "Count" };
const NAME = { name: "name", type: "text", required: true };
const LARGEST_FRACTION = 2; // as the steps read their points

const lookUp = (table, key) => (Object.hasOwn(table, key) ? table[key] : undefined);

// "${" would be read as a param.
const toYaml = (value) => JSON.stringify(value).replaceAll("${", () => "$${");

export class StepForm {
  shapes = [];
  moved = false;
  removed = false;

  // `step` is one of a config's `steps`, or with `isNew` one of its `addable`, given a name.
  // `editor` has frame(), zoneNames() and remove(form).
  constructor(step, editor, isNew = false) {
    Object.assign(this, { step, isNew, kind: lookUp(KINDS, step.plugin) });
    const isShape = ({ name }) => name === this.kind?.points;
    const open = step.properties.filter((property) => !step.locked && !property.locked && !isShape(property));
    const names = (property) => (property.name === "zone" ? editor.zoneNames : undefined);
    this.fields = open.map((property) => field(property, property.value, names(property)));
    this.nameField = isNew || step.removable ? field(NAME, step.name) : null;
    const drawn = step.properties.find(isShape);
    this.locked = step.locked ?? drawn?.locked;
    if (drawn?.value) this.#readShapes(drawn.value, editor.frame());
    this.#build(editor, open);
  }

  get name() {
    return this.nameField ? this.nameField.input.value.trim() : this.step.name;
  }

  #readShapes(value, frame) {
    const named = this.kind.many ? Object.entries(value) : [["", value]];
    const inPixels = named.some(([, points]) => points.flat().some((part) => Math.abs(part) > LARGEST_FRACTION));
    // Pixels have no place until there is a picture.
    if (inPixels && !frame) return;
    const [width, height] = inPixels ? [frame.width, frame.height] : [1, 1];
    for (const [name, points] of named) this.addShape({ name, points: points.map(([x, y]) => [x / width, y / height]) });
  }

  addShape(shape) {
    const { closed, tone } = this.kind;
    for (let number = 1; !shape.name; number++)
      if (!this.shapes.some(({ name }) => name === `P${number}`)) shape.name = `P${number}`;
    this.shapes.push(Object.assign(shape, { closed, tone, form: this, locked: Boolean(this.locked) }));
    return shape;
  }

  #build(editor, properties) {
    const { plugin } = this.step;
    // What is set or often wanted comes first.
    const isMain = (_, at) => properties[at].value !== undefined || ["objects", "zone", "for", "min_score", "more_than"].includes(properties[at].name);
    const [main, rest] = [this.fields.filter(isMain), this.fields.filter((one, at) => !isMain(one, at))];
    const nodes = (fields) => fields.map(({ node }) => node);
    this.title = html("strong", {});
    this.error = html("p", { class: "error", role: "alert" });
    this.yaml = this.kind?.points && !this.locked && html("output", { class: "yaml", "aria-label": "As a step for a pipeline file", "aria-live": "off" });
    const more = [...nodes(rest), this.yaml].filter(Boolean);
    const body = html("div", { class: "fields" },
      this.error,
      this.locked && html("p", { class: "quiet" }, `${capitalize(this.locked)}.`),
      this.nameField?.node,
      ...nodes(main),
      ...(more.length && (main.length || this.nameField) ? [html("details", {}, html("summary", {}, "More settings"), html("div", { class: "fields" }, ...more))] : more),
      this.nameField && html("button", { type: "button", class: "delete", onclick: () => editor.remove(this) }, "Delete"),
    );
    const about = html("small", {}, this.kind ? this.kind.title : lookUp(TITLES, plugin) ? this.step.name : "");
    this.node = html("details", { class: `item ${this.kind?.tone ?? ""}`, "data-step": this.step.name }, html("summary", {}, this.title, about), body);
  }

  #points() {
    const all = this.shapes.map(({ points }) => points.map((point) => point.map((part) => Number(part.toFixed(4)))));
    return this.kind.many ? Object.fromEntries(all.map((points, at) => [this.shapes[at].name, points])) : all[0];
  }

  #values() {
    const changed = this.fields.filter((one) => (this.isNew ? one.read() !== null : one.changed()));
    const values = Object.fromEntries(changed.map((one) => [one.input.name, one.read()]));
    return this.moved ? { ...values, [this.kind.points]: this.#points() } : values;
  }

  // Brings its title, its shapes' captions and its YAML up to date.
  refresh() {
    const { plugin } = this.step;
    setText(this.title, (!this.kind && lookUp(TITLES, plugin)) || this.name);
    const directions = this.fields.find(({ input }) => input.name === "directions");
    const direction = directions?.read()?.[0] ?? this.step.properties.find(({ name }) => name === "directions")?.value?.[0] ?? "in";
    for (const shape of this.shapes) Object.assign(shape, { direction, name: this.kind.many ? shape.name : this.name });
    if (this.yaml && this.shapes.length)
      setText(this.yaml, `- ${plugin}: {name: ${toYaml(this.name)}, ${this.kind.points}: ${toYaml(this.#points()).replace(/[,:](?=[-\d["])/g, "$& ")}}`);
  }

  // For the API's list of changes, or null.
  change() {
    const [values, was] = [this.#values(), this.step.name];
    if (this.isNew) return this.removed ? null : { add: this.step.plugin, name: this.name, values };
    if (this.removed) return { remove: was };
    if (this.name === was && !Object.keys(values).length) return null;
    return { change: was, values, ...(this.name !== was && { name: this.name }) };
  }

  // Shows the server's complaint under the field that it is about, if there is one. "" clears it.
  fail(message, property) {
    const all = [this.nameField, ...this.fields].filter(Boolean);
    const wrong = message ? all.find(({ input }) => input.name === property) : undefined;
    for (const one of all) one.fail(one === wrong ? message : "");
    setText(this.error, wrong ? "" : message);
    if (!message) return;
    this.node.open = (wrong?.node ?? this.error).closest("details").open = true;
    wrong?.input.focus();
    (wrong?.node ?? this.error).scrollIntoView({ block: "center" });
  }
}
