// Requests to the API. A refusal becomes an Error whose message is the cause and the remedy.
// A write keeps its Idempotency-Key until it is answered, so trying again never does it twice.

import { say } from "./toast.js";

export const DONE_ALREADY = "The first try had worked, so nothing was done again.";

export const newBatch = () => crypto.getRandomValues(new Uint32Array(4)).join("");

const blobNames = new WeakMap();

// The same deed is the same whoever signs it, and for whatever reason.
function nameOf(url, body) {
  if (!(body instanceof Blob)) return `${url} ${JSON.stringify({ ...body, who: "", why: "" }, sorted)}`;
  if (!blobNames.has(body)) blobNames.set(body, newBatch());
  return `${url} ${blobNames.get(body)}`;
}

const sorted = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;

// `anew` is for a press: the next one is for another photo, whatever became of the last.
export async function request(method, url, body, { anew = false } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const name = nameOf(url, body);
  if (method !== "GET" && !anew) {
    headers["Idempotency-Key"] = sessionStorage.getItem(name) ?? newBatch();
    sessionStorage.setItem(name, headers["Idempotency-Key"]);
  }
  let response;
  try {
    response = await fetch(url, { method, headers, body: isJson ? JSON.stringify(body) : body });
    await response.clone().blob(); // half an answer is none
  } catch {
    throw new Error("The station does not answer. Check that it runs, and try again.");
  }
  if (response.status < 500) sessionStorage.removeItem(name);
  if (!response.ok) {
    const unexplained = { detail: "The station cannot answer just now. Wait a moment, and try again." };
    const { detail, problems = [] } = await response.json().catch(() => unexplained);
    throw Object.assign(new Error(detail), { status: response.status, codes: problems.map((p) => p.code) });
  }
  if (isReplay(response)) say(DONE_ALREADY);
  return response;
}

export const isReplay = (response) => response.headers.has("Idempotent-Replayed");

export const answerIn = (response) => (response.status === 204 ? undefined : response.json());

export const post = (url, body, options) => request("POST", url, body, options).then(answerIn);

export function sendFile(batch, file) {
  return request("PUT", `/api/uploads/${batch}?${new URLSearchParams({ name: file.name })}`, file);
}
