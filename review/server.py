"""The page's routes, and a server for them on loopback."""

import os
import socket
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from tubegraph.core.errors import TubegraphError, UsageError
from tubegraph.core.tube_checks import checked_tube
from tubegraph.review.desk import ChangedElsewhere, Desk
from tubegraph.review.guard import OwnPageOnly
from tubegraph.review.snapshot import NotInProject
from tubegraph.review.views import Filter

STATIC = Path(__file__).parent / "static"

Text = Annotated[str, Body(embed=True)]
Texts = Annotated[list[str], Body(embed=True, min_length=1)]
Rows = Annotated[list[Any], Body()]
End = Annotated[int | None, Body(ge=0)]

_STATUSES = {NotInProject: 404, ChangedElsewhere: 412, UsageError: 400}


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
        status = next((own for kind, own in _STATUSES.items() if isinstance(error, kind)), 409)
        return JSONResponse({"detail": str(error)}, status)

    @app.get("/")
    def index() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/stamp")
    def stamp() -> Response:
        return JSONResponse(desk.stamp())

    @app.get("/api/classes")
    def classes(search: str = "") -> Response:
        # The stamp is taken first, so that it is never newer than what it stands for.
        return JSONResponse({"stamp": desk.stamp()} | desk.views.overview(search))

    @app.get("/api/order")
    def order(label: str, show: Filter = "all", search: str = "") -> Response:
        return JSONResponse(desk.views.order(label, show, search))

    @app.get("/api/cards")
    def cards(label: str, video: Annotated[list[str], Query()]) -> Response:
        views = desk.views
        return JSONResponse([views.card(each, label) for each in video])

    @app.get("/api/video")
    def detail(video: str, label: str) -> Response:
        return JSONResponse(desk.views.video(video, label))

    @app.get("/api/frame")
    def frame(video: str, index: Annotated[int, Query(ge=0)]) -> Response:
        return Response(desk.frame(video, index), media_type="image/jpeg")

    @app.get("/api/preview")
    def preview(video: str, label: str) -> Response:
        return Response(desk.preview(video, label), media_type="image/webp")

    @app.post("/api/neighbours")
    def neighbours(video: Text, label: Text, rows: Rows) -> Response:
        return JSONResponse(desk.neighbours(video, label, checked_tube(rows)))

    @app.post("/api/follow")
    def follow(
        video: Text, label: Text, boxes: Rows, others: Annotated[list[Any], Body()], first: End = None, last: End = None
    ) -> Response:
        return JSONResponse(desk.follow(video, label, checked_tube(boxes), first, last, [*map(checked_tube, others)]))

    @app.post("/api/pin")
    def pin(video: Text, label: Text, replaces: Text, pin: Annotated[dict[str, Any] | None, Body()] = None) -> Response:
        return JSONResponse(desk.pin(video, label, pin, replaces))

    @app.post("/api/relabel")
    def relabel(video: Text, labels: Texts) -> Response:
        return JSONResponse(desk.relabel(video, labels))

    @app.post("/api/duration")
    def duration(label: Text, duration: Annotated[float | str | None, Body()] = None) -> Response:
        return JSONResponse(desk.set_duration(label, duration))

    @app.post("/api/solve")
    def solve(labels: Texts) -> Response:
        return JSONResponse(desk.solve(labels))

    return app
