"""A small campaign, and the things a chemist does at the bench."""

import pandas as pd
from typer.testing import CliRunner

from platewise import Campaign
from platewise.cli import app
from platewise_agent.domain.labs import Lab
from platewise_agent.tables import read_table

FACTORS = ["ligand", "base", "temperature"]
SMALL = """
[plate]
size = 8

[factors.ligand]
substances = { PMe3 = "CP(C)C", PEt3 = "CCP(CC)CC", PPh3 = "c1ccccc1P(c1ccccc1)c1ccccc1" }

[factors.base]
labels = ["DBU", "K3PO4", "None", "0012", "NA"]

[factors.temperature]
values = [60, 80, 100]

[targets.yield]
"""


def start(folder, text=SMALL, top=""):
    """Write a campaign file, with some lines at its top, and open it."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "campaign.toml").write_text(f"{top}\n{text}", encoding="utf-8")
    return Campaign.open(folder)


def edit(folder, old, new):
    file = folder / "campaign.toml"
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1) if old else f"{new}\n{text}", encoding="utf-8")


def cli(*arguments, fails=False):
    """Run a command. Returns its standard output, or its error message if it `fails`."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.stderr if fails else result.stdout


def declare(folder, earlier):
    """Paste the lines that the refusal gives."""
    lines = cli("check", folder, fails=True).partition("[[changed]]")[2]
    with (folder / "campaign.toml").open("a", encoding="utf-8") as file:
        file.write("\n[[changed]]" + lines.replace("set aside", earlier))


def sheet(plate, values=None, **columns):
    """A frame of results for a plate's first wells. By default, a different yield in each."""
    if values is None and not columns:
        values = [10.0 + 3 * i % 70 + plate.number / 4 for i in range(len(plate.wells))]
    frame = pd.DataFrame({"yield": values} if values is not None else columns)
    return frame.assign(well=[well.name for well in plate.wells[: len(frame)]])


def run_plate(campaign, values=None):
    plate = campaign.propose()
    campaign.ingest(sheet(plate, values), plate=plate.number)
    return plate


def conditions(source, factors=FACTORS):
    """The conditions of a plate or a frame, as a set of tuples."""
    frame = source if isinstance(source, pd.DataFrame) else source.to_frame()
    return set(frame[list(factors)].itertuples(index=False, name=None))


def taken(campaign, factors=FACTORS):
    return {tuple(condition[name] for name in factors) for condition in campaign.history().taken}


def learnt(campaign):
    return sorted(seen.value for seen in campaign.history().observations)


class Robot(Lab):
    """A lab that answers every plate it was given, if it is `ready`."""

    simulated = False

    def __init__(self, needs_approval=False, ready=True):
        self.needs_approval, self.ready, self.given = needs_approval, ready, []

    def offered(self):
        return None

    def submit(self, plate):
        self.given.append(plate.number)

    def collect(self, plate):
        assert plate.number in self.given
        return [read_table(sheet(plate))] if self.ready else []
