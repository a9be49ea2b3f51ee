"""`serve`: choose the protection that the address needs, say where to go, and run uvicorn."""

import contextlib
import ipaddress
import os
import re
import secrets
import socket
import ssl

import ifaddr
import segno
import uvicorn

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.serving import app, certificates, frames, guard
from deeplab_egoarm.serving.settings import MAX_FRAME_BYTES, ServeSettings


def run(settings: ServeSettings) -> None:
    """Serve until interrupted."""
    segmenter = Segmenter(settings.model)
    with _listen(settings) as listener:
        address, port = listener.getsockname()[:2]
        names = [name.lower() for name in settings.hostname] + _own_names(settings.host, address)
        # Another name for a loopback address means a proxy or a tunnel, and so a network.
        exposed = bool(settings.hostname) or not ipaddress.ip_address(address).is_loopback
        token = os.environ.get("EGOARM_TOKEN") or (secrets.token_urlsafe(24) if exposed else None)
        require(
            not token or re.fullmatch(r"[A-Za-z0-9_-]{16,}", token),
            "EGOARM_TOKEN must be 16 or more letters, digits, - or _.",
        )
        policy = guard.Policy(guard.Policy.hostnames | set(names), token, settings.max_connections)
        certificate, key = settings.certificate, settings.private_key
        if exposed and not certificate:
            certificate, key = certificates.self_signed(policy.hostnames)
        config = uvicorn.Config(
            app.create(segmenter, settings.captures, policy),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ws_max_size=MAX_FRAME_BYTES + frames.ID_BYTES,
            ws_per_message_deflate=False,
            limit_concurrency=8 * settings.max_connections + 32,
            proxy_headers=False,
            access_log=False,
            log_level="error",
            timeout_graceful_shutdown=2,
        )
        try:
            config.load()
        except (ssl.SSLError, OSError) as error:
            raise InputError(
                f"{certificate} and {key} are not a PEM certificate and its key."
            ) from error
        host = f"[{names[0]}]" if ":" in names[0] else names[0]
        url = f"{'https' if certificate else 'http'}://{host}:{port}/" + (
            f"?token={token}" if token else ""
        )
        print(f"Open {url}", flush=True)
        if exposed:
            segno.make(url).terminal(compact=True)
            print(f"The certificate is {certificate}.", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(settings: ServeSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _own_names(host: str, address: str) -> list[str]:
    """The names by which clients reach this listener, the most useful first."""
    if not ipaddress.ip_address(address).is_unspecified:
        return [host.lower(), address]
    found = [
        ip.ip if isinstance(ip.ip, str) else ip.ip[0] for a in ifaddr.get_adapters() for ip in a.ips
    ]
    usable = [ip for ip in found if (":" in ip) == (":" in address)]
    usable.sort(
        key=lambda ip: (ipaddress.ip_address(ip).is_loopback, not ip.startswith("192.168."))
    )
    return [*usable, socket.gethostname().lower()]
