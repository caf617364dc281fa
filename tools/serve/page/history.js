// Asking for the history, in the days and hours of the browser's time zone.
import { call, query } from "./api.js";

const DAYS = { day: 1, week: 7, month: 30 };

export const COUNTED = ["cross", "enter", "alert"];

let zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

function offsetNow() {
  const minutes = new Date().getTimezoneOffset();
  return `${minutes > 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60000).toISOString().slice(11, 16)}`;
}

// A day is text, such as 2030-12-31.
export const dayOf = (date) =>
  new Date(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate())).toISOString().slice(0, 10);
export const today = () => dayOf(new Date());
export const addDays = (day, count) => new Date(Date.parse(day) + count * 864e5).toISOString().slice(0, 10);
export const validDay = (day) => (/^2\d{3}-\d\d-\d\d$/.test(day) && Date.parse(day) ? day : undefined);
export const daysIn = (range) => DAYS[range];

// `range` is hour, day, week or month; all but the first end with `day`.
export function period(range, day = today()) {
  const minute = Math.floor(Date.now() / 60000) + 1;
  if (range === "hour") return { by: "minute", from: (minute - 60) * 60, to: minute * 60 };
  return { by: range === "day" ? "hour" : "day", from: addDays(day, 1 - DAYS[range]), to: addDays(day, 1) };
}

export const historyPath = (part, filters) => `v1/history${part}?${query({ ...filters, zone })}`;

export async function ask(part, filters, signal) {
  const answer = await call(historyPath(part, filters)).catch((error) => {
    if (!error.message.startsWith("'zone'")) throw error;
    // Browsers give old names, such as Asia/Calcutta, that newer tzdata packages leave out.
    zone = offsetNow();
    return call(historyPath(part, filters));
  });
  signal.throwIfAborted();
  return answer;
}

// The events that match, newest first: `refresh` adds new ones, and `extend` a page of older ones.
export class Feed {
  events = [];
  next;

  constructor(filters, signal) {
    Object.assign(this, { filters, signal });
  }

  async refresh() {
    const { events, next } = await ask("", this.filters, this.signal);
    // What is known is kept only if it joins on to this page with no gap.
    const joint = next ? this.events.findIndex(({ id }) => id === events.at(-1)?.id) : -1;
    this.events = [...events, ...(joint < 0 ? [] : this.events.slice(joint + 1))];
    if (joint < 0) this.next = next;
  }

  async extend() {
    const cursor = this.next;
    const { events, next } = await ask("", { ...this.filters, cursor }, this.signal);
    if (cursor !== this.next) return;
    this.events.push(...events);
    this.next = next;
  }
}

// One for each line, zone or alert: { stream, type, name, series }, with a series for each direction.
export function groupCounts({ series }) {
  const groups = new Map();
  for (const one of series) {
    const { stream, type, name } = one;
    const key = JSON.stringify([stream, COUNTED.indexOf(type), name]);
    if (!groups.has(key)) groups.set(key, { key, stream, type, name, series: [] });
    groups.get(key).series.push({ ...one, title: one.direction ?? (type === "alert" ? "alerts" : "entries") });
  }
  for (const group of groups.values()) group.series.sort((a, b) => a.title.localeCompare(b.title));
  return [...groups.keys()].sort().map((key) => groups.get(key));
}

export const countsQuery = (filters) => ({ type: COUNTED, group: "stream,type,name,direction", ...filters });
