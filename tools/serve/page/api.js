// The server's API. The token is kept for this tab alone, and travels only in a header.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const setToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;
export const streamPath = (name) => `v1/streams/${encodeURIComponent(name)}`;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function send(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(path, { headers, signal: AbortSignal.timeout(10000), ...options });
  if (!reply.ok) throw new Refusal(reply.status, (await reply.json()).error);
  return reply;
}

// The reply's JSON, or null if it has none.
export async function call(path, options) {
  const text = await (await send(path, options)).text();
  return text ? JSON.parse(text) : null;
}

// Repeats `work` while the tab is in sight, starting at most once in `period` milliseconds.
export async function repeat(period, work) {
  for (;;) {
    const paced = sleep(period);
    // The list's own poll tells the user when the server is away, so a failure only waits here.
    if (!document.hidden) await work().catch(() => sleep(1000));
    await paced;
  }
}
