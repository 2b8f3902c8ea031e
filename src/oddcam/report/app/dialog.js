// Modal forms.

import { Failure, useAction } from "./notices.js";
import { useLayoutEffect, useRef, useState } from "./preact-hooks.js";
import { Button, html } from "./ui.js";

// It closes once `onSubmit` has succeeded, unless that gives false. `extra` is a further button.
export function Dialog({ title, submit, look = "primary", canSubmit = true, extra, isWide, ...rest }) {
  const { onSubmit, onClose, children } = rest;
  const element = useRef();
  const { isBusy, error, run } = useAction();
  useLayoutEffect(() => element.current.showModal(), []);
  const dismiss = () => element.current?.close();
  function send(event) {
    event.preventDefault();
    run(async () => {
      if ((await onSubmit()) !== false) dismiss();
    });
  }
  return html`
    <dialog ref=${element} class=${isWide ? "wide" : ""} aria-label=${title} onClose=${onClose}>
      <form onSubmit=${send}>
        <h2>${title}</h2>
        <div class="body">${children}</div>
        <${Failure} error=${error} />
        <footer>
          ${extra}
          <span class="spacer" />
          <${Button} onClick=${dismiss}>${submit ? "Cancel" : "Close"}<//>
          ${submit && html`
            <${Button} type="submit" look=${look} disabled=${isBusy || !canSubmit}>${submit}<//>`}
        </footer>
      </form>
    </dialog>`;
}

// A button that makes `dialog` afresh each time, with the properties in `about` and an `onClose`.
export function DialogButton({ dialog, about, ...rest }) {
  const [isShown, setShown] = useState(false);
  return html`
    <${Button} onClick=${() => setShown(true)} ...${rest} />
    ${isShown && html`<${dialog} ...${about} onClose=${() => setShown(false)} />`}`;
}
