// Adding a camera, changing its params, and asking before something is destroyed.
import { call, explain, streamPath } from "./api.js";
import { byId, setText } from "./dom.js";
import { field } from "./fields.js";

// Shows the dialog until `action` has succeeded, or the user gives up. Resolves to whether it did.
function ask(kind, connect, action) {
  const dialog = byId(`${kind}-dialog`);
  setText(byId(`${kind}-error`), "");
  byId(`${kind}-cancel`).onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    let busy = false;
    dialog.onclose = () => {
      // A typed password does not stay in the page.
      byId(`${kind}-params`)?.replaceChildren();
      resolve(false);
    };
    connect(async (event) => {
      event.preventDefault();
      if (busy) return;
      busy = true;
      try {
        await action();
        resolve(true);
        dialog.close();
      } catch (error) {
        setText(byId(`${kind}-error`), explain(error));
      }
      busy = false;
    });
  });
}

// Gives the fields. Those that are required, or name a camera, come first.
function showParams(kind, params, values = {}) {
  const fields = params.map((param) => field(param, values[param.name] ?? null));
  const nodes = (first) => fields.filter((_, at) => (params[at].required || params[at].type === "url") === first).map(({ node }) => node);
  byId(`${kind}-params`).replaceChildren(...nodes(true));
  byId(`${kind}-optional`).replaceChildren(...nodes(false));
  byId(`${kind}-more`).hidden = !nodes(false).length;
  return fields;
}

const readParams = (fields) => Object.fromEntries(fields.map((one) => [one.input.name, one.read()]));

// The new stream's name, or null.
export async function askToAdd() {
  const { pipelines } = await call("v1/pipelines");
  const [form, choice, name] = [byId("add-form"), byId("add-pipeline"), byId("add-name")];
  let fields;
  form.reset();
  byId("add-more").open = false;
  choice.replaceChildren(...pipelines.map((pipeline) => new Option(pipeline.name, pipeline.name)));
  choice.onchange = () => {
    const { streams, params } = pipelines[choice.selectedIndex];
    fields = showParams("add", params);
    byId("add-names").replaceChildren(...(streams.length > 1 ? streams : []).map((stream) => new Option(stream)));
  };
  choice.onchange();
  const add = () => {
    const params = readParams(fields.filter((one) => one.read() !== null));
    const body = JSON.stringify({ pipeline: choice.value, name: name.value.trim(), params });
    return call("v1/streams", { method: "POST", body });
  };
  return (await ask("add", (handler) => (form.onsubmit = handler), add)) ? name.value.trim() : null;
}

// Resolves to whether they were saved.
export async function askForParams({ name, pipeline }) {
  const path = `${streamPath(name)}/params`;
  const [{ pipelines }, { params }] = await Promise.all([call("v1/pipelines"), call(path)]);
  const fields = showParams("params", pipelines.find((one) => one.name === pipeline)?.params ?? [], params);
  const save = () => {
    const body = JSON.stringify({ params: readParams(fields.filter((one) => one.changed())) });
    return call(path, { method: "PATCH", body, signal: null });
  };
  return ask("params", (handler) => (byId("params-form").onsubmit = handler), save);
}

export function confirmThen({ title, text, verb }, action) {
  setText(byId("confirm-title"), title);
  setText(byId("confirm-text"), text);
  setText(byId("confirm"), verb);
  return ask("confirm", (handler) => (byId("confirm").onclick = handler), action);
}
