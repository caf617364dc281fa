// The chosen stream's latest events. EventSource cannot send a token, so this reads them itself.
import { repeat, send } from "./api.js";
import { byId, html } from "./dom.js";

const SHOWN = 100;

let stream = null;
let lastId = 0;
let connection = new AbortController();

function row(event) {
  const about = [event.name, event.label, event.track && `#${event.track}`];
  const data = Object.entries(event.data ?? {}).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  const time = new Date(event.utc).toLocaleTimeString([], { hourCycle: "h23" });
  const words = [html("strong", {}, event.type), ` ${about.filter(Boolean).join(" ")} `];
  const text = html("span", {}, ...words, html("span", { class: "quiet" }, data.join(", ")));
  return html("li", {}, html("time", { datetime: event.utc }, time), text);
}

function show(events) {
  const list = byId("events");
  list.prepend(...events.slice(-SHOWN).reverse().map(row));
  while (list.children.length > SHOWN) list.lastChild.remove();
  list.hidden = !list.children.length;
  byId("no-events").hidden = !list.hidden;
}

async function follow() {
  if (stream === null) return;
  const { signal } = (connection = new AbortController());
  const reply = await send(`v1/events?stream=${encodeURIComponent(stream)}&after=${lastId}`, { signal });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done && !signal.aborted; ) {
    const messages = (rest + piece.value).split("\n\n");
    rest = messages.pop();
    const found = messages.map((message) => /^id: (\d+)\ndata: (.*)$/s.exec(message)).filter(Boolean);
    lastId = found.at(-1)?.[1] ?? lastId;
    show(found.map((match) => JSON.parse(match[2])));
  }
}

export function followEventsOf(name) {
  connection.abort();
  [stream, lastId] = [name, 0];
  byId("events").replaceChildren();
  show([]);
}

// A browser has only six connections to a server, for all of its tabs.
document.addEventListener("visibilitychange", () => connection.abort());
repeat(200, () => follow().catch((error) => error.name === "AbortError" || Promise.reject(error)));
