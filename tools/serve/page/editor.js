// Editing a camera: its shapes on the picture, its steps' forms beside it, and Save.
import { call, explain, sleep, streamPath } from "./api.js";
import { askForParams, confirmThen } from "./dialogs.js";
import { byId, html, setText } from "./dom.js";
import { ShapeBoard } from "./shapes.js";
import { findStream, go, isRunning, refreshStreams, site } from "./site.js";
import { KINDS, StepForm } from "./steps.js";

const KEYS = "With the keyboard, the arrows move the cross, Enter puts a point and Escape gives up.";
const HINTS = {
  idle: "Drag a shape to move it, or select it and drag its points. Draw on the floor, where feet and wheels are.",
  polygon: "Drag a small dot to add a corner; double-click a corner to take it off.",
  line: "The arrow shows the first direction. Swap the ends to turn it round.",
  newLine: `Tap or click the line's two ends. ${KEYS}`,
  newPolygon: `Tap or click each corner, and then Done. ${KEYS}`,
};

class Editor {
  forms = [];

  constructor(name, frame, signal) {
    Object.assign(this, { name, frame, signal, path: `${streamPath(name)}/config` });
    const handlers = {
      select: (shape) => this.#open(shape?.form),
      move: ({ form }) => {
        form.moved = true;
        this.refresh();
      },
      remove: (shape) => this.#removeShape(shape),
      draft: () => this.refresh(),
      finish: (shape) => this.#finishShape(shape),
    };
    this.board = new ShapeBoard(byId("board"), handlers, signal);
  }

  zoneNames = () => this.#present().filter(({ step }) => step.plugin === "zones").map(({ name }) => name);
  #present = () => this.forms.filter(({ removed }) => !removed);

  // Removals come first, to free their names; and the later step first, as it may go with the earlier.
  changes() {
    const all = this.forms.map((form) => form.change()).filter(Boolean);
    return [...all.filter(({ remove }) => remove).reverse(), ...all.filter(({ remove }) => !remove)];
  }

  // With no config, the camera can only be corrected or removed.
  show(config = { steps: [], addable: [] }) {
    this.config = config;
    this.forms = [];
    this.board.selected = this.board.draft = null;
    for (const id of ["rules", "thresholds"]) byId(id).replaceChildren();
    for (const step of config.steps) this.#addForm(new StepForm(step, this));
    const tools = Object.keys(KINDS).flatMap((kind) => config.addable.filter(({ plugin }) => plugin === kind)).map((addable) => {
      const attributes = { id: `add-${addable.plugin}`, title: addable.locked ?? addable.help, disabled: Boolean(addable.locked) };
      return html("button", { ...attributes, onclick: () => this.#begin(addable) }, `+ ${KINDS[addable.plugin].title}`);
    });
    const onclick = () => this.#removeShape(this.board.selected);
    byId("tools").replaceChildren(...tools, html("button", { id: "delete-shape", class: "delete", onclick }, "Delete shape"));
    byId("reset").hidden = !config.edited;
    setText(byId("save-error"), "");
    this.refresh();
  }

  refresh(state = "") {
    const { board } = this;
    for (const form of this.forms) form.refresh();
    board.shapes = this.#present().flatMap(({ shapes }) => shapes);
    board.paint();
    const changed = this.changes().length > 0;
    byId("save").disabled = byId("discard").disabled = !changed || this.saving;
    setText(byId("save-state"), state || (changed ? "Not saved yet" : ""));
    byId("no-rules").hidden = byId("rules").children.length > 0;
    byId("tools").hidden = Boolean(board.draft);
    byId("delete-shape").hidden = !(board.selected?.form.nameField || board.selected?.form.shapes.length > 1);
    byId("drawing").hidden = !board.draft;
    byId("draw-done").disabled = !board.canFinish;
    const [shape, hints] = board.draft ? [board.draft, ["newLine", "newPolygon"]] : [board.selected, ["line", "polygon"]];
    const refusal = this.config.addable.every(({ locked }) => locked) && this.config.addable[0]?.locked;
    setText(byId("hint"), shape ? HINTS[hints[Number(shape.closed)]] : refusal ? `Nothing can be added: ${refusal}` : HINTS.idle);
  }

  #addForm(form) {
    if (!form.kind && !form.fields.length) return form;
    this.forms.push(form);
    byId(form.kind ? "rules" : "thresholds").append(form.node);
    form.node.firstChild.onclick = (event) => {
      event.preventDefault();
      this.#choose(form.node.open ? null : form);
    };
    return form;
  }

  #open(form) {
    for (const other of this.forms) other.node.open = other === form;
    this.refresh();
  }

