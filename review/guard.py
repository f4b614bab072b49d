"""Keeps other sites out. Any page in the user's browser can send requests to a port of this machine."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, as a tunnel may give the page another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class OwnPageOnly:
    """Middleware that refuses requests for other hosts and from other origins."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = JSONResponse({"detail": "This server answers only its own page, at 127.0.0.1 or localhost."}, 403)
        await (self._app if _is_own(scope) else refusal)(scope, receive, send_guarded)


def _is_own(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # Images and links carry no origin. Another site may link to the page, and that is all.
    return scope["path"] == "/" or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
