"""`platewise serve`."""

from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.terminal.output import console, say
from platewise_agent.core.errors import PlatewiseError
from platewise_agent.core.wording import listed

DEFAULT_PORT = 8750


def serve(
    folders: Annotated[
        list[Path], typer.Argument(metavar="FOLDER...", help="Campaigns, or folders of them.")
    ],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which other computers call this one."),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="PEM", exists=True, help="A certificate with its key, for HTTPS."),
    ] = None,
    heartbeat: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=1, help="How often PLATEWISE_HEARTBEAT_URL is called."),
    ] = 300,
) -> None:
    """Run campaigns unattended, with an HTTP API and web pages."""
    from platewise.web.service import server
    from platewise.web.service.access import TOKEN_VARIABLE, Access, find_token
    from platewise.web.service.roster import Roster
    from platewise_agent.spec.secrets import LOOPBACK

    _check(folders)
    campaigns = Roster(folders)
    settings = Path(typer.get_app_dir("platewise"))
    token, place = find_token(settings / "token")
    hosts = LOOPBACK | {name.lower() for name in (host, *(allow_host or ()))}
    access = Access(token, hosts, settings / f"people-{port}.json")  # each server has its own
    web = server.web_server(campaigns, access, certificate)
    with server.listen(host, port) as door:
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"{f'[{name}]' if ':' in name else name}:{door.getsockname()[1]}"
        served = listed([*campaigns]) or "no campaign yet"
        say(f"Serving {served} at http{'s' * bool(certificate)}://{address}")
        say(f"The token is in {place}.")
        if console().file.isatty() and place != TOKEN_VARIABLE:  # never into a log
            say(f"Sign in with: {token}")
        if host not in LOOPBACK and not certificate:
            say("The token crosses the network unencrypted; give --certificate.", "yellow")
        server.run(web, door, campaigns, heartbeat)


def _check(folders: list[Path]) -> None:
    """A faulty campaign may be mended while others run, but a mistyped folder is told at once."""
    from platewise.web.service.roster import is_root
    from platewise_agent.loop.loading import load_spec
    from platewise_agent.spec.campaign import FILE_NAME

    errors = []
    for folder in folders:
        try:
            load_spec(folder)
        except PlatewiseError as error:
            if (folder / FILE_NAME).is_file():
                errors.append(error)
            elif not is_root(folder):
                raise
    if len(errors) == len(folders):
        raise errors[0]
