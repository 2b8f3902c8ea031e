// Which cameras send alerts, where those go, and what could not be delivered.

import { get, given, path, send } from "./api.js";
import { useState } from "./preact-hooks.js";
import { useLibrary, useLoaded } from "./state.js";
import { duration, HOUR, MINUTE, moment } from "./time.js";
import { attempt, Button, Dialog, DialogButton, Failure, Field, html, Select, useAction } from "./ui.js";
import { counted, sentence } from "./words.js";

const SNOOZES = [["", "Snooze…"], ...[15 * MINUTE, HOUR, 8 * HOUR, 24 * HOUR].map((length) => [String(length), `For ${duration(length)}`])];
const EXAMPLES = { ntfy: "ntfys://HOST/TOPIC", Telegram: "tgram://BOT_TOKEN/CHAT_ID", Pushover: "pover://USER_KEY@TOKEN", "E-mail": "mailtos://USER:PASSWORD@DOMAIN" };

export function Alerts() {
  const { cameras, revision, tick } = useLibrary();
  const { value, error } = useLoaded("alerts", () => get("alerts"), `${revision} ${tick}`);
  if (!value) return html`<${Failure} error=${error} />`;
  const { channels, refused, arming } = value;
  const armable = cameras.filter(({ id }) => arming[id]);
  const armAll = (armed) => () => attempt(() => Promise.all(armable.map(({ id }) => arm(id, { armed }))));
  return html`
    <div class="settings">
      <h1>Alerts</h1>
      <section id="channels" class="panel">
        <header class="row">
          <div class="spacer"><h2>Channels</h2><small>${channels.length ? "Each alert goes to all of these." : "There is none yet, so no alert is sent."}</small></div>
          <${DialogButton} icon="add" look="primary" dialog=${(onClose) => html`<${AddChannel} onClose=${onClose} />`}>Add a channel<//>
        </header>
        ${channels.map((channel) => html`<${Channel} key=${channel.id} channel=${channel} />`)}
      </section>
      ${refused.length > 0 && html`
        <section id="refused" class="panel">
          <header><h2>Refused messages</h2><small>A channel turned these down, so they were set aside.</small></header>
          ${refused.map((message) => html`<${Refused} key=${message.id} message=${message} />`)}
        </section>`}
      ${armable.length > 0 && html`
        <section id="arming" class="panel">
          <header class="row">
            <div class="spacer"><h2>Arming</h2><small>A disarmed or snoozed camera still records events, but sends no alerts for them.</small></div>
            ${armable.length > 1 && html`<${Button} onClick=${armAll(true)}>Arm all<//><${Button} onClick=${armAll(false)}>Disarm all<//>`}
          </header>
          ${armable.map((camera) => html`<${Arming} key=${camera.id} camera=${camera} ...${arming[camera.id]} />`)}
        </section>`}
    </div>`;
}

const arm = (camera, changes) => send("PUT", path`cameras/${camera}/arming`, changes);

const Entry = ({ tone, title, note, children }) => html`
  <div class="entry row"><i class="dot ${tone}" /><div class="spacer"><strong>${title}</strong><small>${note}</small></div>${children}</div>`;

function Arming({ camera, armed, snoozed_until }) {
  const set = (changes) => attempt(() => arm(camera.id, changes));
  const [note, tone] = !armed ? ["Disarmed", "quiet"] : snoozed_until ? [`Snoozed until ${moment(snoozed_until)}`, "warning"] : ["Armed", "good"];
  return html`
    <${Entry} tone=${tone} title=${camera.name} note=${note}>
      ${armed && (snoozed_until ? html`<${Button} onClick=${() => set({ snooze: 0 })}>End snooze<//>`
        : html`<${Select} label="Snooze" options=${SNOOZES} onChange=${(length) => set({ snooze: Number(length) })} />`)}
      <${Button} onClick=${() => set({ armed: !armed })}>${armed ? "Disarm" : "Arm"}<//>
    <//>`;
}

function Channel({ channel: { id, name, origin, problem, waiting } }) {
  const { isBusy, run } = useAction();
  const test = () => run(() => attempt(() => send("POST", path`channels/${id}/test`), "The test message was sent."));
  const note = [origin === "config" && "From the config", problem && sentence(problem), waiting > 0 && `${counted(waiting, "message")} waiting`];
  const confirm = (onClose) => html`
    <${Dialog} title="Remove this channel?" submit="Remove" look="danger" onSubmit=${() => send("DELETE", path`channels/${id}`)} onClose=${onClose}>
      <p>${name} will get no more alerts.</p>
    <//>`;
  return html`
    <${Entry} tone=${problem ? "bad" : "good"} title=${name} note=${note.filter(Boolean).join(" · ")}>
      <${Button} disabled=${isBusy} onClick=${test}>${isBusy ? "Sending…" : "Send a test"}<//>
      ${origin !== "config" && html`<${DialogButton} icon="remove" label="Remove" look="plain" dialog=${confirm} />`}
    <//>`;
}

function Refused({ message: { id, channel, camera_name, text, problem, at } }) {
  return html`
    <${Entry} tone="bad" title=${[camera_name, text].filter(Boolean).join(": ")} note="${moment(at)} · ${channel} · ${problem}">
      <${Button} onClick=${() => attempt(() => send("POST", path`refused/${id}/retry`))}>Send again<//>
      <${Button} icon="remove" label="Discard" look="plain" onClick=${() => attempt(() => send("DELETE", path`refused/${id}`))} />
    <//>`;
}

function AddChannel({ onClose }) {
  const [url, setUrl] = useState("");
  const [name, setName] = useState("");
  return html`
    <${Dialog} title="Add a channel" submit="Add" onSubmit=${() => send("POST", "channels", given({ url: url.trim(), name: name.trim() }))} onClose=${onClose}>
      <${Field} label="Apprise URL" required inputmode="url" autocapitalize="off" value=${url} onInput=${setUrl}
        hint="Any service that Apprise knows. A Discord or Slack webhook's address works as it is." />
      <dl>${Object.entries(EXAMPLES).map(([service, example]) => html`<dt>${service}</dt><dd><code>${example}</code></dd>`)}</dl>
      <${Field} label="Name" placeholder="Optional" value=${name} onInput=${setName} />
    <//>`;
}
