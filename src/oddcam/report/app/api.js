// Where the data comes from: the server, or in report.html the page itself.

import { embeddedSource } from "./embedded.js";
import { useEffect, useState } from "./preact-hooks.js";
import { observable, useLibrary, useLoaded } from "./state.js";

const embedded = document.getElementById("data");
export const report = embedded && JSON.parse(embedded.textContent);
export const hasServer = !report;

export const isSignedOut = observable(false);
export const writes = observable(0);

async function request(method, path, body) {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(`api/${path}`, options).catch(() => null);
  if (!answer) throw new Error("oddcam does not answer, so this page is out of date");
  const value = await answer.json().catch(() => null);
  if (answer.ok) return value;
  if (answer.status === 401) isSignedOut.set(true);
  const { detail = `oddcam answered with error ${answer.status}` } = value ?? {};
  const words = Array.isArray(detail)
    ? detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`).join("; ")
    : detail;
  throw Object.assign(new Error(words), { status: answer.status });
}

export const given = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));

// A tag for paths: each value in one stays a single part of it.
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

const source = report
  ? embeddedSource(report)
  : (where, query) => request("GET", `${where}?${new URLSearchParams(query)}`);
export const get = async (where, query = {}) => source(where, given(query));

export async function send(method, where, body) {
  const answer = await request(method, where, body);
  writes.set(writes.get() + 1);
  return answer;
}

// Relative, so that it works under a proxy's path. A new `version` makes the browser fetch it again.
export function media(url, version) {
  if (!url?.startsWith("/")) return url;
  return `.${url}${version === undefined ? "" : `${url.includes("?") ? "&" : "?"}v=${version}`}`;
}

export const pictureOf = (camera, version) =>
  camera.picture ?? media(path`/api/cameras/${camera.id}/picture.jpg`, version);

// An answer that is kept up to date. Nothing is asked while `where` is null.
export function useGet(where) {
  return useLoaded(where, () => get(where), useLibrary().revision);
}

const PAGE = 48;
const LARGEST_PAGE = 480;

// The `items` of a paged list, loaded again with each `refresh`. `query` is called each time, since
// "the last hour" moves.
export function useList(name, key, query, refresh) {
  const [[wanted, wantedFor], setWanted] = useState([PAGE]);
  const count = wantedFor === JSON.stringify(key) ? wanted : PAGE;
  async function load() {
    let [items, page] = [[], {}];
    do {
      page = await get(name, {
        ...query(),
        before: page.next,
        limit: Math.min(LARGEST_PAGE, count - items.length),
      });
      items = items.concat(page[name]);
    } while (page.next && items.length < count);
    return { ...page, items };
  }
  const { value, error } = useLoaded(key, load, `${refresh} ${count}`);
  const more = () => value && setWanted([value.items.length + PAGE, JSON.stringify(key)]);
  return { items: [], ...value, error, isLoaded: Boolean(value), more };
}

// Runs slow work on the server, and gives its `state`, progress and `result`.
// Another `body`, or null, cancels it.
export function useJob(kind, body, attempt = 0) {
  const key = body && JSON.stringify([kind, body, attempt]);
  const [job, setJob] = useState({});
  useEffect(() => {
    if (!key) return;
    let isWanted = true;
    async function follow() {
      const { id } = await request("POST", `jobs/${kind}`, body);
      for (let wait = 100; isWanted; wait = Math.min(2 * wait, 800)) {
        const now = await request("GET", path`jobs/${id}`);
        if (isWanted) setJob({ ...now, key });
        if (now.state !== "running") return;
        await new Promise((resume) => setTimeout(resume, wait));
      }
      await request("DELETE", path`jobs/${id}`);
    }
    follow().catch((error) => isWanted && setJob({ state: "failed", detail: error.message, key }));
    return () => (isWanted = false);
  }, [key]);
  return key && (job.key === key ? job : { state: "running" });
}
