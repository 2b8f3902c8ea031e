import re
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import pytest

from oddcam import UsageError
from oddcam.config.file import load_config
from oddcam.video.address import Address

DOOR = "cameras:\n  door:\n    url: rtsp://me:s3cret@cam.example/live\n"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "site.yaml").write_bytes(text.encode(encoding))
        return load_config(str(tmp_path / "site.yaml"))

    return load


def test_defaults_are_safe(load, tmp_path):
    config = load(DOOR)
    assert (config.listen, config.is_private, config.data) == (
        "127.0.0.1",
        True,
        tmp_path / "oddcam-data",
    )
    assert "s3cret" not in repr(config)
    assert not load(f"listen: 0.0.0.0\n{DOOR}").is_private


def test_a_service_keeps_its_data_where_systemd_says(load, tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", f"{tmp_path / 'state'}:/var/lib/other")
    assert load(DOOR).data == tmp_path / "state"
    assert load(f"data: here\n{DOOR}").data == tmp_path / "here"
    (tmp_path / "oddcam-data").mkdir()
    assert load(DOOR).data == tmp_path / "oddcam-data"
    (tmp_path / "state").mkdir()
    (tmp_path / "state/events.sqlite").touch()
    assert load(DOOR).data == tmp_path / "state"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_editors_save_it(load, encoding):
    assert load(f"---\n# Tür\n{DOOR}notify:\n".replace("\n", "\r\n"), encoding) == load(DOOR)


def test_values_mean_what_their_keys_need(load):
    config = load(
        "x-night: &night {notify_hours: 22:30-6}\n"
        "cameras:\n- {name: no, url: 'rtsp://a/1', <<: *night}\n- {name: 010, url: 'rtsp://a/2'}\n"
        "notify: {cooldown: 2min, mqtt: {host: b, username: me, password: 0123}}"
    )
    assert (list(config.cameras), config.notify.cooldown) == (["no", "010"], 120)
    assert config.notify.mqtt.password.get_secret_value() == "0123"
    hours = [datetime(2027, 1, 2, hour, tzinfo=UTC) for hour in (3, 6, 22, 23)]
    assert [config.notifies_at(config.cameras["no"], each) for each in hours] == [1, 0, 0, 1]


def test_the_documented_config_is_valid(load, monkeypatch):
    [text] = re.findall(
        r"```yaml\n(data:.*?)```",
        (Path(__file__).parent.parent / "docs/live.md").read_text(),
        re.DOTALL,
    )
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "a long secret/%41")
    assert "a%20long%20secret%2F%2541@" in load(text).cameras["door"].url.secret


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{DOOR}    sensitivty: 2\n", "cameras.door.sensitivty: unknown key"),
        (f"{DOOR}    sensitivity: high\n", "cameras.door.sensitivity: Input should be a valid num"),
        (f"{DOOR}    notify_hours: at night\n", "cameras.door.notify_hours: give hours"),
        (f"{DOOR}    ignore: 1,2 3,4\n", "cameras.door.ignore: a polygon needs"),
        (f"{DOOR}  door: rtsp://b/1\n", "cameras.door: is given twice"),
        (f"{DOOR}  Door: rtsp://b/1\n", "door and Door differ only in case"),
        (f"{DOOR}  yard: {{sensitivity: 2}}\n", "cameras.yard: needs a url, or a folder"),
        (f"{DOOR}    fps: 5\n", "cameras.door: fps has no effect without recordings"),
        (f"{DOOR}    clock_offset: '1:30'\n", "cameras.door.clock_offset: .* not a clock offset"),
        (f"{DOOR}token: ${{ABSENT}}\n", "token: the environment has no ABSENT"),
        (f"{DOOR}    username: me\n", "cameras.door.url: give the login in the URL, or"),
        (f"{DOOR}    ca_file: site.yaml\n", "cameras.door.ca_file: .* holds no certificate"),
        (f"{DOOR}notify: {{mqtt: {{host: b, verify_tls: no}}}}", "mqtt: .* need tls: true"),
        (f"{DOOR}timezone: Mars\n", "timezone: unknown time zone"),
        (f"{DOOR}notify:\n  webhook: me:s3cret@hook\n", "notify.webhook: give an address"),
        (DOOR.replace("rtsp://", "rtsp:/"), "cameras.door.url: it is not a URL"),
        (DOOR.replace("@", "."), "cameras.door.url: the URL's port is not a number"),
        (DOOR.replace("rtsp", "file"), "cameras.door.url: a URL must begin"),
        (DOOR.replace("    url", "\turl"), "line 3: is not valid YAML; indent with spaces"),
        (DOOR.replace("url: ", "url: '"), "is not valid YAML"),
        ("", "cameras: Field required"),
        ("#" * 2**21, "over the limit of 1 MB"),
        ("[" * 9999, "nested too deeply"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "limit",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_an_error_names_the_key_and_no_secret(load, text, message):
    with pytest.raises(UsageError, match=message) as caught:
        load(text)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize("password", ["a#b", "a@b", "a/b?c", "(a:b)", "12#3", "50%", "a@b#c"])
def test_any_password_is_kept_apart_from_the_host(password):
    for typed in password, quote(password, safe=""):
        address = Address.parse(f"rtsp://me:{typed}@cam.example:554/live?channel=1")
        assert address.label == "cam.example:554"
        assert (
            address.secret == f"rtsp://me:{quote(password, safe='')}@cam.example:554/live?channel=1"
        )


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:s3cret@host/s?user=me@example.org",
        "rtsp://host:554/user=admin&password=s3cret@b",
        "rtsp://me:12/s3cret@cam.example/live",
        "rtsp://me:s3cret@b/c@cam.example/live",
    ],
)
def test_a_url_that_can_be_read_in_two_ways_is_refused(url):
    with pytest.raises(UsageError, match="not clear where the URL's login ends") as caught:
        load_config(url)
    assert "s3cret" not in str(caught.value)


