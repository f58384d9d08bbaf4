"""A real PostgreSQL server on loopback, started for the tests that ask for one."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from platewise_agent.spec.database import PASSWORD_VARIABLE

_numbers = itertools.count()


def _binaries():
    if found := shutil.which("initdb"):
        return Path(found).parent
    return max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=Path("/none/x")).parent


@pytest.fixture(scope="session")
def postgres_server():
    """The port and password of the server's user `chemist`."""
    pytest.importorskip("psycopg")
    if not (binaries := _binaries()).is_dir():
        pytest.skip("needs PostgreSQL's server; install it, and put initdb on the PATH")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    password = "p@ss/" + secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "password").write_text(password, encoding="ascii")
        if user:
            shutil.chown(home, user)

        def run(program, *arguments):
            command = [binaries / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "chemist", "--pwfile=password", "--auth=scram-sha-256", "--no-sync",
            "--encoding=UTF8", "--no-locale")  # fmt: skip
        with Path(home, "data", "postgresql.conf").open("a", encoding="ascii") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nfsync = off\n")
            settings.write("unix_socket_directories = ''\ntimezone = 'Asia/Tokyo'\n")
        run("pg_ctl", "--wait", "--log=log", "start")
        try:
            yield port, password
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")


@pytest.fixture
def postgres_url(postgres_server, monkeypatch):
    """The URL of an empty database, whose password is in the environment."""
    import psycopg

    port, password = postgres_server
    name, server = f"test{next(_numbers)}", f"postgresql://chemist@127.0.0.1:{port}"
    with psycopg.connect(f"{server}/postgres", password=password, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv(PASSWORD_VARIABLE, password)
    return f"{server}/{name}"
