// The controls that every view is made of. Text only ever reaches the page as text nodes and attributes.

import htm from "./htm.js";
import { ICONS } from "./icons.js";
import { h } from "./preact.js";

export const html = htm.bind(h);

export const Icon = ({ name }) => html`
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const Logo = (rest) => html`<span class="logo" ...${rest}><${Icon} name="logo" /></span>`;

// Without children it is only an icon, and `label` names it.
export function Button({ icon, label, shortcut, look = "", children, ...rest }) {
  const title = label && shortcut ? `${label} (${shortcut})` : label;
  return html`
    <button type="button" class="button ${look} ${children ? "" : "square"}"
      aria-label=${label} title=${title} aria-keyshortcuts=${shortcut} ...${rest}>
      ${icon && html`<${Icon} name=${icon} />`}
      ${children}
      ${children && shortcut && html`<kbd aria-hidden="true">${shortcut}</kbd>`}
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
  const look = value === all[0][0] ? "" : "chosen";
  return html`
    <select aria-label=${label} class=${look} value=${value} onChange=${choose} ...${rest}>
      ${all.map(([each, text]) => html`<option key=${each} value=${each}>${text}</option>`)}
    </select>`;
}

export function Tabs({ label, value, options, onChange }) {
  const tab = ([each, text]) => html`
    <button type="button" aria-pressed=${each === (value ?? "")} onClick=${() => onChange(each)}>
      ${text}
    </button>`;
  return html`<div class="tabs" role="group" aria-label=${label}>${options.map(tab)}</div>`;
}

export function Field({ label, hint, onInput, ...rest }) {
  const type = ({ target }) => onInput(target.value);
  return html`
    <div class="field">
      <label>${label}<input autocomplete="off" spellcheck=${false} onInput=${type} ...${rest} /></label>
      ${hint && html`<small>${hint}</small>`}
    </div>`;
}

export const Switch = ({ children, onChange, ...rest }) => html`
  <label class="switch">
    <input type="checkbox" onChange=${({ target }) => onChange(target.checked)} ...${rest} />${children}
  </label>`;

// The head of a section. Its children are controls.
export const Heading = ({ title, note, children, ...rest }) => html`
  <header class="row">
    <div class="spacer"><h2 ...${rest}>${title}</h2>${note && html`<small>${note}</small>`}</div>
    ${children}
  </header>`;
