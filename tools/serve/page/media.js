// An event's card with its thumbnail, and the player of its snapshot and clip.
import { blobUrl, explain, repeat } from "./api.js";
import { byId, html, setText } from "./dom.js";
import { ask } from "./history.js";
import { amendRoute, linkTo, route } from "./site.js";
import { describe, momentOf, timeOf } from "./words.js";

// Relative, so that the page also works under a proxy's prefix.
const fetchMedia = (path, signal) => blobUrl(path.replace(/^\//, ""), signal);

// A thumbnail is fetched once it comes into sight.
const sight = new IntersectionObserver(
  (changes) => changes.forEach(({ isIntersecting, target }) => isIntersecting && loadThumbnail(target)),
  { rootMargin: "300px" },
);

async function loadThumbnail(image) {
  sight.unobserve(image);
  const url = await fetchMedia(image.path).catch(() => null);
  if (!url) return;
  image.onload = image.onerror = () => URL.revokeObjectURL(url);
  image.src = url;
}

function makeCard(event, withDate) {
  const [what, details] = describe(event);
  const image = event.thumbnail && Object.assign(html("img", { alt: "" }), { path: event.thumbnail });
  const picture = image && html("span", { class: `thumbnail ${event.clip ? "plays" : ""}` }, image);
  const time = html("time", { datetime: event.utc }, (withDate ? momentOf : timeOf)(event.utc));
  const words = html("span", { class: "words" }, html("strong", {}, what), time, html("small", {}, [event.stream, details].filter(Boolean).join(" · ")));
  const href = linkTo({ view: "alerts", event: event.id, at: event.utc });
  const onclick = (click) => {
    if (click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    play(event);
  };
  if (image) sight.observe(image);
  return html("li", { "data-id": event.id }, html("a", { href, onclick }, picture, words));
}

// Gives a function that shows events in `list`. A card that has not changed stays, with its focus.
// `heading` gives the words above the first of each run of events that share them.
export function eventCards(list, signal, heading) {
  let nodes = new Map();
  const drop = (node) => {
    for (const image of node.querySelectorAll("img")) sight.unobserve(image);
    node.remove();
  };
  signal.addEventListener("abort", () => nodes.forEach(drop));
  return (events) => {
    const wanted = new Map();
    const want = (key, make) => wanted.has(key) || wanted.set(key, nodes.get(key) ?? make());
    for (const event of events) {
      if (heading) want(heading(event), () => html("li", { class: "heading" }, html("h2", {}, heading(event))));
      want(JSON.stringify([event.id, event.thumbnail, event.clip]), () => makeCard(event, !heading));
    }
    for (const [key, node] of nodes) if (!wanted.has(key)) drop(node);
    [...wanted.values()].forEach((node, at) => list.children[at] === node || list.insertBefore(node, list.children[at] ?? null));
    nodes = wanted;
  };
}

// As it now stands, or undefined if it is no longer kept.
export async function findEvent(id, utc, signal) {
  const second = Math.floor(Date.parse(utc) / 1000);
  const { events } = await ask("", { from: second - 1, to: second + 2, limit: 1000 }, signal);
  return events.find((event) => String(event.id) === String(id));
}

async function load(event, kind, signal) {
  const url = await fetchMedia(event[kind], signal);
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  const name = `${event.stream}-${event.utc.slice(0, 19).replaceAll(":", "")}.${kind === "clip" ? "mp4" : "jpg"}`;
  Object.assign(byId(`save-${kind}`), { href: url, download: name, hidden: false });
  return url;
}

// Only the snapshot has the alert's object marked.
function showClip(shown) {
  [byId("clip").hidden, byId("snapshot").hidden] = [!shown, shown];
  setText(byId("swap"), shown ? "Show picture" : "Show clip");
  byId("swap").onclick = () => showClip(!shown);
  if (!shown) byId("clip").pause();
}

// `loaded` is the event as it stood when its clip was last fetched, if it has been.
async function showMedia(event, loaded, signal) {
  const [video, image] = [byId("clip"), byId("snapshot")];
  const say = (text) => setText(byId("player-note"), text);
  const note = event.recording ? "The clip is still being recorded." : "";
  if (event.snapshot && byId("save-snapshot").hidden)
    Object.assign(image, { src: await load(event, "snapshot", signal), hidden: false });
  if (!event.clip) return say(note || (event.snapshot ? "There is no clip." : "There is no picture or clip."));
  // One that grows is fetched again when it has been played to its end, and when it is whole.
  if (loaded && !(loaded.recording && (!event.recording || video.ended || video.error))) return loaded;
  if (!loaded) say("Loading the clip…");
  const url = await load(event, "clip", signal);
  const [start, paused] = !video.readyState ? [(event.clip_offset ?? 0) - 3, false] : [video.currentTime, video.paused && !video.ended];
  video.onloadedmetadata = () => {
    if (byId("swap").hidden) showClip(true);
    byId("swap").hidden = !event.snapshot;
    say(note);
    video.currentTime = Math.max(0, start);
    if (!paused) video.play().catch(() => {}); // its controls are there if the browser wants a tap
  };
  video.onerror = () => say(note || "This browser cannot play the clip. Save it, and open it in a video player.");
  URL.revokeObjectURL(video.src);
  video.src = url;
  return event;
}

export function play(event) {
  const [dialog, video] = [byId("player"), byId("clip")];
  const playing = new AbortController();
  const { signal } = playing;
  const [what, details] = describe(event);
  setText(byId("player-title"), what);
  setText(byId("player-about"), [event.stream, momentOf(event.utc), details].filter(Boolean).join(" · "));
  setText(byId("player-note"), "");
  for (const id of ["clip", "snapshot", "swap", "save-clip", "save-snapshot"]) byId(id).hidden = true;
  if (route().view === "alerts") amendRoute({ event: event.id, at: event.utc });
  byId("player-close").onclick = () => dialog.close();
  addEventListener("hashchange", () => dialog.close(), { signal });
  dialog.onclose = () => {
    playing.abort();
    video.onerror = null;
    video.removeAttribute("src");
    video.load();
    if (route().event) amendRoute({ event: "", at: "" });
  };
  dialog.showModal();

  // Its media come a little after the event itself.
  let [latest, loaded] = [event];
  const refresh = async () => {
    loaded = await showMedia(latest, loaded, signal);
    if (latest.recording || !latest.clip) latest = (await findEvent(event.id, event.utc, signal)) ?? latest;
  };
  repeat(2000, () => refresh().catch((error) => signal.aborted || setText(byId("player-note"), explain(error))), signal);
}
