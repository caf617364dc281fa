// What every screen knows: the streams, what the user may do, and the address's fragment, which
// holds all that a link or a reload must bring back.
import { call, query } from "./api.js";
import { capitalize, setText } from "./dom.js";

export const site = Object.assign(new EventTarget(), { streams: [], history: {}, mayWrite: false });

async function fetchStreams() {
  site.streams = (await call("v1/streams")).streams;
  site.dispatchEvent(new Event("streams"));
}

// One at a time, so that an older list never follows a newer.
let fetched = Promise.resolve();
export const refreshStreams = () => (fetched = fetched.then(fetchStreams, fetchStreams));

// Calls `show` now, and after each refresh.
export function onStreams(show, signal) {
  site.addEventListener("streams", show, { signal });
  show();
}

export const findStream = (name) => site.streams.find((stream) => stream.name === name);
export const isRunning = (stream) => stream.state === "running" || stream.state === "degraded";

const isConnecting = (stream) => stream.state === "running" && !stream.frames && !stream.takes_pictures;
export const isLive = (stream) => isRunning(stream) && !isConnecting(stream);

export function showState(node, stream) {
  const state = isConnecting(stream) ? "connecting" : stream.state;
  node.className = `state ${state}`;
  setText(node, state === "running" ? "Live" : capitalize(state));
}

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const linkTo = (values) => `#${query(values)}`;
export const go = (values) => (location.hash = linkTo(values));

// For a change that the screen has already made, and that Back should not step through.
export const amendRoute = (values) => history.replaceState(null, "", linkTo({ ...route(), ...values }));

// Removed ones too, for as long as the history has them.
export const knownStreams = () => [...site.streams.map(({ name }) => name), ...(site.history.streams ?? [])];
