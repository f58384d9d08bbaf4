"""Public knowledge of couplings: when it applies, what it says, and what it must not have seen."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from platewise import Campaign, History, PlatewiseError, Space, shortlist
from platewise_agent.chemistry.couplings import Coupling, coupling_of
from platewise_agent.chemistry.names import structure_of
from platewise_agent.loop.loading import parse_spec
from platewise_agent.priors.protocol import expectations
from platewise_agent.priors.public import shipped
from platewise_agent.priors.public.knowledge import shipped_knowledge
from platewise_agent.priors.public.likeness import form_of
from platewise_campaigns.datasets.couplings import coupling_screens, prior_files
from tests.bench import cli, edit, start

HALIDE, MORPHOLINE, BORONIC = "Brc1cccnc1", "C1COCCN1", "OB(O)c1ccccc1"
REACTION = f'[reaction]\nsubstrates = {{ halide = "{HALIDE}", amine = "{MORPHOLINE}" }}\n'
FACTORS = """
[plate]
size = 24
[factors.ligand]
substances = ["RuPhos", "XPhos", "tBuBrettPhos", "PPh3", "PCy3", "dppp"]
[factors.base]
substances = ["NaOtBu", "Cs2CO3", "Et3N", "KOAc"]
[factors.solvent]
substances = ["dioxane", "toluene", "MeOH"]
[factors.time]
values = [1, 2, 3, 4]
[targets.yield]
"""


def sources(text):
    spec = parse_spec(tomllib.loads(text), Path())
    return expectations(spec, History(), Space.of(spec))


def effects(text, factor, **others):
    """What is expected of each level of a factor."""
    spec = parse_spec(tomllib.loads(text), Path())
    first = {name: one.levels[0] for name, one in spec.factors.items()} | others
    levels, space = spec.factors[factor].levels, Space.of(spec)
    (source,) = expectations(spec, History(), space)
    rows = space.encode([{**first, factor: level} for level in levels])
    return dict(zip(levels, source.mean(rows), strict=True))


def test_the_first_plate_leans_on_it_stays_diverse_and_says_so(tmp_path):
    campaign = start(tmp_path, REACTION + FACTORS)
    wells = campaign.propose(preview=True).to_frame()
    counts = wells["ligand"].value_counts()
    assert counts.index[0] == "RuPhos" and counts.iloc[0] <= 12 and counts.get("PPh3", 0) < 4
    assert set(wells["time"].value_counts()) <= {5, 6, 7}  # it knows nothing of time
    assert wells["yield_predicted"].isna().all()
    assert wells["reason"].str.contains(r"Public knowledge: ligand RuPhos beat .* 3 of 4").any()
    assert not wells["reason"].str.contains("Precedent|Opinion").any()
    edit(tmp_path, "[plate]", '[method]\nprior = "none"\n[plate]')
    assert set(campaign.propose().to_frame()["ligand"].value_counts()) == {4}


def test_results_that_contradict_it_overrule_it(tmp_path):
    campaign, good = start(tmp_path, REACTION + FACTORS), {"PPh3", "dppp", "Et3N", "KOAc", "MeOH"}
    for _ in range(3):
        wells = campaign.propose().to_frame()
        merit = wells[["ligand", "base", "solvent"]].isin(good).sum(axis=1)
        wells["yield"] = 10 + 25 * merit + wells["time"]
        campaign.ingest(wells[["well", "yield"]], plate=len(campaign.plates()))
    (standing,) = campaign.status().outlook.memory
    assert wells["yield"].max() > 85 and "contradict" in standing.text
    assert "Public knowledge" in cli("status", tmp_path)
    assert not wells["reason"].str.contains("Public knowledge").any()


@pytest.mark.parametrize(
    ("substrates", "product", "expected"),
    [
        ([MORPHOLINE, HALIDE], None, Coupling("secondary")),
        ([HALIDE, "C1COCC[NH2+]1.[Cl-]"], None, Coupling("secondary")),
        (["Clc1ccccc1", "NCc1ccccc1"], None, Coupling("primary", sluggish=True)),
        (["Nc1ccc(Cl)cc1", "Brc1ccccc1"], None, Coupling("aniline")),
        (["Clc1ccccn1", "c1cc[nH]c1"], None, Coupling("azole")),
        (["O=S(=O)(Oc1ccccc1)C(F)(F)F", "CS(N)(=O)=O"], None, Coupling("amide")),
        (["Nc1ccc(Br)cc1", BORONIC], None, Coupling("boron")),
        ([HALIDE, "NC(=O)c1ccc(N)cc1"], "Nc1ccc(cc1)C(=O)Nc1cccnc1", Coupling("amide")),
        (["OC(=O)c1ccc(Br)cc1", MORPHOLINE], "O=C(c1ccc(Br)cc1)N1CCOCC1", None),
        (["BrCc1ccccc1", MORPHOLINE], None, None),
        ([HALIDE, "CC1(C)OB(B2OC(C)(C)C(C)(C)O2)OC1(C)C"], None, None),
        ([HALIDE, "Oc1ccccc1"], None, None),
        ([BORONIC, MORPHOLINE], None, None),
    ],
)
def test_a_coupling_is_recognised_from_its_structures(substrates, product, expected):
    assert coupling_of(substrates, product) == expected


def test_the_published_screens_are_recognised_as_they_are_labelled():
    screens, agreeing = coupling_screens(), 0
    for _, screen in screens.iterrows():
        found = coupling_of([screen["electrophile"], screen["nucleophile"]])
        assert (found.nucleophile == "boron") == (screen["nucleophile_class"] == "boron")
        agreeing += found.nucleophile == screen["nucleophile_class"]
    assert agreeing >= 65  # without a product, a partner with two kinds of N-H is in doubt


@pytest.mark.parametrize(
    ("old", "new", "applies"),
    [
        ("[reaction]", '[reaction]\nkind = "Pd-catalysed C-N coupling"', True),
        (REACTION, '[reaction]\nkind = "Suzuki-Miyaura"', True),
        (
            REACTION,
            f'[factors.halide]\nlabels = ["{HALIDE}"]\n[factors.amine]\nsubstances.m = "CCN"',
            True,
        ),
        ('substances = ["RuPhos"', 'labels = ["RuPhos"', True),
        ("[targets.yield]", "[targets.conversion]", True),
        (REACTION, "", False),
        ("[reaction]", '[reaction]\nkind = "SNAr"', False),
        ("[reaction]", '[reaction]\nkind = "nickel Suzuki"', False),
        ("[targets", '[factors.metal]\nsubstances = ["Ni(cod)2"]\n[targets', False),
        ("[targets", '[factors.metal]\nlabels = ["CuI", "Cu2O"]\n[targets', False),
        ('"RuPhos", "XPhos", "tBuBrettPhos", "PPh3", "PCy3", "dppp"', '"DMEDA", "phen"', False),
        ("[targets.yield]", '[targets.impurity]\ngoal = "min"', False),
        ("[targets.yield]", "[targets.ee]", False),
    ],
)
def test_it_applies_only_to_more_product_from_a_palladium_coupling(old, new, applies):
    assert old in REACTION + FACTORS
    assert bool(sources((REACTION + FACTORS).replace(old, new))) == applies


def test_each_substrate_of_a_scope_has_the_ligands_of_its_own_class():
    amines = f'[factors.amine]\nsubstances = {{ ring = "{MORPHOLINE}", amide = "CC(N)=O" }}'
    text = f'[reaction]\nsubstrates.halide = "{HALIDE}"\n{amines}{FACTORS}'
    for amine, best in (("ring", "RuPhos"), ("amide", "tBuBrettPhos")):
        found = effects(text, "ligand", amine=amine)
        assert max(found, key=found.get) == best


@pytest.mark.parametrize(
    ("role", "one", "other"),
    [
        ("ligand", "XPhos", structure_of("XPhos Pd G3")),
        ("ligand", "PtBu3", structure_of("PtBu3·HBF4")),
        ("ligand", "IPr·HCl", structure_of("PEPPSI-IPr")),
        ("ligand", "dppf", "[Fe]." + ".".join(["C1=C[CH]C(P(c2ccccc2)c2ccccc2)=C1"] * 2)),
        ("ligand", "None", structure_of("Pd2(dba)3")),
        ("base", "K2CO3", "O=C(O[K])O[K]"),
        ("base", "K3PO4", structure_of("K3PO4") + ".O"),
    ],
)
def test_a_reagent_is_known_however_it_is_drawn(role, one, other):
    assert form_of(role, structure_of(one)) == form_of(role, other)


def test_unseen_ligands_are_reached_and_sets_and_mixtures_are_their_parts():
    text = (REACTION + FACTORS).replace(
        '"PCy3", "dppp"',
        '{ likeRuPhos = "CCOc1cccc(OCC)c1-c1ccccc1P(C1CCCCC1)C1CCCCC1" },'
        '{ likePPh3 = "Cc1ccc(P(c2ccc(C)cc2)c2ccc(C)cc2)cc1" }',
    )
    found = effects(text, "ligand")
    assert found["RuPhos"] > found["likeRuPhos"] > found["likePPh3"] + 0.1 > found["PPh3"]
    found = effects(text.replace('"MeOH"]', '"MeOH"]\nmix = 2\nstep = 50'), "solvent")
    (both,) = (x for name, x in found.items() if "dioxane" in name and "MeOH" in name)
    assert both == pytest.approx((found["dioxane"] + found["MeOH"]) / 2)


def test_a_replay_is_told_nothing_of_the_lab_that_published_its_substrates():
    screens = coupling_screens()
    wells = {
        lab: sum(x["wells"] for x in shipped_knowledge(lab).screens) for lab in set(screens["lab"])
    }
    assert sum(wells.values()) == 2 * 14_929
    for _, screen in screens.iterrows():
        pair = f"{{ a = '{screen['electrophile']}', b = '{screen['nucleophile']}' }}"
        text = f"reaction.substrates = {pair}\n{FACTORS}"
        (real,), (replayed,) = sources(text), sources(f'lab.kind = "replay"\n{text}')
        others = shipped_knowledge(screen["lab"]).wells(Coupling(screen["nucleophile_class"]))
        assert replayed.wells == others < real.wells


def test_the_shipped_files_are_what_one_command_rebuilds(tmp_path):
    cli("prior-build", tmp_path)
    assert (tmp_path / shipped.NOTICE).read_text("utf-8") == shipped.shipped_text(shipped.NOTICE)
    built = json.loads((tmp_path / shipped.KNOWLEDGE).read_bytes())
    stored = json.loads(shipped.shipped_text(shipped.KNOWLEDGE))
    for new, old in zip(built["reagents"], stored["reagents"], strict=True):
        for labs, effect in new.pop("effects").items():
            assert effect == pytest.approx(old["effects"].pop(labs), abs=0.002)
        assert {**new, "effects": {}} == old
    assert built["screens"] == stored["screens"]


def test_effects_learnt_without_a_lab_do_not_move_with_its_yields(monkeypatch):
    from platewise_campaigns.datasets import couplings

    wells = couplings.coupling_table("wells.csv.gz").copy()
    theirs = wells["screen"].str.startswith("roche")
    wells.loc[theirs, "yield"] = np.random.default_rng(0).permutation(wells["yield"][theirs])
    read = couplings.coupling_table
    monkeypatch.setattr(couplings, "coupling_table", lambda x: wells if "wells" in x else read(x))
    changed, stored = (
        {
            labs: [one["effects"][labs] for one in json.loads(text)["reagents"]]
            for labs in ("every lab", "without roche")
        }
        for text in (prior_files()[shipped.KNOWLEDGE], shipped.shipped_text(shipped.KNOWLEDGE))
    )
    assert np.allclose(changed["without roche"], stored["without roche"], atol=0.002)
    assert not np.allclose(changed["every lab"], stored["every lab"], atol=0.1)


def test_init_suggests_reagents_and_check_names_one_that_is_lacking(tmp_path):
    said = cli("init", tmp_path, "--substrate", MORPHOLINE, "--substrate", HALIDE)
    assert "RuPhos beat the average in 3 of 4 published screens of secondary amines" in said
    campaign = Campaign.open(tmp_path)
    assert campaign.spec.reaction.substrates == {"halide": HALIDE, "amine": MORPHOLINE}
    assert not campaign.check().warnings and "lacks" not in cli("check", tmp_path)
    edit(tmp_path, '"RuPhos",', "")
    assert "ligand lacks RuPhos, which beat" in cli("check", tmp_path)
    edit(tmp_path, '"XPhos",', '"XPhos", "RuPhos Pd G3",')
    assert "lacks" not in " ".join(json.loads(cli("check", tmp_path, "--json"))["suggestions"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--substrate", "CCO", "--substrate", "CC(=O)O"], "only for Pd C-N and Suzuki"),
        (["--substrate", "c1cc"], "substrate 1"),
        (["--kind", "suzuki", "--example", "amide"], "give one"),
    ],
)
def test_init_refuses_what_it_cannot_suggest_for(tmp_path, options, message):
    assert message in cli("init", tmp_path / "new", *options, fails=True)
    assert not (tmp_path / "new").exists()


def test_a_shortlist_needs_no_campaign():
    assert shortlist({"kind": "suzuki"}).reagents["ligand"][0].name == "XPhos"
    assert shortlist({"kind": "amide coupling"}) is None
    with pytest.raises(PlatewiseError, match="did you mean 'kind'"):
        shortlist({"knid": "suzuki"})


def test_the_manual_has_a_valid_example():
    page = (Path(__file__).parents[3] / "docs" / "priors.md").read_text("utf-8")
    assert len(sources(re.search(r"```toml\n(.*?)```", page, re.S)[1])) == 2
