// Adding a camera, and asking before something is destroyed.
import { call, explain } from "./api.js";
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
    dialog.onclose = () => resolve(false);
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
    fields = params.map((param) => field(param, null));
    const nodes = (required) => fields.filter(({ input }) => input.required === required).map(({ node }) => node);
    byId("add-names").replaceChildren(...(streams.length > 1 ? streams : []).map((stream) => new Option(stream)));
    byId("add-params").replaceChildren(...nodes(true));
    byId("add-optional").replaceChildren(...nodes(false));
    byId("add-more").hidden = !nodes(false).length;
  };
  choice.onchange();
  const add = () => {
    const params = Object.fromEntries(fields.filter((one) => one.read() !== null).map((one) => [one.input.name, one.read()]));
    const body = JSON.stringify({ pipeline: choice.value, name: name.value.trim(), params });
    return call("v1/streams", { method: "POST", body });
  };
  return (await ask("add", (handler) => (form.onsubmit = handler), add)) ? name.value.trim() : null;
}

export function confirmThen({ title, text, verb }, action) {
  setText(byId("confirm-title"), title);
  setText(byId("confirm-text"), text);
  setText(byId("confirm"), verb);
  return ask("confirm", (handler) => (byId("confirm").onclick = handler), action);
}
