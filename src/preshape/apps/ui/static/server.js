// Requests to the server. A browser's tabs share one workspace there, whose token the browser keeps.
export const LOST = "The page cannot reach Preshape. If it has stopped, run preshape ui again.";

export class Gone extends Error {}

export const address = (path) => `/api/${localStorage.token}${path}`;
export const fileAddress = (key) => address(`/files/${key}`);

async function fetched(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error(LOST);
  });
  if (response.status === 410) throw new Gone("Preshape was restarted, so the pictures and results from before are gone.");
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(`That did not work: ${error ?? "Preshape could not take the request."}`);
}

export const abilities = () => fetched("/api");
export const state = () => fetched(address(""));

export function post(path, body = {}) {
  return fetched(address(path), { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export async function upload(file, name = file.name) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`That did not work: ${name} cannot be read. It may have been moved or changed since you chose it.`);
  });
  return (await fetched(address(`/files?${new URLSearchParams({ name })}`), { method: "PUT", body: file })).key;
}

// In place of the token that is `stale`, unless another tab has seen to that.
export function begin(stale) {
  return navigator.locks.request("token", async () => {
    if (localStorage.token === stale) localStorage.token = (await fetched("/api", { method: "POST" })).token;
  });
}
