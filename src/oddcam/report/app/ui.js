// The parts that every view is made of. Text only ever reaches the page as text nodes and attributes.

import htm from "./htm.js";
import { ICONS } from "./icons.js";
import { h } from "./preact.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { observable } from "./state.js";
import { sentence } from "./words.js";

export const html = htm.bind(h);

export const Icon = ({ name }) => html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

// Without children it is only an icon, and `label` names it.
export function Button({ icon, label, shortcut, look = "", children, ...rest }) {
  const title = label && shortcut ? `${label} (${shortcut})` : label;
  return html`
    <button type="button" class="button ${look} ${children ? "" : "square"}" aria-label=${label} title=${title} aria-keyshortcuts=${shortcut} ...${rest}>
      ${icon && html`<${Icon} name=${icon} />`}${children}${children && shortcut && html`<kbd aria-hidden="true">${shortcut}</kbd>`}
    </button>`;
}

// `options` are [value, text]. A value that is not among them is still shown for what it is.
export function Select({ label, value, options, onChange, ...rest }) {
  value ??= "";
  const all = options.some(([each]) => each === value) ? options : [...options, [value, value]];
  function choose({ target }) {
    const chosen = target.value;
    target.value = value; // it changes only if `onChange` accepts it
    onChange(chosen);
  }
  return html`
    <select aria-label=${label} class=${value === all[0][0] ? "" : "chosen"} value=${value} onChange=${choose} ...${rest}>
      ${all.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
    </select>`;
}

export function Tabs({ label, value, options, onChange }) {
  const tab = ([each, text]) => html`<button type="button" aria-pressed=${each === (value ?? "")} onClick=${() => onChange(each)}>${text}</button>`;
  return html`<div class="tabs" role="group" aria-label=${label}>${options.map(tab)}</div>`;
}

export function Field({ label, hint, onInput, ...rest }) {
  return html`
    <div class="field">
      <label>${label}<input autocomplete="off" spellcheck=${false} onInput=${({ target }) => onInput(target.value)} ...${rest} /></label>
      ${hint && html`<small>${hint}</small>`}
    </div>`;
}

export function Switch({ children, onChange, ...rest }) {
  return html`<label class="switch"><input type="checkbox" onChange=${({ target }) => onChange(target.checked)} ...${rest} />${children}</label>`;
}

export function Notice({ tone = "warning", children, ...rest }) {
  return html`
    <div class="notice ${tone}" role=${tone === "quiet" ? "status" : "alert"} ...${rest}>
      ${tone !== "quiet" && html`<${Icon} name="warning" />`}<div>${children}</div>
    </div>`;
}

export const Failure = ({ error }) => error && html`<${Notice} tone="bad">${sentence(error.message)}<//>`;

export const Empty = ({ icon, title, children }) => html`<div class="empty"><${Icon} name=${icon} /><h2>${title}</h2>${children}</div>`;

// A job of the server's, until it is done.
export function Progress({ job, children }) {
  if (job.state === "failed") return html`<${Failure} error=${{ message: job.detail }} />`;
  const share = job.total ? { value: job.done, max: job.total } : {};
  return job.state === "running" && html`
    <div class="progress" role="status">
      <span>${children}${job.total > 0 && ` ${Math.floor((100 * job.done) / job.total)}%`}</span><progress ...${share} />
    </div>`;
}

// Work that a form starts: whether it is under way, and how it failed.
export function useAction() {
  const [state, setState] = useState({});
  async function run(action) {
    setState({ isBusy: true });
    setState(await action().then(() => ({}), (error) => ({ error })));
  }
  return { ...state, run };
}

// A modal form. It closes once `onSubmit` has succeeded, and otherwise shows why not.
export function Dialog({ title, submit, look = "primary", canSubmit = true, onSubmit, onClose, extra, isWide, children }) {
  const element = useRef();
  const { isBusy, error, run } = useAction();
  useLayoutEffect(() => element.current.showModal(), []);
  const dismiss = () => element.current?.close();
  function send(event) {
    event.preventDefault();
    run(async () => (await onSubmit()) === false || dismiss());
  }
  return html`
    <dialog ref=${element} class=${isWide ? "wide" : ""} aria-label=${title} onClose=${onClose}>
      <form onSubmit=${send}>
        <h2>${title}</h2>
        <div class="body">${children}</div>
        <${Failure} error=${error} />
        <footer>
          ${extra}<span class="spacer" />
          <${Button} onClick=${dismiss}>${submit ? "Cancel" : "Close"}<//>
          ${submit && html`<${Button} type="submit" look=${look} disabled=${isBusy || !canSubmit}>${submit}<//>`}
        </footer>
      </form>
    </dialog>`;
}

// A button for a dialog, which is made afresh each time. `dialog` is given its `onClose`.
export function DialogButton({ dialog, ...rest }) {
  const [isShown, setShown] = useState(false);
  return html`<${Button} onClick=${() => setShown(true)} ...${rest} />${isShown && dialog(() => setShown(false))}`;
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
  useEffect(() => {
    const timer = shown?.tone === "quiet" && setTimeout(() => toast.set(null), 4000);
    return () => clearTimeout(timer);
  }, [shown]);
  return shown && html`
    <div id="toast">
      <${Notice} tone=${shown.tone}>${shown.text}<//><${Button} icon="close" label="Dismiss" look="plain" onClick=${() => toast.set(null)} />
    </div>`;
}
