"""Signing in and out, directly and behind proxies."""

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from oddcam.web.access import AccessControl

TOKEN = "a long enough token"


def browser(public_url=None, token=TOKEN, **headers):
    """As a proxy that replaces the host would pass its requests on."""
    app = AccessControl(PlainTextResponse("let in"), token, public_url)
    return TestClient(app, "http://127.0.0.1:8750", headers=headers, follow_redirects=False)


def test_signing_in_and_out_and_after_the_token_has_changed():
    client = browser()
    assert [client.get(path).status_code for path in ("/", "/api/site", "/static/a.js")] == [
        *(401, 401, 200)
    ]
    for body in (
        b'{"token": "wrong"}',
        b"[",
        b"",
        b" " * 10**5 + b'{"token": "%s"}' % TOKEN.encode(),
    ):
        assert client.post("/api/login", content=body).status_code == 401
    assert client.post("/api/login", json={"token": f"{TOKEN}\n"}).is_success
    assert client.get("/api/site").text == "let in"

    later = browser(token="the token has changed")
    later.cookies = client.cookies
    assert later.get("/api/site").status_code == 401
    later.post("/api/login", json={"token": "the token has changed"})
    assert later.get("/api/site").text == "let in"
    later.post("/api/logout")
    assert later.get("/api/site").status_code == 401


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://cameras.example", 200),
        ("http://127.0.0.1:8750", 200),
        ("http://cameras.example:81", 403),
        ("http://other.example", 403),
        ("null", 403),
    ],
)
def test_a_change_through_a_plain_proxy_is_let_in_from_the_public_url_alone(origin, status):
    client = browser("http://Cameras.example:80/oddcam/", origin=origin)
    client.post("/api/login", json={"token": TOKEN})
    assert client.post("/api/cameras/yard/learn").status_code == status


@pytest.mark.parametrize(
    ("public_url", "headers", "is_secure"),
    [
        ("https://cameras.example", {}, True),
        ("https://cameras.example", {"origin": "https://cameras.example"}, True),
        ("https://cameras.example", {"origin": "http://127.0.0.1:8750"}, False),
        (None, {"x-forwarded-proto": "https"}, True),
        ("http://cameras.example", {}, False),
    ],
)
def test_the_cookie_is_secure_behind_tls(public_url, headers, is_secure):
    client = browser(public_url, **headers)
    for answer in client.post("/api/login", json={"token": TOKEN}), client.get(f"/?token={TOKEN}"):
        assert ("; Secure" in answer.headers["set-cookie"]) == is_secure