  #choose(form, shape = form?.shapes.find(({ locked }) => !locked)) {
    this.board.selected = shape ?? null;
    this.#open(form);
  }

  #newForm(addable) {
    const stem = KINDS[addable.plugin].tone;
    const taken = [...this.config.steps, ...this.forms].map(({ name }) => name);
    let number = 1;
    while (taken.includes(`${stem}${number}`)) number++;
    const zone = this.board.selected?.form.step.plugin === "zones" ? this.board.selected.form.name : this.zoneNames().at(-1);
    const properties = addable.properties.map((property) => (property.name === "zone" ? { ...property, value: zone } : property));
    return this.#addForm(new StepForm({ ...addable, properties, name: `${stem}${number}` }, this, true));
  }

  #begin(addable) {
    const { points, closed, tone } = KINDS[addable.plugin];
    this.adding = addable;
    if (points) return this.board.begin({ name: "", closed, tone });
    const form = this.#newForm(addable);
    this.#choose(form);
    form.nameField.input.select();
  }

  #finishShape(shape) {
    const { plugin } = this.adding;
    if (!shape) {
      this.refresh();
      return byId(`add-${plugin}`).focus();
    }
    const shared = KINDS[plugin].many && this.#present().find((form) => form.step.plugin === plugin && !form.locked);
    const form = shared || this.#newForm(this.adding);
    form.moved = true;
    this.#choose(form, form.addShape(shape));
    return this.board.paint([shape, undefined]);
  }

  #removeShape(shape) {
    const { form } = shape;
    if (form.shapes.length === 1) return form.nameField && this.remove(form);
    form.shapes = form.shapes.filter((other) => other !== shape);
    form.moved = true;
    return this.#choose(form);
  }

  // A zone's alerts go with it.
  remove(form) {
    const watches = ({ fields }) => fields.some(({ input }) => input.name === "zone" && input.value === form.name);
    for (const gone of [...this.#present().filter(watches), form]) {
      gone.removed = true;
      gone.node.remove();
    }
    this.#choose(null);
    byId("tools").querySelector(":enabled")?.focus({ preventScroll: true });
  }

  // The alerts of a zone follow its new name.
  rename(input) {
    const form = this.forms.find(({ nameField }) => nameField?.input === input);
    if (form?.step.plugin !== "zones") return;
    const before = form.lastName ?? form.step.name;
    for (const option of byId("rules").querySelectorAll("[name=zone] option"))
      if (option.value === before && before) option.text = option.value = form.name;
    form.lastName = form.name || before;
  }

  // What was changed meanwhile would be lost with the answer.
  #setSaving(saving) {
    this.saving = saving;
    for (const id of ["stage", "edit-tools", "rules", "thresholds"]) byId(id).inert = saving;
  }

  async save() {
    if (this.board.draft) this.board.finish();
    const changes = this.changes();
    if (!changes.length || this.saving) return;
    for (const form of this.forms) form.fail("");
    setText(byId("save-error"), "");
    this.#setSaving(true);
    this.refresh("Saving…");
    const body = JSON.stringify({ revision: this.config.revision, changes });
    const answer = await call(this.path, { method: "PATCH", body, signal: null }).catch((error) => error);
    this.#setSaving(false);
    if (this.signal.aborted) return;
    if (answer instanceof Error) return this.#refuse(answer);
    this.show(answer);
    this.refresh("Saved");
  }

  async #refuse(error) {
    const [, step, property] = /^step '([^']*)'[^']*(?:'([^']*)')?/.exec(error.message) ?? [];
    const form = this.#present().find(({ name }) => name === step);
    let words = `Nothing was saved, and the camera runs as before. ${form ? "" : explain(error)}`;
    if (error.status === 409) {
      const now = await call(this.path).catch(() => this.config);
      if (now.revision !== this.config.revision)
        words = "Someone else has changed this camera. Save again to apply your changes on top of theirs.";
      this.config.revision = now.revision;
    }
    this.#choose(form);
    form?.fail(explain(error).replace(/^step '[^']*': /, ""), property);
    setText(byId("save-error"), error.status ? words : explain(error));
  }

  async load() {
    // Shapes in pixels need the picture's size.
    for (let tries = 0; tries < 20 && !this.frame() && isRunning(findStream(this.name) ?? {}); tries++) await sleep(100);
    const answer = await call(this.path).catch((error) => error);
    if (this.signal.aborted) return;
    this.show(answer instanceof Error ? undefined : answer);
    if (answer instanceof Error) setText(byId("save-error"), explain(answer));
  }
}

function guardChanges(editor, signal) {
  addEventListener("beforeunload", (event) => editor.changes().length && event.preventDefault(), { signal });
  // Back cannot be held up, so the address is put back while the user decides.
  const leave = async (event) => {
    if (!editor.changes().length) return;
    event.preventDefault();
    history.pushState(null, "", event.detail);
    const question = { title: "Leave without saving?", text: "Your changes to this camera will be lost.", verb: "Leave" };
    if (await confirmThen(question, () => editor.show())) history.back();
  };
  site.addEventListener("leave", leave, { signal });
}

// `frame` gives the picture's { width, height }, once there is one.
export function openEditor(name, frame, signal) {
  const editor = new Editor(name, frame, signal);
  byId("editor").oninput = ({ target }) => {
    editor.rename(target);
    editor.refresh();
  };
  byId("editor").onsubmit = (event) => {
    event.preventDefault();
    editor.save();
  };
  byId("discard").onclick = () => editor.load();
  byId("draw-done").onclick = () => editor.board.finish();
  byId("draw-cancel").onclick = () => editor.board.finish(false);
  byId("change-params").onclick = async () => {
    const saved = await askForParams(findStream(name)).catch((error) => setText(byId("save-error"), explain(error)));
    if (saved && !editor.changes().length) editor.load();
  };
  byId("reset").onclick = async () => {
    const question = { title: `Undo all edits to ${name}?`, text: "It goes back to what its pipeline file says. Its history is kept.", verb: "Undo all" };
    if (await confirmThen(question, () => call(editor.path, { method: "DELETE", signal: null }))) editor.load();
  };
  byId("remove").onclick = async () => {
    const question = { title: `Remove ${name}?`, text: "It stops, and its lines and zones are lost. Its history and files are kept.", verb: "Remove" };
    if (!(await confirmThen(question, () => call(streamPath(name), { method: "DELETE" })))) return;
    editor.show();
    go({});
    refreshStreams();
  };
  guardChanges(editor, signal);
  editor.show();
  editor.load();
}
