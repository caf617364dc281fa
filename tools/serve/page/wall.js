// The wall of cameras, each with today's counts, and the latest alerts.
import { repeat } from "./api.js";
import { askToAdd } from "./dialogs.js";
import { byId, html, render, setText } from "./dom.js";
import { ask, countsQuery, groupCounts, period } from "./history.js";
import { eventCards } from "./media.js";
import { nextView, paint } from "./picture.js";
import { go, isLive, linkTo, onStreams, refreshStreams, showState, site } from "./site.js";

const LATEST_ALERTS = 6;
const COUNTS_A_TILE = 4;

const tiles = new Map(); // by name: { stream, item, view, inSight }

const sight = new IntersectionObserver((changes) => {
  for (const change of changes) change.target.tile.inSight = change.isIntersecting;
});

function addTile({ name }) {
  const title = html("span", { class: "row" }, html("strong", { class: "grow" }, name), html("span", { class: "state" }));
  const parts = [html("canvas", { "aria-hidden": true }), title, html("span", { class: "now" }), html("span", { class: "today" })];
  const item = html("li", {}, html("a", { href: linkTo({ stream: name }) }, ...parts));
  tiles.set(name, (item.tile = { item }));
  byId("streams").append(item);
  sight.observe(item);
  return item.tile;
}

function showTiles() {
  const { streams } = site;
  for (const [name, tile] of tiles) {
    if (streams.some((stream) => stream.name === name)) continue;
    sight.unobserve(tile.item);
    tile.item.remove();
    tiles.delete(name);
  }
  for (const stream of streams) {
    const tile = tiles.get(stream.name) ?? addTile(stream);
    tile.stream = stream;
    tile.item.classList.toggle("stale", !isLive(stream));
    showState(tile.item.querySelector(".state"), stream);
  }
  byId("empty").hidden = streams.length > 0;
  setText(byId("summary"), streams.length ? `${streams.filter(isLive).length} of ${streams.length} live` : "");
}

async function fetchPictures(signal) {
  for (const tile of tiles.values()) {
    if (signal.aborted || !tile.inSight || !tile.stream.has_view) continue;
    const canvas = tile.item.querySelector("canvas");
    const size = canvas.clientWidth * devicePixelRatio > 320 ? "medium" : "small";
    const view = await nextView(tile.stream.name, size, tile.view).catch(() => null);
    if (view) paint(canvas, (tile.view = view), { thumbnail: true });
  }
}

function chip({ name, type, series }) {
  const parts = series.flatMap(({ title, total }) => [" ", html("strong", {}, total.toLocaleString()), type === "alert" ? "" : ` ${title}`]);
  return html("span", { class: `chip ${type}` }, name ?? "", ...parts);
}

async function fetchToday(signal) {
  const groups = groupCounts(await ask("/counts", countsQuery({ ...period("day"), by: "day" }), signal));
  for (const [name, { item }] of tiles) {
    const own = groups.filter(({ stream }) => stream === name).slice(0, COUNTS_A_TILE);
    render(item.querySelector(".today"), own, () => (own.length ? ["Today", ...own.map(chip)] : ["Nothing counted today"]));
  }
}

// The latest occupancy of its zones and car parks, unless it is not known.
async function fetchNow({ stream, item }, signal) {
  const names = stream.events.filter(({ type }) => type === "occupancy" && isLive(stream)).map(({ name }) => name);
  const texts = [];
  for (const name of names.slice(0, COUNTS_A_TILE)) {
    const { events: [latest] } = await ask("", { stream: stream.name, type: "occupancy", name, limit: 1 }, signal);
    const { count, free, total } = latest?.data ?? {};
    if (typeof count === "number") texts.push(total ? [name, free, `of ${total} free`] : [name, count, "inside"]);
  }
  const chips = () => texts.map(([name, number, words]) => html("span", { class: "chip" }, `${name} `, html("strong", {}, number), ` ${words}`));
  render(item.querySelector(".now"), texts, () => (texts.length ? ["Now", ...chips()] : []));
}

export function openWall(_, signal) {
  const showAlerts = eventCards(byId("latest-alerts"), signal);
  const fetchHistory = async () => {
    await fetchToday(signal);
    const { events } = await ask("", { type: "alert", limit: LATEST_ALERTS }, signal);
    byId("latest").hidden = !events.length;
    showAlerts(events);
    for (const tile of tiles.values()) if (tile.inSight) await fetchNow(tile, signal);
  };
  onStreams(showTiles, signal);
  repeat(250, () => fetchPictures(signal), signal);
  repeat(3000, fetchHistory, signal);
}

byId("add").onclick = async () => {
  const name = await askToAdd();
  await refreshStreams();
  if (name) go({ stream: name });
};
