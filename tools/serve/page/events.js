// A camera's latest events: from the history, so that a restart loses none that was shown, or as
// they happen while the history is out of order.
import { query, repeat, send } from "./api.js";
import { byId, html, render } from "./dom.js";
import { ask } from "./history.js";
import { play } from "./media.js";
import { linkTo, site } from "./site.js";
import { describe, momentOf } from "./words.js";

const SHOWN = 50;
const isNews = (type) => !["count", "track_start", "track_end"].includes(type);

function row(event) {
  const [what, details] = describe(event);
  const onclick = () => play(event);
  const title = event.type === "alert" && event.id ? html("button", { class: "plain destroys", onclick }, what) : html("strong", {}, what);
  const text = html("span", {}, title, " ", html("span", { class: "quiet" }, details));
  return html("li", { "data-id": event.id }, html("time", { datetime: event.utc }, momentOf(event.utc)), text);
}

function show(events) {
  const list = byId("events");
  // Not under the hands of someone who is tabbing through it.
  if (list.querySelector(":focus-visible") && events.length) return;
  render(list, events, () => events.map(row));
  list.hidden = !events.length;
  byId("no-events").hidden = !list.hidden;
}

// EventSource cannot send a token. This ends with the outage, and in a hidden tab, since a browser
// has only six connections to a server.
async function follow(stream, signal) {
  const reply = await send(`v1/events?${query({ stream, after: 0 })}`, { signal });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, events] = ["", []];
  for (let piece; site.history.error && !document.hidden && !(piece = await reader.read()).done; ) {
    const messages = (rest + piece.value).split("\n\n");
    rest = messages.pop();
    const found = messages.map((message) => /^id: \d+\ndata: (.*)$/s.exec(message)).filter(Boolean);
    const fresh = found.map((match) => JSON.parse(match[1])).filter(({ type }) => isNews(type));
    events = [...fresh.reverse(), ...events].slice(0, SHOWN);
    if (fresh.length) show(events);
  }
  await reader.cancel();
}

export function showEvents(stream, signal) {
  byId("all-events").href = linkTo({ view: "alerts", stream, type: "all" });
  show([]);
  const refresh = async () => {
    if (site.history.error) return follow(stream, signal);
    const type = site.history.types?.filter(isNews);
    return show((await ask("", { stream, type, limit: SHOWN }, signal)).events);
  };
  repeat(1000, refresh, signal);
}
