"""The engine's campaign and plates, with their views."""

from pathlib import Path
from typing import Any

from platewise_agent import loop
from platewise_agent.domain.plates import Plate


class Campaign(loop.Campaign):
    """One optimization. Each call sees the campaign file and the database as they are now."""

    def report(self, out: Path | str | None = None, force: bool = False) -> Path:
        """Write one self-contained HTML page, by default `report.html`, and return its path."""
        from platewise.views.report import write_report

        return write_report(self, out, force)

    def figures(self) -> dict[str, Any]:
        """The report's figures by name. Each shows in Jupyter, and has its text as `.svg`."""
        from platewise.views.report import Report

        return Report(self).figures()

    def _repr_html_(self) -> str:
        from platewise.views.notebook import campaign_html

        return campaign_html(self)


def _plate_html(plate: Plate) -> str:
    from platewise.views.notebook import plate_html

    return plate_html(plate)


Plate._repr_html_ = _plate_html  # type: ignore[attr-defined]
