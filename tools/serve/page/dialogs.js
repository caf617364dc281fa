// Adding and removing streams.
import { call, streamPath } from "./api.js";
import { byId, html, setText } from "./dom.js";

function field(param) {
  const input = html("input", { name: param.name, autocomplete: "off", spellcheck: false });
  input.required = param.required;
  input.placeholder = param.required ? "" : "as in the pipeline";
  return html("label", {}, param.name, input, html("small", {}, [param.help, param.takes].filter(Boolean).join(": ")));
}

// Shows the dialog until `action` has succeeded, or the user gives up. Resolves to whether it did.
function ask(kind, connect, action) {
  const dialog = byId(`${kind}-dialog`);
  setText(byId(`${kind}-error`), "");
  byId(`${kind}-cancel`).onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(false);
    connect(async (event) => {
      event.preventDefault();
      try {
        await action();
        resolve(true);
        dialog.close();
      } catch (error) {
        setText(byId(`${kind}-error`), error.message.replaceAll(": error: ", ": "));
      }
    });
  });
}

// The new stream's name, or null.
export async function askToAdd() {
  const { pipelines } = await call("v1/pipelines");
  const [form, choice, name] = [byId("add-form"), byId("add-pipeline"), byId("add-name")];
  form.reset();
  choice.replaceChildren(...pipelines.map((pipeline) => new Option(pipeline.name, pipeline.name)));
  choice.onchange = () => {
    const { streams, params } = pipelines[choice.selectedIndex];
    byId("add-names").replaceChildren(...streams.map((stream) => new Option(stream)));
    byId("add-params").replaceChildren(...params.map(field));
  };
  choice.onchange();
  const add = () => {
    const given = [...new FormData(form)].map(([key, value]) => [key, value.trim()]);
    const params = Object.fromEntries(given.filter(([, value]) => value));
    const body = JSON.stringify({ pipeline: choice.value, name: name.value.trim(), params });
    return call("v1/streams", { method: "POST", body });
  };
  return (await ask("add", (handler) => (form.onsubmit = handler), add)) ? name.value.trim() : null;
}

export function askToRemove(name) {
  setText(byId("remove-title"), `Remove ${name}?`);
  const remove = () => call(streamPath(name), { method: "DELETE" });
  return ask("remove", (handler) => (byId("remove-confirm").onclick = handler), remove);
}
