// One camera: its picture, live, under a heat map or being edited; its counts, events and steps.
import { call, explain, repeat, sleep, streamPath } from "./api.js";
import { chartCards } from "./charts.js";
import { byId, freshContext, html, setText } from "./dom.js";
import { openEditor } from "./editor.js";
import { showEvents } from "./events.js";
import { showGraph } from "./graph.js";
import { showHeat } from "./heat.js";
import { ask, countsQuery, period } from "./history.js";
import { nextView, paint } from "./picture.js";
import { findStream, linkTo, onStreams, showState, site } from "./site.js";

const FIGURES = { rate: "Frames/s", frames: "Frames", dropped: "Dropped", failed: "Failed" };

// The parts of the screen that each mode has, and the kinds of shape that it paints.
const MODES = {
  live: { parts: ["live-tools", "today", "side"] },
  heat: { parts: ["heat", "heat-tools", "today", "side"], kinds: [] },
  edit: { parts: ["board", "edit-tools", "editor"], kinds: ["box"] },
};

const OVERLAYS = { "with-shapes": ["mask", "line", "polygon", "box", "dots"], "with-captions": ["text", "note"] };

let shown = {}; // { name, mode, view, steps }

// What to say over the picture, if anything.
function veil(stream) {
  if (stream.state === "failed") return ["This stream has failed", stream.error];
  if (stream.state === "restarting") return ["The stream is restarting", stream.error];
  if (stream.state === "stuck") return ["The stream is stuck", stream.error];
  if (stream.state === "offline") return ["The camera is offline", stream.error ?? "Trying to reconnect."];
  if (!stream.has_view) return ["No picture is shown", "No step's image has been through every blur."];
  if (shown.view) return null;
  if (stream.state === "finished") return ["Finished", "It gave no picture."];
  if (stream.takes_pictures) return ["Waiting for a picture", "Post one to this stream."];
  return ["Waiting for the first frame", ""];
}

function showStream() {
  const stream = findStream(shown.name);
  if (!stream) return;
  setText(byId("name"), stream.name);
  setText(byId("pipeline"), stream.pipeline);
  showState(byId("state"), stream);
  for (const key in FIGURES) setText(byId(`figure-${key}`), stream[key].toLocaleString());
  const warnings = [stream.state === "degraded" && stream.error, stream.unsaved && `A restart will lose this camera's setup: ${stream.unsaved}`];
  setText(byId("outage"), warnings.filter(Boolean).join("\n"));
  byId("outage").hidden = !byId("outage").textContent;
  const words = veil(stream);
  byId("veil").hidden = !words;
  setText(byId("veil-title"), words?.[0] ?? "");
  setText(byId("veil-text"), words?.[1] ?? "");
  byId("trying").hidden = !stream.takes_pictures;
}

function paintPicture() {
  if (!shown.view) return freshContext(byId("picture"));
  const { width, height } = shown.view.result;
  byId("stage").style.setProperty("--shape", `${width} / ${height}`);
  const { kinds = Object.keys(OVERLAYS).flatMap((id) => (byId(id).checked ? OVERLAYS[id] : [])) } = MODES[shown.mode];
  // A `count` step's note is of its own short period, and would seem to contradict the charts.
  const counts = (shown.steps ?? []).filter(({ plugin }) => plugin === "count").map(({ name }) => `${name}:`);
  const wanted = ({ kind, caption }) => kinds.includes(kind) && !(kind === "note" && counts.some((name) => caption?.startsWith(name)));
  return paint(byId("picture"), shown.view, { wanted });
}

async function fetchPicture(signal) {
  if (!findStream(shown.name)?.has_view) return;
  const view = await nextView(shown.name, "large", shown.view);
  if (!view) await sleep(100);
  if (!view || signal.aborted) return;
  shown.view = view;
  paintPicture();
  showStream();
}

async function fetchSteps(signal) {
  if (shown.steps && !byId("health").open) return;
  const { steps = [] } = await call(streamPath(shown.name));
  if (signal.aborted) return;
  showGraph(byId("graph"), (shown.steps = steps));
  paintPicture();
}

export function openCamera(route, signal) {
  const name = route.stream;
  const mode = route.mode === "heat" || (route.mode === "edit" && site.mayWrite) ? route.mode : "live";
  shown = { name, mode, view: name === shown.name ? shown.view : undefined };
  signal.addEventListener("abort", () => findStream(name) || (shown = {}));
  for (const [other, { parts }] of Object.entries(MODES)) {
    for (const id of parts) byId(id).toggleAttribute("hidden", !MODES[mode].parts.includes(id));
    byId(`mode-${other}`).href = linkTo({ stream: name, mode: other === "live" ? "" : other });
    byId(`mode-${other}`).ariaCurrent = other === mode ? "true" : null;
  }
  setText(byId("try-error"), "");
  onStreams(showStream, signal);
  paintPicture();
  repeat(mode === "live" ? 66 : 500, () => fetchPicture(signal), signal);
  if (mode === "edit") return openEditor(name, () => shown.view?.result, signal);

  if (mode === "heat") showHeat(route, signal);
  showEvents(name, signal);
  const showToday = chartCards(byId("today"), signal, () => "today");
  repeat(2000, async () => showToday(await ask("/counts", countsQuery({ stream: name, ...period("day") }), signal)), signal);
  repeat(1000, () => fetchSteps(signal), signal);
}

byId("try").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const sent = call(`${streamPath(shown.name)}/pictures`, { method: "POST", body: target.files[0], signal: null });
  target.value = "";
  setText(byId("try-error"), await sent.then(() => "", explain));
};
for (const [key, title] of Object.entries(FIGURES))
  byId("figures").append(html("div", {}, html("dt", {}, title), html("dd", { id: `figure-${key}` })));
for (const id in OVERLAYS) {
  // On a phone, captions would cover the picture.
  const usual = id === "with-shapes" || innerWidth > 600;
  byId(id).checked = JSON.parse(localStorage.getItem(id)) ?? usual;
  byId(id).onchange = () => {
    localStorage.setItem(id, byId(id).checked);
    paintPicture();
  };
}
new ResizeObserver(paintPicture).observe(byId("stage"));
