// The frame around the views, and what is wrong with oddcam itself.

import { Alerts } from "./alerts.js";
import { get, hasServer, isSignedOut, report, writes } from "./api.js";
import { Cameras, Welcome } from "./cameras.js";
import { Keys, Navigation, SignIn } from "./navigation.js";
import { Failure, Toast, Warnings } from "./notices.js";
import { render } from "./preact.js";
import { useEffect } from "./preact-hooks.js";
import { ReportSummary } from "./report-summary.js";
import { Review } from "./review.js";
import { route } from "./route.js";
import { Search } from "./search.js";
import { Library, useLoaded, useTick } from "./state.js";
import { setZone } from "./time.js";
import { html } from "./ui.js";
import { capital } from "./words.js";

const POLL_SECONDS = 2;
const POLLS_TO_REFRESH = 15; // even if nothing is written, since "the last hour" moves on
const VIEWS = { review: Review, search: Search, cameras: Cameras, alerts: Alerts };

function App() {
  const tick = useTick(hasServer && POLL_SECONDS);
  const written = writes.use();
  const load = () => Promise.all(["site", "cameras", "extent"].map((name) => get(name)));
  const { value, error } = useLoaded("library", load, `${tick} ${written}`);
  const { view } = route.use();
  const name = hasServer && Object.hasOwn(VIEWS, view) ? view : "review";
  useEffect(() => {
    if (hasServer) document.title = `${capital(name)} · oddcam`;
  }, [name]);
  if (!value) return html`<main><${Failure} error=${error} /></main>`;

  const [site, { cameras, problems = [] }, extent] = value;
  setZone(site.timezone);
  const revision = [extent.revision, written, Math.floor(tick / POLLS_TO_REFRESH), Boolean(error)].join();
  const views = Object.keys(VIEWS).filter((each) => site.live || each !== "alerts");
  const View = cameras.length || name === "alerts" ? VIEWS[name] : Welcome;
  return html`
    <${Library.Provider} value=${{ site, cameras, extent, revision, tick }}>
      ${hasServer && html`<${Navigation} views=${views} current=${name} />`}
      <main>
        ${report && html`<${ReportSummary} ...${report.summary}><${Keys} /><//>`}
        ${error && html`<div id="unreachable"><${Failure} error=${error} /></div>`}
        <${Warnings} id="notice" lines=${[site.notice]} />
        <${Warnings} id="notices" lines=${problems} />
        <${View} />
      </main>
      <${Toast} />
    <//>`;
}

const Root = () => html`<${isSignedOut.use() ? SignIn : App} />`;

render(html`<${Root} />`, document.getElementById("app"));
