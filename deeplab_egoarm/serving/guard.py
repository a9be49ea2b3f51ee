"""Who may ask: checks of the Host, the Origin and the token, and a limit on work in progress."""

import collections
import dataclasses
import hmac
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        b"frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_COOKIE = "egoarm_token"


@dataclasses.dataclass(frozen=True)
class Policy:
    """The names that the server answers to, its token if it has one, and its capacity."""

    hostnames: frozenset[str] = frozenset({"localhost", "127.0.0.1", "::1"})
    token: str | None = None
    max_connections: int = 16


def refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status, {"Retry-After": "1"} if status == 503 else None)


class Guard:
    """ASGI middleware that stands before every request and WebSocket."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy
        self._active: collections.Counter[str] = collections.Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if answer := self._intercept(HTTPConnection(scope)):
            return await answer(scope, receive, send_with_headers)
        kind = scope.get("method", "stream")
        kind = "upload" if kind in ("POST", "PUT") else kind
        if kind in ("stream", "upload") and self._active[kind] >= self._policy.max_connections:
            detail = f"The server is at its limit of {self._policy.max_connections} connections."
            return await refusal(503, detail)(scope, receive, send_with_headers)
        self._active[kind] += 1
        try:
            return await self._app(scope, receive, send_with_headers)
        finally:
            self._active[kind] -= 1

    def _intercept(self, connection: HTTPConnection) -> Response | None:
        headers, scope = connection.headers, connection.scope
        host = headers.get("host", "").lower()
        if _hostname(host) not in self._policy.hostnames:
            return refusal(400, "Unknown Host. Use the printed address, or serve with --hostname.")
        secure = scope["scheme"] in ("https", "wss")
        own_origin = f"{'https' if secure else 'http'}://{host}"
        # A link from elsewhere may open a page; nothing from elsewhere may call the API.
        opens_page = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if foreign or headers.get("origin", own_origin).lower() != own_origin:
            return refusal(403, "Cross-site requests are refused.")
        if not self._policy.token:
            return None
        in_address = connection.query_params.get("token", "")
        if (
            self._is_token(in_address)
            and scope.get("method") == "GET"
            and scope["path"] in ("/", "/capture")
        ):
            moved = RedirectResponse(scope["path"], 303)  # so that it leaves the address bar
            moved.set_cookie(_COOKIE, in_address, secure=secure, httponly=True, samesite="lax")
            return moved
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if any(map(self._is_token, (in_address, bearer, connection.cookies.get(_COOKIE, "")))):
            return None
        return refusal(401, "This server needs its token. Open the address that it printed.")

    def _is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(), (self._policy.token or "").encode())


def _hostname(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
        parts.port  # noqa: B018  # raises if it is not a number
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None
