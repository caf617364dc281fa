// The timeline of alerts, and of any other kind of event.
import { explain, repeat } from "./api.js";
import { BarChart } from "./charts.js";
import { byId, render, setOptions, setText } from "./dom.js";
import { ask, dayOf, Feed, period, today, validDay } from "./history.js";
import { eventCards, findEvent, play } from "./media.js";
import { go, knownStreams, onStreams, site } from "./site.js";
import { dateOf } from "./words.js";

const PAGE = 48;
const TYPES = { alert: "Alerts", all: "All events", cross: "Crossings", enter: "Entries", leave: "Exits" };

const headingOf = ({ utc }) => (dayOf(new Date(utc)) === today() ? "Today" : dateOf(utc, "long"));

function showFilters(route, type) {
  const { history } = site;
  setOptions(byId("alerts-stream"), "All cameras", knownStreams(), route.stream);
  setOptions(byId("alerts-name"), "All names", history.names ?? [], route.name);
  setOptions(byId("alerts-label"), "All objects", history.labels ?? [], route.label);
  const types = [...new Set(["alert", "all", ...(history.types ?? []), type])];
  render(byId("alerts-type"), [types, type], () =>
    types.map((one) => new Option(Object.hasOwn(TYPES, one) ? TYPES[one] : one, one, false, one === type)),
  );
}

export function openAlerts({ event, at, ...route }, signal) {
  const { stream, name, label, type = "alert" } = route;
  const [day, hour] = [validDay(route.day), Number(route.hour) || undefined]; // `hour` is its start, in seconds
  const filters = { stream, name, label, type: type === "all" ? undefined : type };
  const { from, to } = hour ? { from: hour, to: hour + 3600 } : day ? period("day", day) : {};
  const feed = new Feed({ ...filters, from, to, limit: PAGE }, signal);
  const showError = (error) => signal.aborted || setText(byId("alerts-error"), explain(error));

  for (const key of ["stream", "type", "name", "label"])
    byId(`alerts-${key}`).onchange = ({ target }) => go({ ...route, [key]: target.value });
  byId("alerts-day").value = day ?? "";
  byId("alerts-day").onchange = ({ target }) => (!target.value || validDay(target.value)) && go({ ...route, day: target.value, hour: "" });
  byId("alerts-clear").hidden = Object.keys(route).length === 1;
  onStreams(() => showFilters(route, type), signal);

  const hourText = hour && new Date(hour * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const title = !day ? "The last 30 days. Pick a bar to see its day." : `${dateOf(`${day}T12:00`, "long")}. `;
  setText(byId("strip-title"), title + (hour ? `Showing the hour from ${hourText}.` : day ? "Pick a bar to see its hour." : ""));
  const pick = (start) => go({ ...route, day: dayOf(start), hour: day ? start / 1000 : "" });
  const strip = new BarChart(byId("strip"), signal, pick);

  const showCards = eventCards(byId("timeline"), signal, headingOf);
  const show = () => {
    showCards(feed.events);
    setText(byId("alerts-error"), "");
    byId("no-alerts").hidden = feed.events.length > 0;
    byId("older").hidden = !feed.next;
  };
  const refresh = async () => {
    await feed.refresh();
    show();
    const answer = await ask("/counts", { ...filters, group: "type", ...period(day ? "day" : "month", day) }, signal);
    const counts = answer.starts.map((_, bar) => answer.series.reduce((sum, one) => sum + one.counts[bar], 0));
    const total = counts.reduce((sum, count) => sum + count, 0);
    strip.show(answer, [{ title: type === "alert" ? "alerts" : "events", type, counts, total }]);
  };
  byId("no-alerts").hidden = byId("older").hidden = true;
  byId("older").onclick = () => feed.extend().then(show, showError);
  repeat(2000, () => refresh().catch(showError), signal);
  if (event && Date.parse(at)) findEvent(event, at, signal).then((found) => found && play(found), showError);
}
