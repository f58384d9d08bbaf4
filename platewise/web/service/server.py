"""The process: a socket, the scheduler and the web application."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from platewise.web.service.access import Access
from platewise.web.service.app import create_app
from platewise.web.service.roster import Roster
from platewise.web.service.scheduler import scheduled
from platewise_agent.core import progress
from platewise_agent.core.errors import PlatewiseError


def listen(host: str, port: int) -> socket.socket:
    """Taken first, so that a server that cannot start has proposed nothing."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        problem = f"cannot listen on {host}, port {port} ({error.strerror})"
        raise PlatewiseError(f"{problem}; choose another with --port or --host") from None


def web_server(
    campaigns: Roster, access: Access, certificate: Path | None = None
) -> uvicorn.Server:
    """`certificate` is a PEM file with the chain and its private key, for HTTPS."""
    config = uvicorn.Config(
        create_app(campaigns, access),
        log_config=None,
        access_log=False,  # a client may put its token in a URL by mistake
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=30,
        ssl_certfile=certificate,
    )
    try:
        config.load()
    except ssl.SSLError:
        remedy = "give one PEM file that holds the certificate and its private key"
        raise PlatewiseError(f"{certificate} cannot be used; {remedy}") from None
    return uvicorn.Server(config)


def run(server: uvicorn.Server, door: socket.socket, campaigns: Roster, heartbeat: float) -> None:
    """Serve until the process is told to stop."""
    with _logged(), progress.shown_by(progress.silent), scheduled(campaigns, heartbeat):
        server.run([door])


@contextmanager
def _logged() -> Iterator[None]:
    """Only our own lines are let down to INFO, at which httpx would write out secret URLs."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.getLogger("platewise.web.service").setLevel(logging.INFO)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
