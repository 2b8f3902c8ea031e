// Where alerts go, what could not be delivered, and which cameras send them.

import { get, given, path, send } from "./api.js";
import { Dialog, DialogButton } from "./dialog.js";
import { attempt, Failure, useAction } from "./notices.js";
import { useState } from "./preact-hooks.js";
import { useLibrary, useLoaded } from "./state.js";
import { DAY, duration, HOUR, MINUTE, moment } from "./time.js";
import { Button, Field, Heading, html, Select } from "./ui.js";
import { counted, sentence } from "./words.js";

const SNOOZES = [
  ["", "Snooze…"],
  ...[15 * MINUTE, HOUR, 8 * HOUR, DAY].map((length) => [String(length), `For ${duration(length)}`]),
];
const EXAMPLES = {
  ntfy: "ntfys://HOST/TOPIC",
  Telegram: "tgram://BOT_TOKEN/CHAT_ID",
  Pushover: "pover://USER_KEY@TOKEN",
  "E-mail": "mailtos://USER:PASSWORD@DOMAIN",
};

export function Alerts() {
  const { cameras, revision, tick } = useLibrary();
  const { value, error } = useLoaded("alerts", () => get("alerts"), `${revision} ${tick}`);
  if (!value) return html`<${Failure} error=${error} />`;
  const { channels, refused, arming } = value;
  const armable = cameras.filter(({ id }) => arming[id]).map((each) => ({ ...each, ...arming[each.id] }));
  return html`
    <div class="settings">
      <h1>Alerts</h1>
      <${Channels} channels=${channels} />
      ${refused.length > 0 && html`<${RefusedMessages} messages=${refused} />`}
      ${armable.length > 0 && html`<${Arming} cameras=${armable} />`}
    </div>`;
}

const Entry = ({ tone, title, note, children }) => html`
  <div class="entry row">
    <i class="dot ${tone}" />
    <div class="spacer"><strong>${title}</strong><small>${note}</small></div>
    ${children}
  </div>`;

// A click's handler, which sends a request.
const sending = (method, where, body) => () => attempt(() => send(method, where, body));

const Channels = ({ channels }) => html`
  <section id="channels" class="panel">
    <${Heading} title="Channels"
      note=${channels.length ? "Each alert goes to all of these." : "There is none yet, so no alert is sent."}>
      <${DialogButton} icon="add" look="primary" dialog=${AddChannel}>Add a channel<//>
    <//>
    ${channels.map((channel) => html`<${Channel} key=${channel.id} ...${channel} />`)}
  </section>`;

function Channel({ id, name, origin, problem, waiting }) {
  const { isBusy, run } = useAction();
  const test = () => attempt(() => send("POST", path`channels/${id}/test`), "The test message was sent.");
  const notes = [
    origin === "config" && "From the config",
    problem && sentence(problem),
    waiting > 0 && `${counted(waiting, "message")} waiting`,
  ];
  return html`
    <${Entry} tone=${problem ? "bad" : "good"} title=${name} note=${notes.filter(Boolean).join(" · ")}>
      <${Button} disabled=${isBusy} onClick=${() => run(test)}>${isBusy ? "Sending…" : "Send a test"}<//>
      ${origin !== "config" && html`
        <${DialogButton} icon="remove" label="Remove" look="plain" dialog=${RemoveChannel}
          about=${{ id, name }} />`}
    <//>`;
}

function AddChannel({ onClose }) {
  const [url, setUrl] = useState("");
  const [name, setName] = useState("");
  const add = () => send("POST", "channels", given({ url: url.trim(), name: name.trim() }));
  const example = ([service, address]) => html`<dt>${service}</dt><dd><code>${address}</code></dd>`;
  return html`
    <${Dialog} title="Add a channel" submit="Add" onSubmit=${add} onClose=${onClose}>
      <${Field} label="Apprise URL" required inputmode="url" autocapitalize="off"
        hint="Any service that Apprise knows. A Discord or Slack webhook's address works as it is."
        value=${url} onInput=${setUrl} />
      <dl>${Object.entries(EXAMPLES).map(example)}</dl>
      <${Field} label="Name" placeholder="Optional" value=${name} onInput=${setName} />
    <//>`;
}

const RemoveChannel = ({ id, name, onClose }) => html`
  <${Dialog} title="Remove this channel?" submit="Remove" look="danger"
    onSubmit=${() => send("DELETE", path`channels/${id}`)} onClose=${onClose}>
    <p>${name} will get no more alerts.</p>
  <//>`;

const RefusedMessages = ({ messages }) => html`
  <section id="refused" class="panel">
    <${Heading} title="Refused messages" note="A channel turned these down, so they were set aside.">
      ${messages.length > 1 && html`
        <${Button} onClick=${sending("POST", "refused/retry")}>Send all again<//>
        <${Button} onClick=${sending("DELETE", "refused")}>Discard all<//>`}
    <//>
    ${messages.map((message) => html`<${Refused} key=${message.id} ...${message} />`)}
  </section>`;

const Refused = ({ id, channel, camera_name, text, problem, at }) => html`
  <${Entry} tone="bad" title=${[camera_name, text].filter(Boolean).join(": ")}
    note="${moment(at)} · ${channel} · ${problem}">
    <${Button} onClick=${sending("POST", path`refused/${id}/retry`)}>Send again<//>
    <${Button} icon="remove" label="Discard" look="plain" onClick=${sending("DELETE", path`refused/${id}`)} />
  <//>`;

const arm = (cameras, changes) =>
  attempt(() => Promise.all(cameras.map(({ id }) => send("PUT", path`cameras/${id}/arming`, changes))));

const Arming = ({ cameras }) => html`
  <section id="arming" class="panel">
    <${Heading} title="Arming"
      note="A disarmed or snoozed camera still records events, but sends no alerts for them.">
      ${cameras.length > 1 && html`
        <${Button} onClick=${() => arm(cameras, { armed: true })}>Arm all<//>
        <${Button} onClick=${() => arm(cameras, { armed: false })}>Disarm all<//>`}
    <//>
    ${cameras.map((camera) => html`<${CameraArming} key=${camera.id} camera=${camera} />`)}
  </section>`;

function CameraArming({ camera }) {
  const { name, armed, snoozed_until } = camera;
  const snooze = (length) => arm([camera], { snooze: Number(length) });
  const whileArmed = snoozed_until ? [`Snoozed until ${moment(snoozed_until)}`, "warning"] : ["Armed", "good"];
  const [note, tone] = armed ? whileArmed : ["Disarmed", "quiet"];
  return html`
    <${Entry} tone=${tone} title=${name} note=${note}>
      ${armed && snoozed_until && html`<${Button} onClick=${() => snooze(0)}>End snooze<//>`}
      ${armed && !snoozed_until && html`<${Select} label="Snooze" options=${SNOOZES} onChange=${snooze} />`}
      <${Button} onClick=${() => arm([camera], { armed: !armed })}>${armed ? "Disarm" : "Arm"}<//>
    <//>`;
}
