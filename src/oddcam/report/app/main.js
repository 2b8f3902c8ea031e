// The frame around the views: signing in, navigation, and what is wrong with oddcam itself.

import { Alerts } from "./alerts.js";
import { get, hasServer, isSignedOut, report, send, writes } from "./api.js";
import { Cameras, Welcome } from "./cameras.js";
import { render } from "./preact.js";
import { useEffect, useState } from "./preact-hooks.js";
import { ReportSummary } from "./report-summary.js";
import { Review } from "./review.js";
import { address, CLOSED, go, route } from "./route.js";
import { Search } from "./search.js";
import { Library, useKeys, useLoaded, useTick } from "./state.js";
import { setZone } from "./time.js";
import { attempt, Button, Dialog, Failure, Field, html, Icon, Notice, Toast, useAction } from "./ui.js";
import { capital, sentence } from "./words.js";

const POLL_SECONDS = 2;
const VIEWS = { review: Review, search: Search, cameras: Cameras, alerts: Alerts };
const KEYS = {
  J: "Next",
  K: "Previous",
  ...(hasServer && { S: "Star", R: "Reviewed", N: "This is normal" }),
  "+ −": "Zoom the timeline",
  Esc: "Close the player",
  "?": "These keys",
};

function App() {
  const tick = useTick(hasServer && POLL_SECONDS);
  const written = writes.use();
  const load = () => Promise.all(["site", "cameras", "extent"].map((name) => get(name)));
  const { value, error } = useLoaded("library", load, `${tick} ${written}`);
  const { view } = route.use();
  const name = hasServer && Object.hasOwn(VIEWS, view) ? view : "review";
  useEffect(() => void (hasServer && (document.title = `${capital(name)} · oddcam`)), [name]);
  if (!value) return html`<main><${Failure} error=${error} /></main>`;

  const [site, { cameras, problems = [] }, extent] = value;
  setZone(site.timezone);
  // Even if nothing is written, "the last hour" moves on, and a failed request is due again.
  const revision = [extent.revision, written, Math.floor(tick / 15), Boolean(error)].join();
  const View = cameras.length || name === "alerts" ? VIEWS[name] : Welcome;
  return html`
    <${Library.Provider} value=${{ site, cameras, extent, revision, tick }}>
      ${hasServer && html`<${Navigation} current=${name} site=${site} cameras=${cameras} />`}
      <main>
        ${report && html`<${ReportSummary} ...${report.summary}><${Keys} /><//>`}
        ${error && html`<div id="unreachable"><${Failure} error=${error} /></div>`}
        ${site.notice && html`<${Notice} id="notice">${sentence(site.notice)}${site.live && " Then start oddcam again."}<//>`}
        ${problems.length > 0 && html`<${Notice} id="notices">${problems.map((text) => html`<p>${sentence(text)}</p>`)}<//>`}
        <${View} />
      </main>
      <${Toast} />
    <//>`;
}

function Navigation({ current, site, cameras }) {
  const troubled = cameras.filter(({ state }) => state === "offline" || state === "blind").length;
  function link(name) {
    const changes = { ...CLOSED, like: null, view: name === "review" ? null : name };
    function follow(click) {
      if (click.ctrlKey || click.metaKey) return;
      click.preventDefault();
      go(changes);
      scrollTo(0, 0);
    }
    return html`
      <a href=${address(changes)} aria-current=${name === current ? "page" : null} onClick=${follow}>
        <${Icon} name=${name} />${capital(name)}
        ${name === "cameras" && troubled > 0 && html`<span class="count" title="Offline, or cannot see">${troubled}</span>`}
      </a>`;
  }
  const signOut = () => attempt(() => send("POST", "logout").then(() => isSignedOut.set(true)));
  return html`
    <nav>
      <span class="logo" title="oddcam ${site.version}"><${Icon} name="logo" /></span>
      ${Object.keys(VIEWS).filter((name) => site.live || name !== "alerts").map(link)}
      <span class="spacer" /><${Keys} />
      ${site.needs_token && html`<button onClick=${signOut}><${Icon} name="signOut" />Sign out</button>`}
    </nav>`;
}

function Keys() {
  const [isShown, setShown] = useState(false);
  useKeys({ "?": () => setShown(true) });
  return html`
    <button class="keys" onClick=${() => setShown(true)}><${Icon} name="keys" />Keys</button>
    ${isShown && html`
      <${Dialog} title="Keys" onClose=${() => setShown(false)}>
        <dl>${Object.entries(KEYS).map(([key, action]) => html`<dt><kbd>${key}</kbd></dt><dd>${action}</dd>`)}</dl>
      <//>`}`;
}

function SignIn() {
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
      <h1><span class="logo"><${Icon} name="logo" /></span>oddcam</h1>
      <${Field} label="Token" type="password" autocomplete="current-password" required autofocus value=${token} onInput=${setToken}
        hint="It is in the config, or in the file “token” in oddcam's data folder." />
      <${Failure} error=${error} />
      <${Button} type="submit" look="primary" disabled=${isBusy}>Sign in<//>
    </form>`;
}

const Root = () => html`<${isSignedOut.use() ? SignIn : App} />`;

render(html`<${Root} />`, document.getElementById("app"));
