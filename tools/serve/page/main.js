// Signing in, and the screen that the address's fragment names. Each screen is a function that
// fills its part of the page, and works until its signal aborts.
import { openAlerts } from "./alerts.js";
import { call, hasToken, repeat, setToken } from "./api.js";
import { openCamera } from "./camera.js";
import { openCounts } from "./counts.js";
import { byId, setText } from "./dom.js";
import { findStream, refreshStreams, route, site } from "./site.js";
import { openWall } from "./wall.js";

const SCREENS = {
  "sign-in": { open: () => byId("token").focus(), title: "Sign in" },
  wall: { open: openWall, title: "Cameras" },
  camera: { open: openCamera, tab: "wall" },
  missing: { open() {}, tab: "wall" },
  counts: { open: openCounts, title: "Counts" },
  alerts: { open: openAlerts, title: "Alerts" },
};

let signedIn; // undefined until the server has answered
let shown = null;
let work = new AbortController();

function wantedScreen() {
  const { view, stream } = route();
  if (!signedIn) return "sign-in";
  if (view === "counts" || view === "alerts") return view;
  return stream === undefined ? "wall" : findStream(stream) ? "camera" : "missing";
}

function showScreen() {
  if (signedIn === undefined) return;
  const [before, name] = [shown, (shown = wantedScreen())];
  const { open, title = route().stream, tab = name } = SCREENS[name];
  work.abort();
  work = new AbortController();
  for (const id in SCREENS) byId(id).hidden = id !== name;
  for (const link of byId("tabs").children) link.ariaCurrent = link.id === `tab-${tab}` ? "page" : null;
  byId("tabs").hidden = !signedIn;
  byId("sign-out").hidden = !signedIn || !hasToken();
  byId("read-only").hidden = !signedIn || site.mayWrite;
  document.body.classList.toggle("may-write", site.mayWrite);
  document.title = `${title} · Fovea`;
  if (before && before !== name) {
    byId(name).querySelector("h1").focus();
    scrollTo(0, 0);
  }
  open(route(), work.signal);
}

async function fetchHistoryStatus() {
  site.history = await call("v1/history/status");
  const { error, keep_days: days } = site.history;
  byId("history-error").hidden = !error;
  setText(byId("history-error"), error ? `History is not being kept: ${error}` : "");
  setText(byId("kept"), days ? `History is kept for up to ${days} days.` : "");
}

async function poll() {
  try {
    if (!signedIn) site.mayWrite = (await call("v1/access")).role === "admin";
    await fetchHistoryStatus();
    await refreshStreams();
    signedIn = true;
  } catch (error) {
    byId("unreachable").hidden = error.status === 401;
    if (error.status !== 401) return;
    signedIn = false;
    setText(byId("token-error"), hasToken() ? "That token is wrong." : "");
  }
  byId("unreachable").hidden = true;
  if (shown !== wantedScreen()) showScreen();
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim(), byId("remember").checked);
  byId("token").value = "";
  poll();
};
byId("sign-out").onclick = () => {
  setToken(null);
  location.reload();
};
// A screen may cancel "leave", whose detail is its own address.
addEventListener("hashchange", ({ oldURL }) => {
  if (site.dispatchEvent(new CustomEvent("leave", { detail: oldURL, cancelable: true }))) showScreen();
});
repeat(1000, poll);
