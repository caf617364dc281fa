// The server's API. The token travels only in a header, so pictures and clips come as blobs.

export class Refusal extends Error {
  constructor(status, { error }) {
    super(error);
    this.status = status;
  }
}

const token = () => sessionStorage.getItem("token") ?? localStorage.getItem("token");

export const hasToken = () => token() !== null;

// It is kept for this tab alone, unless `lasting`. With null, it is forgotten.
export function setToken(value, lasting = false) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem("token");
  if (value !== null) (lasting ? localStorage : sessionStorage).setItem("token", value);
}

export const streamPath = (name) => `v1/streams/${encodeURIComponent(name)}`;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Leaves out what is empty, and repeats the key of a list.
export function query(values) {
  const pairs = Object.entries(values).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  const given = pairs.filter(([, value]) => (value ?? "") !== "");
  return given.map((pair) => pair.map(encodeURIComponent).join("=")).join("&");
}

export async function send(path, options = {}) {
  const headers = hasToken() ? { Authorization: `Bearer ${token()}` } : {};
  const reply = await fetch(path, { headers, signal: AbortSignal.timeout(15000), ...options });
  if (reply.ok) return reply;
  // A proxy's own error is not JSON.
  throw new Refusal(reply.status, await reply.json().catch(() => ({ error: `the server answered ${reply.status}` })));
}

// The reply's JSON, or null if it has none.
export async function call(path, options) {
  const text = await (await send(path, options)).text();
  return text ? JSON.parse(text) : null;
}

// Release it with URL.revokeObjectURL().
export const blobUrl = async (path, signal = null) => URL.createObjectURL(await (await send(path, { signal })).blob());

export const explain = (error) =>
  error instanceof Refusal ? error.message.replaceAll(": error: ", ": ") : "The server did not answer.";

// Repeats `work` while the tab is in sight, starting at most once in `period` milliseconds, until
// `signal` aborts.
export async function repeat(period, work, signal) {
  while (!signal?.aborted) {
    const paced = sleep(document.hidden ? 200 : period);
    if (!document.hidden) await work().catch(pause);
    await paced;
  }
}

// The list's own poll tells the user when the server is away, so a failed request only waits here.
function pause(error) {
  if (!(error instanceof Refusal || error instanceof DOMException || /fetch|network|load failed/i.test(error.message)))
    reportError(error);
  return sleep(1000);
}
