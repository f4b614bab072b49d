"""The page's routes, and a server for them on loopback."""

import os
import socket
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field, FiniteFloat

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.review.desk import Desk, Filter
from tubegraph.review.guard import OwnPageOnly
from tubegraph.review.snapshot import NotInProject

STATIC = Path(__file__).parent / "static"

Text = Annotated[str, Body(embed=True)]
Count = Annotated[int, Query(ge=0)]
Box = Annotated[list[FiniteFloat], Body(min_length=4, max_length=4)]
Rows = Annotated[list[Annotated[list[FiniteFloat], Field(min_length=5, max_length=5)]], Body(min_length=1)]


def listen(port: int) -> socket.socket:
    """A listening socket that only this machine can reach."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise TubegraphError(f"Cannot serve on port {port}: {os.strerror(error.errno or 0)}") from None
    # Connections inherit it. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def web_server(desk: Desk) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(web_app(desk), log_level="warning", lifespan="off", ws="none"))


def web_app(desk: Desk) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(openapi_url=None)
    app.add_middleware(OwnPageOnly)
    # The links of an editable install lead out of the folder.
    app.mount("/static", StaticFiles(directory=STATIC, follow_symlink=True))

    @app.exception_handler(TubegraphError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> Response:
        status = 404 if isinstance(error, NotInProject) else 400 if isinstance(error, UsageError) else 409
        return JSONResponse({"detail": str(error)}, status)

    @app.get("/")
    def index() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/classes")
    def classes() -> Response:
        return JSONResponse(desk.classes())

    @app.get("/api/class")
    def class_page(label: str, show: Filter = "all", page: Count = 0) -> Response:
        return JSONResponse(desk.page(label, show, page))

    @app.get("/api/video")
    def detail(video: str) -> Response:
        return JSONResponse(desk.video(video))

    @app.get("/api/frame")
    def frame(video: str, index: Count) -> Response:
        return Response(desk.frame(video, index), media_type="image/jpeg")

    @app.get("/api/preview")
    def preview(video: str) -> Response:
        return Response(desk.preview(video), media_type="image/webp")

    @app.post("/api/neighbours")
    def neighbours(video: Text, label: Text, rows: Rows) -> Response:
        return JSONResponse(desk.neighbours(video, label, rows))

    @app.post("/api/follow")
    def follow(video: Text, frame: Annotated[int, Body(ge=0)], box: Box) -> Response:
        return JSONResponse(desk.follow(video, frame, box))

    @app.post("/api/pin")
    def pin(video: Text, replaces: Text, pin: Annotated[dict[str, Any] | None, Body()] = None) -> Response:
        return JSONResponse(desk.pin(video, pin, replaces))

    @app.post("/api/solve")
    def solve(label: Text) -> Response:
        return JSONResponse(desk.solve(label))

    return app
