// Events, times and lengths of time, as a person would say them.
import { findStream, site } from "./site.js";

const TIME = { hour: "numeric", minute: "2-digit", second: "2-digit" };

export const timeOf = (utc) => new Date(utc).toLocaleTimeString([], TIME);
export const dateOf = (utc, weekday = "short") =>
  new Date(utc).toLocaleDateString([], { weekday, day: "numeric", month: "short" });
export const momentOf = (utc) =>
  new Date(utc).toDateString() === new Date().toDateString() ? timeOf(utc) : `${dateOf(utc)}, ${timeOf(utc)}`;

export function lengthOf(seconds) {
  if (seconds < 90) return `${seconds < 10 ? Number(seconds.toFixed(1)) : Math.round(seconds)}\u00a0s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)}\u00a0min` : `${(seconds / 3600).toFixed(1)}\u00a0h`;
}

// Text in an event's data may have been read from what `blur` hides, as a plate is. So it is shown
// only for a stream that is known to hide nothing.
function listData(event, data) {
  const withText = findStream(event.stream)?.hides_text === false;
  const shown = Object.entries(data ?? {}).filter(([, value]) => withText || typeof value === "number");
  return shown.map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join(", ");
}

// Each zone that an object is in gives it an attribute, which says nothing new.
const withoutZones = (attributes = {}) =>
  Object.fromEntries(Object.entries(attributes).filter(([name, value]) => typeof value !== "number" || !site.history.names?.includes(name)));

// [what happened, details]
export function describe(event) {
  const { type, name = "", data = {} } = event;
  const who = [event.label, event.track && `#${event.track}`].filter(Boolean).join(" ");
  const join = (...parts) => parts.filter(Boolean).join(" · ");
  const lasting = typeof data.seconds === "number" ? lengthOf(data.seconds) : "";
  switch (type) {
    case "cross":
      return [`${name}: ${data.direction}`, who];
    case "enter":
      return [`${name}: entered`, who];
    case "leave":
      return [`${name}: left`, join(who, lasting && `after ${lasting}`)];
    case "dwell":
      return [`${name}: staying`, join(who, lasting)];
    case "occupancy":
      if (data.count === null) return [`${name}: unknown`, ""];
      return [`${name}: ${"free" in data ? `${data.free} of ${data.total} free` : `${data.count} inside`}`, ""];
    case "bay":
      return [`${name} ${data.bay}: ${data.occupied === null ? "unknown" : data.occupied ? "taken" : "free"}`, lasting && `after ${lasting}`];
    case "alert":
      return [name, join(who, typeof data.count === "number" && `${data.count} inside`, data.seconds > 0 && `for ${lasting}`, listData(event, withoutZones(data.attributes)))];
    case "online":
      return ["Camera online", ""];
    case "offline":
      return ["Camera offline", data.reason ?? ""];
    case "restart":
      return ["Stream restarted", data.reason ?? ""];
    default:
      return [[type, name].filter(Boolean).join(" "), join(who, listData(event, data))];
  }
}
