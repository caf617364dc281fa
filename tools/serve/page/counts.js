// The screen of counts over time.
import { blobUrl, explain, repeat } from "./api.js";
import { chartCards } from "./charts.js";
import { byId, html, setOptions, setText } from "./dom.js";
import { addDays, ask, countsQuery, daysIn, historyPath, period, today, validDay } from "./history.js";
import { go, knownStreams, linkTo, onStreams, site } from "./site.js";

const RANGES = { hour: "Last hour", day: "Day", week: "Week", month: "Month" };

const rangeLinks = Object.entries(RANGES).map(([range, title]) => html("a", { id: `range-${range}` }, title));
byId("ranges").append(...rangeLinks);

async function download(filters, name) {
  const href = await blobUrl(historyPath("/counts", { ...filters, group: undefined, format: "csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function openCounts(route, signal) {
  const { stream, label } = route;
  const range = Object.hasOwn(RANGES, route.range) ? route.range : "day";
  const day = () => validDay(route.day) ?? today();
  const filters = () => countsQuery({ stream, label, ...period(range, day()) });
  const showError = (error) => signal.aborted || setText(byId("counts-error"), explain(error));
  // Today is left out of the link, so that a page that stays open moves on at midnight.
  const goToDay = (chosen) => go({ ...route, day: chosen < today() ? chosen : "" });

  Object.keys(RANGES).forEach((other, at) => {
    rangeLinks[at].href = linkTo({ ...route, range: other });
    rangeLinks[at].ariaCurrent = other === range ? "true" : null;
  });
  byId("days").hidden = range === "hour";
  byId("counts-day").value = day();
  byId("counts-day").onchange = ({ target }) => validDay(target.value) && goToDay(target.value);
  byId("earlier").onclick = () => goToDay(addDays(day(), -daysIn(range)));
  byId("later").onclick = () => goToDay(addDays(day(), daysIn(range)));
  byId("later").disabled = day() >= today();
  for (const key of ["stream", "label"]) byId(`counts-${key}`).onchange = ({ target }) => go({ ...route, [key]: target.value });
  byId("csv").onclick = () => download(filters(), `counts-${range}-${day()}.csv`).catch(showError);
  onStreams(() => {
    setOptions(byId("counts-stream"), "All cameras", knownStreams(), stream);
    setOptions(byId("counts-label"), "All objects", site.history.labels ?? [], label);
  }, signal);

  const show = chartCards(byId("charts"), signal, (group) => group.stream);
  byId("no-counts").hidden = true;
  const refresh = async () => {
    const answer = await ask("/counts", filters(), signal);
    setText(byId("counts-error"), "");
    byId("no-counts").hidden = answer.series.length > 0;
    show(answer);
  };
  repeat(3000, () => refresh().catch(showError), signal);
}
