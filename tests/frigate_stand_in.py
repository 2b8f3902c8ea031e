"""The three calls of Frigate's API that oddcam makes, after its docs and source."""

import threading

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from servers import PASSWORD, free_port, until


def camera(*inputs, **keys):
    """Each input is a path and its roles."""
    ffmpeg = {"inputs": [{"path": path, "roles": roles} for path, *roles in inputs]}
    return {"enabled": True, "ffmpeg": ffmpeg, "live": {"streams": {}}} | keys


def restream(name):
    return f"rtsp://127.0.0.1:8554/{name}"


class Login(BaseModel):
    user: str
    password: str


class NewEvent(BaseModel, extra="forbid"):
    sub_label: str | None = None
    score: float | None = 0
    duration: int | None = 30
    include_recording: bool | None = True
    draw: dict | None = {}


class Frigate:
    """With `needs_login` it is Frigate's port 8971, and otherwise 5000. It begins stopped."""

    def __init__(self, cameras, streams, *, needs_login=False):
        self.config = {"cameras": cameras, "go2rtc": {"streams": dict.fromkeys(streams, "…")}}
        self.events, self.roles, self.port = [], {}, free_port()  # roles are by token
        self.url, self._app, self._server = f"http://127.0.0.1:{self.port}", FastAPI(), None

        def role_of(request):
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            return self.roles.get(token) if needs_login else "admin"

        @self._app.post("/api/login")
        def login(body: Login):
            if body.password != PASSWORD:
                return JSONResponse({"message": "Login failed"}, 401)
            self.roles[token := f"jwt-{body.user}"] = body.user
            (answer := Response()).set_cookie("frigate_token", token, secure=True, httponly=True)
            return answer

        @self._app.get("/api/config")
        def config(request: Request):
            return self.config if role_of(request) else Response(status_code=401)

        @self._app.post("/api/events/{name}/{label}/create")
        def create(request: Request, name: str, label: str, body: NewEvent):
            if role_of(request) != "admin":
                return Response(status_code=403 if role_of(request) else 401)
            if name not in self.config["cameras"]:
                refusal = {"success": False, "message": f"{name} is not a valid camera."}
                return JSONResponse(refusal, 404)
            self.events.append((name, label, body.sub_label))
            return {"success": True, "message": "Successfully created event.", "event_id": "1-a"}

    def start(self):
        options = uvicorn.Config(self._app, port=self.port, log_config=None, ws="none")
        self._server = uvicorn.Server(options)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        until(lambda: self._server.started)
        return self

    def close(self):
        if self._server:
            self._server.should_exit = True
            self._thread.join()
