"""`[reactivity]`: which pairs are listed, and what the proposer does about them."""

import tomllib

import pytest

from platewise import Campaign, PlatewiseError
from platewise_agent.loop.loading import parse_spec
from platewise_agent.reactivity.screening import Compatibility

FILE = """
[plate]
size = 8
[targets.yield]
[factors.donor]
substances.piperidine = "C1CCNCC1"
substances.anisole = "COc1ccccc1"
substances.furan = "c1ccoc1"
substances.salt = "[Na+].[Cl-]"
[factors.acceptor]
substances = { acrylate = "C=CC(=O)OC", maleimide = "CN1C(=O)C=CC1=O", none = "" }
[factors.equivalents]
values = [1, 2, 3, 4]
"""
SET = """
[factors.additives]
substances = { DMAP = "CN(C)c1ccncc1", quinone = "O=C1C=CC(=O)C=C1", hexane = "CCCCCC" }
choose = [0, 2]
"""


@pytest.fixture
def screen(tmp_path):
    def screened(extra=""):
        return Compatibility.of(parse_spec(tomllib.loads(FILE + extra), tmp_path))

    return screened


@pytest.fixture
def campaign(tmp_path):
    def opened(extra):
        (tmp_path / "campaign.toml").write_text(FILE + extra, encoding="utf-8")
        return Campaign.open(tmp_path)

    return opened


def cell(found, first, second):
    frame = found.to_frame()
    frame.index = frame.columns[1:].str.split().str[0]
    return frame.iloc[:, 1:].set_axis(frame.index, axis=1).loc[first, second]


def clashing(wells):
    return (wells.donor == "piperidine") & (wells.acceptor != "none")


def test_pairs_are_counted_and_the_fastest_is_first(screen):
    found = screen().summary()
    assert (found.pairs, found.may_react, found.compatible, found.not_judged) == (8, 2, 4, 2)
    assert [(clash.nucleophile, clash.electrophile) for clash in found.clashes] == [
        ("piperidine (donor)", "maleimide (acceptor)"),
        ("piperidine (donor)", "acrylate (acceptor)"),
    ]


@pytest.mark.parametrize(
    "heat",
    [
        "[factors.temperature]\nvalues = [25, 140]",
        '[factors.block]\nvalues = [298.15, 413.15]\nunit = "K"',
        '[factors.heating]\nlabels = ["none", "140 °C"]',
        '[dosing]\nscale = 10\nvolume = 100\nsolvent = "toluene"\nplate.capacity = 500\n'
        'steps = [{ add = "donor", equivalents = 1, stock = 1 },'
        '{ add = "acceptor", equivalents = "equivalents", stock = 1 },'
        '{ do = "seal", note = "Stir at 100-140°C, and chill to -196 °C" }]',
    ],
)
def test_a_rate_at_room_temperature_does_not_clear_a_hot_plate(screen, heat):
    always = '[reactivity]\nalways = { styrene = "C=Cc1ccccc1", methylindole = "Cn1ccc2ccccc21" }\n'
    cold, hot = screen(always), screen(always + heat)
    assert cell(cold, "methylindole", "maleimide") == "compatible"
    assert cell(hot, "methylindole", "maleimide") == "not judged"
    assert cell(hot, "anisole", "acrylate") == "compatible"  # far too slow even there
    assert (cold.summary().temperature, hot.summary().temperature) == (20, 140)
    assert hot.summary().clashes == cold.summary().clashes


def test_intended_pairs_and_those_that_never_meet_are_left_out(screen):
    assert screen('[reactivity]\nintended = ["donor", "acceptor"]').summary().intended == 8
    found = screen(
        '[reactivity]\nintended = [["acrylate", "piperidine"]]\n'
        '[[forbid]]\ndonor = ["piperidine"]\nacceptor = ["maleimide"]\n'
        '[[forbid]]\ndonor = ["furan"]\n'
    )
    assert cell(found, "piperidine", "acrylate") == "intended"
    assert cell(found, "piperidine", "maleimide") == cell(found, "furan", "acrylate") == ""
    assert cell(found, "piperidine", "anisole") == "" and not found.summary().clashes


def test_sets_mixtures_labels_and_what_is_in_every_well_are_seen(screen):
    found = screen(
        SET + '[factors.solvent]\nlabels = ["DMSO", "acetone", "mystery"]\nmix = 2\n'
        '[reactivity]\nalways = { DBU = "C1CCC2=NCCCN2CC1", ketone = "CC(=O)CCC=C(C)C" }'
    )
    assert cell(found, "DMAP", "quinone") == cell(found, "DBU", "acrylate") == "may react"
    assert cell(found, "DMSO", "acetone") == "may react"
    assert cell(found, "mystery", "DBU") == cell(found, "hexane", "acrylate") == "not judged"


def test_a_pair_is_not_cleared_while_the_other_way_round_is_in_doubt(screen):
    found = screen('[reactivity]\nalways = { bromide = "BrCc1ccccc1", enone = "CC1=CC(=O)CCC1" }')
    assert cell(found, "bromide", "enone") == "not judged"
    assert cell(found, "anisole", "enone") == "compatible"


def test_faults_in_the_section_are_named(screen):
    with pytest.raises(PlatewiseError) as caught:
        screen('[reactivity]\nintended = [["donor", "aceptor"]]\nalways = { x = "C1CC" }')
    assert "did you mean 'acceptor'" in str(caught.value) and "always.x" in str(caught.value)


def test_by_default_nothing_is_excluded(campaign):
    assert clashing(campaign("[reactivity]").propose().to_frame()).any()


@pytest.mark.parametrize(
    ("options", "later"),
    [
        ('action = "forbid"', 0),
        ('action = "penalize"\npenalty = 50', 0),
        ('action = "penalize"\npenalty = 0.01', 1),
    ],
)
def test_a_penalty_gives_way_to_results_and_a_ban_does_not(campaign, options, later):
    running = campaign(f"[reactivity]\n{options}")
    plate = running.propose()
    wells = plate.to_frame()
    assert len(wells) == 8 and not clashing(wells).any()
    measured = 10 + 40 * (wells.donor == "piperidine") + 40 * (wells.acceptor != "none")
    measured -= 30 * (wells.donor != "piperidine") * (wells.acceptor != "none")
    running.ingest(wells[["well"]].assign(**{"yield": measured}), plate=plate.number)
    assert clashing(running.propose().to_frame()).any() == later


def test_a_ban_holds_within_a_set(campaign):
    wells = campaign(SET + '[reactivity]\naction = "forbid"').propose().to_frame()
    assert len(wells) == 8 and not wells.additives.str.contains("DMAP . quinone").any()
    assert not (wells.additives.str.contains("DMAP") & (wells.acceptor != "none")).any()
