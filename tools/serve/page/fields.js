// A form's field for one property, as the API describes it. What a field cannot read is passed on
// as text, for the server to explain.
import { capitalize, html, render, setText } from "./dom.js";

const UNITS = { d: 86400, h: 3600, m: 60, s: 1, ms: 0.001 };
const TITLES = { input: "Camera URL", uri: "Camera URL", iou: "IoU", fps: "Frames a second" };

const items = (text) => text.replace(/^\[(.*)\]$/s, "$1").split(",").map((item) => item.trim()).filter(Boolean);
// A phone's number pad may have only a comma, but "1,000" could be either.
const readNumber = (text) => (/^[+-]?(\d*\.?\d+|0?,\d+|\d+,\d\d?)$/.test(text) ? Number(text.replace(",", ".")) : text);

function readDuration(text) {
  const [, amount, unit = "s"] = /^([\d.,]+) *(ms|s|m|h|d)?$/.exec(text) ?? [];
  return typeof readNumber(amount ?? "") === "number" ? readNumber(amount) * UNITS[unit] : text;
}

function writeDuration(seconds) {
  const unit = Object.keys(UNITS).find((one) => seconds >= UNITS[one] && (seconds % UNITS[one] === 0 || UNITS[one] <= 1));
  return unit ? `${Number((seconds / UNITS[unit]).toFixed(3))}${unit}` : `${seconds}s`;
}

function readJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function readMap(text) {
  const pairs = items(text).map((item) => /^([^:]+):(.+)$/s.exec(item)?.slice(1).map((part) => part.trim()));
  return pairs.every(Boolean) ? Object.fromEntries(pairs) : text;
}

const list = (value) => [value].flat().join(", ");
// An item with a comma of its own, as in a schedule's "sat,sun", stands in quotes.
const readTexts = (text) =>
  [...text.replace(/^\[(.*)\]$/s, "$1").matchAll(/ *"([^"]*)"|([^,]+)/g)].map(([, quoted, plain]) => (quoted ?? plain).trim()).filter(Boolean);
const writeTexts = (texts) => list([texts].flat().map((text) => (String(text).includes(",") ? `"${text}"` : text)));
const json = (value) => JSON.stringify(value).replaceAll(",", ", ");

// For each type, how its text is read and written.
const FORMS = {
  integer: [readNumber, String],
  number: [readNumber, String],
  duration: [readDuration, writeDuration],
  numbers: [(text) => items(text).map(readNumber), list],
  texts: [readTexts, writeTexts],
  labels: [readTexts, writeTexts],
  points: [readJson, json],
  polygons: [readJson, json],
  map: [readMap, (map) => Object.entries(map).map((pair) => pair.join(": ")).join(", ")],
};

function textBox(property, value) {
  const [read, write] = FORMS[property.type] ?? [String, String];
  const text = (given) => (given == null ? "" : typeof given === "string" ? given : write(given));
  const inputmode = { integer: "numeric", number: "decimal", url: "url" }[property.type];
  const example = { url: "rtsp://user:password@10.0.0.7/live", labels: /default/.test(property.help) ? "" : "Any" }[property.type] ?? "";
  const input = html("input", { inputmode, autocomplete: "off", autocapitalize: "none", spellcheck: "false" });
  Object.assign(input, { value: text(value), placeholder: text(property.default) || example });
  return { input, usual: text(property.default), read: () => (input.value.trim() ? read(input.value.trim()) : null) };
}

// `choices` gives [value, words] for each; it is asked again at each focus, as zones come and go.
function menu(property, value, choices) {
  const input = html("select", {});
  const usual = choices().find(([choice]) => choice === property.default)?.[1];
  const fill = (chosen) =>
    render(input, choices(), (all) => [
      new Option(usual ? `${usual} (default)` : "Not set", ""),
      ...all.map(([choice, words]) => new Option(words, choice, false, String(choice) === chosen)),
    ]);
  fill(String(value));
  input.onfocus = input.onpointerdown = () => fill(input.value);
  return { input, read: () => choices().find(([choice]) => String(choice) === input.value)?.[0] ?? null };
}

let fieldCount = 0;

// Gives { node, input, read(), changed(), fail(message) }. `read` gives null for the default.
// `names`, if given, lists the values that a step's name may take.
export function field(property, value = property.value, names) {
  const same = (choices) => choices.map((choice) => [choice, choice]);
  const choices =
    property.type === "boolean" ? () => [[true, "Yes"], [false, "No"]]
    : property.choices ? () => same(property.choices)
    : names && (() => same(names()));
  const { input, read, usual } = choices ? menu(property, value, choices) : textBox(property, value);
  const id = `field-${++fieldCount}`;
  const help = capitalize(property.help ?? (property.type === "url" ? "" : property.takes ?? "")).replaceAll("`", "");
  const note = html("small", { id: `${id}-help` }, [help, usual && `Default: ${usual}`].filter(Boolean).join(". "));
  const error = html("small", { id: `${id}-error`, class: "error", role: "alert" });
  const title = Object.hasOwn(TITLES, property.name) ? TITLES[property.name] : capitalize(property.name.replaceAll("_", " "));
  Object.assign(input, { id, name: property.name, required: Boolean(property.required) });
  input.setAttribute("aria-describedby", `${note.id} ${error.id}`);
  const first = input.value;
  return {
    node: html("div", { class: "field" }, html("label", { for: id }, title), input, error, note),
    input,
    read,
    changed: () => input.value.trim() !== first,
    fail(message) {
      setText(error, message);
      input.ariaInvalid = message ? "true" : null;
    },
  };
}
