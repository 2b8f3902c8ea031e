// How the page says that something is wrong, empty, under way or done.

import { useEffect, useState } from "./preact-hooks.js";
import { observable } from "./state.js";
import { Button, html, Icon } from "./ui.js";
import { sentence } from "./words.js";

const TOAST_MS = 4000; // a failure stays until it is dismissed

export const Notice = ({ tone = "warning", children, ...rest }) => html`
  <div class="notice ${tone}" role=${tone === "quiet" ? "status" : "alert"} ...${rest}>
    ${tone !== "quiet" && html`<${Icon} name="warning" />`}
    <div>${children}</div>
  </div>`;

export const Failure = ({ error }) => error && html`<${Notice} tone="bad">${sentence(error.message)}<//>`;

// Those of `lines` that say anything.
export function Warnings({ lines, ...rest }) {
  const said = lines.filter(Boolean).map((line) => html`<p>${sentence(line)}</p>`);
  return said.length > 0 && html`<${Notice} ...${rest}>${said}<//>`;
}

export const Empty = ({ icon, title, children }) => html`
  <div class="empty"><${Icon} name=${icon} /><h2>${title}</h2>${children}</div>`;

// A job of the server's, until it is done.
export function Progress({ job: { state, detail, done, total }, children }) {
  if (state === "failed") return html`<${Failure} error=${{ message: detail }} />`;
  if (state !== "running") return null;
  return html`
    <div class="progress" role="status">
      <span>${children}${total > 0 && ` ${Math.floor((100 * done) / total)}%`}</span>
      <progress ...${total ? { value: done, max: total } : {}} />
    </div>`;
}

// Work that a form starts: whether it is under way, and how it failed.
export function useAction() {
  const [state, setState] = useState({});
  async function run(action) {
    setState({ isBusy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  return { ...state, run };
}

const toast = observable(null);

// Runs `action`, and says how it went where that is always in view.
export async function attempt(action, success) {
  try {
    await action();
    toast.set(success && { text: success, tone: "quiet" });
  } catch (error) {
    toast.set({ text: sentence(error.message), tone: "bad" });
  }
}

export function Toast() {
  const shown = toast.use();
  const dismiss = () => toast.set(null);
  useEffect(() => {
    const timer = shown?.tone === "quiet" && setTimeout(dismiss, TOAST_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return shown && html`
    <div id="toast">
      <${Notice} tone=${shown.tone}>${shown.text}<//>
      <${Button} icon="close" label="Dismiss" look="plain" onClick=${dismiss} />
    </div>`;
}
