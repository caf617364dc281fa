// The list of streams, and the one that is chosen. The address's fragment names it.
import { call, hasToken, repeat, setToken, sleep, streamPath } from "./api.js";
import { askToAdd, askToRemove } from "./dialogs.js";
import { byId, freshContext, html, setText } from "./dom.js";
import { followEventsOf } from "./events.js";
import { showGraph } from "./graph.js";
import { nextView, paint } from "./picture.js";
import { chooseTool } from "./sketch.js";

const FIGURES = { rate: "Frames/s", frames: "Frames", objects: "Objects", dropped: "Dropped", failed: "Failed" };

const tiles = new Map(); // by name: { stream, item, view, inSight }
let chosen = null; // a tile
let largeView;

const sight = new IntersectionObserver((changes) => {
  for (const change of changes) change.target.tile.inSight = change.isIntersecting;
});

const linkTo = (name) => `#${new URLSearchParams({ stream: name })}`;

function showState(node, state) {
  node.className = `state ${state}`;
  setText(node, state[0].toUpperCase() + state.slice(1));
}

function addTile({ name }) {
  const line = html("p", {}, html("span", { class: "state" }), html("span", { class: "quiet" }));
  const link = html("a", { href: linkTo(name) }, html("canvas", { "aria-hidden": true }), html("strong", {}, name), line);
  const item = html("li", {}, link);
  tiles.set(name, (item.tile = { item }));
  byId("streams").append(item);
  sight.observe(item);
  return item.tile;
}

function showList(streams) {
  for (const [name, tile] of tiles) {
    // One that has run for less time than before was removed and added anew.
    if (streams.some((stream) => stream.name === name && stream.seconds >= tile.stream.seconds)) continue;
    sight.unobserve(tile.item);
    tile.item.remove();
    tiles.delete(name);
  }
  for (const stream of streams) {
    const tile = tiles.get(stream.name) ?? addTile(stream);
    tile.stream = stream;
    showState(tile.item.querySelector(".state"), stream.state);
    setText(tile.item.querySelector(".quiet"), isRunning(stream) ? `${stream.rate.toFixed(0)} fps` : "");
  }
  const running = streams.filter(isRunning).length;
  setText(byId("summary"), streams.length ? `${running} of ${streams.length} running` : "");
}

function isRunning(stream) {
  return stream.state === "running" || stream.state === "degraded";
}

// What to say over the picture, if anything.
function veil(stream) {
  if (stream.state === "failed") return ["This stream has failed", stream.error];
  if (stream.state === "restarting") return ["The stream is restarting", stream.error];
  if (stream.state === "stuck") return ["The stream is stuck", stream.error];
  if (stream.state === "offline") return ["The camera is offline", stream.error ?? "Trying to reconnect."];
  if (!stream.has_view) return ["No picture is shown", "No step's image has been through every blur."];
  if (largeView) return null;
  if (stream.state === "finished") return ["Finished", "It gave no picture."];
  if (stream.takes_pictures) return ["Waiting for a picture", "Post one to this stream, or try one below."];
  return ["Waiting for the first frame", ""];
}

function showChosen() {
  const { stream } = chosen;
  setText(byId("name"), stream.name);
  setText(byId("pipeline"), stream.pipeline);
  showState(byId("state"), stream.state);
  for (const key in FIGURES) setText(byId(`figure-${key}`), stream[key].toLocaleString());
  byId("outage").hidden = stream.state !== "degraded";
  setText(byId("outage"), stream.error ?? "");
  const words = veil(stream);
  byId("veil").hidden = !words;
  setText(byId("veil-title"), words?.[0] ?? "");
  setText(byId("veil-text"), words?.[1] ?? "");
  byId("try").hidden = !stream.takes_pictures;
  byId("draw-line").disabled = byId("draw-zone").disabled = Boolean(words);
}

function paintLarge() {
  if (!largeView) return freshContext(byId("picture"));
  const { width, height } = largeView.result;
  byId("stage").style.setProperty("--shape", `${width} / ${height}`);
  return paint(byId("picture"), largeView);
}

function choose() {
  const wanted = new URLSearchParams(location.hash.slice(1)).get("stream");
  const tile = tiles.get(wanted) ?? tiles.values().next().value ?? null;
  if (tile === chosen) return;
  if (chosen) tile?.item.scrollIntoView({ block: "nearest", inline: "nearest" });
  chosen = tile;
  largeView = tile?.view;
  paintLarge();
  chooseTool(null);
  followEventsOf(tile?.stream.name ?? null);
  setText(byId("try-error"), "");
  for (const other of tiles.values()) other.item.firstChild.setAttribute("aria-current", other === tile);
}

// "sign-in", "empty" or "app".
function showScreen(screen) {
  const changed = byId(screen).hidden;
  for (const id of ["sign-in", "empty", "app"]) byId(id).hidden = id !== screen;
  byId("add").hidden = screen !== "app";
  byId("unreachable").hidden = true;
  if (changed && screen === "sign-in") byId("token").focus();
}

async function poll() {
  try {
    showList((await call("v1/streams")).streams);
    showScreen(tiles.size ? "app" : "empty");
  } catch (error) {
    if (error.status !== 401) {
      byId("unreachable").hidden = false;
      return;
    }
    showList([]);
    showScreen("sign-in");
    setText(byId("token-error"), hasToken() ? "That token is wrong." : "");
  }
  choose();
  if (!chosen) return;
  showChosen();
  const tile = chosen;
  const detail = await call(streamPath(tile.stream.name)).catch(() => null);
  if (detail && tile === chosen) showGraph(byId("graph"), detail.steps);
}

// One at a time, so that an older list never follows a newer.
let polled = Promise.resolve();
const refresh = () => (polled = polled.then(poll, poll));

async function fetchLarge() {
  const tile = chosen;
  if (!tile?.stream.has_view) return;
  const view = await nextView(tile.stream.name, "large", largeView === tile.view ? undefined : largeView);
  if (!view) await sleep(100);
  if (!view || tile !== chosen) return;
  largeView = view;
  paintLarge();
  showChosen();
}

async function fetchThumbnails() {
  for (const tile of tiles.values()) {
    const view = tile.inSight && tile.stream.has_view && (await nextView(tile.stream.name, "small", tile.view));
    if (!view) continue;
    if (largeView && largeView === tile.view) largeView = view;
    tile.view = view;
    paint(tile.item.querySelector("canvas"), view, { thumbnail: true });
  }
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  event.target.reset();
  refresh();
};
byId("add").onclick = byId("add-first").onclick = async () => {
  const name = await askToAdd();
  if (name) location.hash = linkTo(name);
  refresh();
};
byId("remove").onclick = () => askToRemove(chosen.stream.name).then(refresh);
byId("try").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const sent = call(`${streamPath(chosen.stream.name)}/pictures`, { method: "POST", body: target.files[0], signal: null });
  target.value = "";
  setText(byId("try-error"), await sent.then(() => "", (error) => error.message));
};
addEventListener("hashchange", refresh);

for (const [key, title] of Object.entries(FIGURES))
  byId("figures").append(html("div", {}, html("dt", {}, title), html("dd", { id: `figure-${key}` })));
new ResizeObserver(paintLarge).observe(byId("stage"));
repeat(1000, refresh);
repeat(66, fetchLarge);
repeat(500, fetchThumbnails);