def test_an_at_sign_in_the_path_is_not_a_login(load):
    [name] = load_config("rtsp://host/user=admin&password=a@b").cameras
    assert re.fullmatch("host [0-9a-f]{4}", name)
    place = "host:554/s?user=me@example.org"
    camera = (
        f"{{url: 'rtsp://{place}', clip_url: 'rtsp://host/2', username: me, password: 'a@%41'}}"
    )
    config = load(f"cameras: {{door: {camera}}}")
    assert config.cameras["door"].url.secret == f"rtsp://me:a%40%2541@{place}"
    assert config.cameras["door"].clip_url.secret == "rtsp://me:a%40%2541@host/2"
    assert "%41" not in repr(config)


SECRETS = {
    f"{DOOR}token: X\n": lambda config: config.token.get_secret_value(),
    DOOR + "notify:\n  mqtt:\n    host: b\n    password: X\n": (
        lambda config: config.notify.mqtt.password.get_secret_value()
    ),
    "cameras:\n  door:\n    url: rtsp://a/\n    username: me\n    password: X\n": (
        lambda config: config.cameras["door"].url.login[1]
    ),
    DOOR.replace("s3cret", "X"): lambda config: config.cameras["door"].url.login[1],
}


@pytest.mark.parametrize(
    "typed", ["$SECRET", "${SECRET}", "${SECRET:-x}", "${EMPTY:-from@the/outside}"]
)
def test_a_secret_comes_from_the_environment(load, monkeypatch, typed):
    monkeypatch.setenv("SECRET", "from@the/outside")
    monkeypatch.setenv("EMPTY", "")
    for text, secret_of in SECRETS.items():
        assert secret_of(load(text.replace("X", typed))) == "from@the/outside"


@pytest.mark.parametrize(
    "typed",
    [
        *("$ABSENT_SECRET", "${ABSENT_SECRET:?}", "${ABSENT_SECRET", "'$(cat my_secret)'"),
        *("!secret oddcam_token", "'!secret oddcam_token'", "!s3cret_and_long"),
        *("'{{ oddcam_token }}'", "'%ODDCAM_SECRET%'", "'{FRIGATE_PASSWORD}'"),
    ],
)
def test_a_placeholder_never_becomes_a_secret(load, typed):
    for text in list(SECRETS)[: 4 if typed[0] == "$" else 3]:
        with pytest.raises(UsageError, match=r"(token|password|url): .*\$\{NAME\}") as caught:
            load(text.replace("X", typed))
        assert "s3cret" not in str(caught.value)


def test_a_dollar_within_a_password_stays(load, monkeypatch):
    for text, secret_of in SECRETS.items():
        assert secret_of(load(text.replace("X", "my-pa$$word$HOME"))) == "my-pa$$word$HOME"
    monkeypatch.setenv("ODDCAM_TOKEN", "${ODDCAM_SECRET}")
    with pytest.raises(UsageError, match="ODDCAM_TOKEN holds a placeholder"):
        load(DOOR)
