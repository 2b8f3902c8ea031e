// Getting in, around and out.

import { hasServer, isSignedOut, send } from "./api.js";
import { Dialog } from "./dialog.js";
import { attempt, Failure, useAction } from "./notices.js";
import { useState } from "./preact-hooks.js";
import { address, CLOSED, go } from "./route.js";
import { useKeys, useLibrary } from "./state.js";
import { Button, Field, html, Icon, Logo } from "./ui.js";
import { capital, isTroubled } from "./words.js";

const KEYS = {
  J: "Next",
  K: "Previous",
  ...(hasServer && { S: "Star", R: "Reviewed", N: "This is normal" }),
  "+ −": "Zoom the timeline",
  Esc: "Close the player",
  "?": "These keys",
};

export function Navigation({ views, current }) {
  const { site, cameras } = useLibrary();
  const troubled = cameras.filter(isTroubled).length;
  const signOut = () => attempt(() => send("POST", "logout").then(() => isSignedOut.set(true)));
  const link = (name) => html`
    <${Link} name=${name} isCurrent=${name === current}>
      ${name === "cameras" && troubled > 0 && html`
        <span class="count" title="Offline, or cannot see">${troubled}</span>`}
    <//>`;
  return html`
    <nav>
      <${Logo} title="oddcam ${site.version}" />
      ${views.map(link)}
      <span class="spacer" />
      <${Keys} />
      ${site.needs_token && html`<button onClick=${signOut}><${Icon} name="signOut" />Sign out</button>`}
    </nav>`;
}

function Link({ name, isCurrent, children }) {
  const changes = { ...CLOSED, like: null, view: name === "review" ? null : name };
  function follow(click) {
    if (click.ctrlKey || click.metaKey) return;
    click.preventDefault();
    go(changes);
    scrollTo(0, 0);
  }
  return html`
    <a href=${address(changes)} aria-current=${isCurrent ? "page" : null} onClick=${follow}>
      <${Icon} name=${name} />${capital(name)}${children}
    </a>`;
}

export function Keys() {
  const [isShown, setShown] = useState(false);
  useKeys({ "?": () => setShown(true) });
  const entry = ([key, action]) => html`<dt><kbd>${key}</kbd></dt><dd>${action}</dd>`;
  return html`
    <button class="keys" onClick=${() => setShown(true)}><${Icon} name="keys" />Keys</button>
    ${isShown && html`
      <${Dialog} title="Keys" onClose=${() => setShown(false)}>
        <dl>${Object.entries(KEYS).map(entry)}</dl>
      <//>`}`;
}

export function SignIn() {
  const [token, setToken] = useState("");
  const { isBusy, error, run } = useAction();
  function submit(event) {
    event.preventDefault();
    run(async () => {
      await send("POST", "login", { token: token.trim() });
      go({ token: null }, { replace: true }); // a link may have held an old one
      isSignedOut.set(false);
    });
  }
  return html`
    <form class="panel sign-in" onSubmit=${submit}>
      <h1><${Logo} />oddcam</h1>
      <${Field} label="Token" type="password" autocomplete="current-password" required autofocus
        hint="It is in the config, or in the file “token” in the library's folder."
        value=${token} onInput=${setToken} />
      <${Failure} error=${error} />
      <${Button} type="submit" look="primary" disabled=${isBusy}>Sign in<//>
    </form>`;
}
