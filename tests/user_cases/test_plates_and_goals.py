"""Faults that users of other optimizers met with large spaces, real plates and real goals."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from platewise import Campaign, PlatewiseError
from platewise.cli import app


def labels(name, count):
    return f"[factors.{name}]\nlabels = {[f'{name}{n}' for n in range(count)]}\n"


HEAT = '[factors.temperature]\nvalues = [40, 60, 80, 100]\nunit = "°C"\n'


def start(folder, *tables):
    (folder / "campaign.toml").write_text("\n".join([*tables, "[targets.yield]"]), encoding="utf-8")
    return Campaign.open(folder)


def run(campaign, measure, plates):
    frames = []
    for _ in range(plates):
        plate = campaign.propose()
        frames.append(wells := plate.to_frame())
        results = wells[["well"]].assign(**{"yield": wells.apply(measure, axis=1)})
        campaign.ingest(results, plate=plate.number)
    return frames


def number(level):
    return int(level.lstrip("abcdefghijklmnopqrstuvwxyz"))


def test_twelve_factors_of_ten_levels_with_exclusions(tmp_path):
    names = "abcdefghijkl"
    rules = [f'[[forbid]]\na = ["a0", "a9"]\n{name} = ["{name}9"]' for name in names[1:]]
    campaign = start(tmp_path, "[plate]\nsize = 96", *(labels(n, 10) for n in names), *rules)
    wells = pd.concat(run(campaign, lambda w: sum(number(w[n]) for n in names) / 1.1, 2))
    assert len(wells.drop_duplicates(list(names))) == 192
    nines = wells[list(names[1:])].map(number).eq(9).any(axis=1)
    assert nines.any() and not (nines & wells["a"].isin(["a0", "a9"])).any()


def test_forty_thousand_combinations_and_two_ranges(tmp_path):
    factors = map(labels, "abcd", (20, 20, 10, 10))
    ranges = "[factors.x]\nrange = [1, 3]\nstep = 0.25\n[factors.y]\nrange = [0.1, 0.7]\nstep = 0.1"
    wells = pd.concat(run(start(tmp_path, *factors, ranges), lambda w: 20 * w["x"] + w["y"], 2))
    assert set(wells["x"]) == {1 + n / 4 for n in range(9)}
    assert set(wells["y"]) == {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}
    assert wells["x"][50:].mean() > 2.5


@pytest.mark.parametrize("rule", ["", 'same = ["temperature"]'])
@pytest.mark.parametrize("best", [40, 100])
def test_the_optimizer_picks_one_temperature_for_the_plate(tmp_path, rule, best):
    factors = labels("a", 20), labels("b", 20), labels("c", 20), HEAT
    campaign = start(tmp_path, f"[plate]\nsize = 16\n{rule}", *factors)
    plates = run(campaign, lambda w: 70 - abs(w["temperature"] - best) + number(w["a"]), 5)
    used = [wells["temperature"].unique().tolist() for wells in plates]
    assert all(len(one) == 1 for one in used)
    assert used[0] != used[1] and used[-1] == [best]


def test_one_solvent_a_row_and_eight_ligand_stocks(tmp_path):
    plate = "[plate]\nsize = 96\nmax_levels = { ligand = 8 }"
    solvent = labels("solvent", 12) + 'per = "row"'
    campaign = start(tmp_path, plate, labels("ligand", 20), labels("base", 8), solvent)
    plates = run(campaign, lambda w: 3 * number(w["ligand"]) + 3 * number(w["solvent"]), 3)
    for wells in plates:
        assert len(wells) == 96 and wells["ligand"].nunique() <= 8
        assert wells.groupby(wells["well"].str[0])["solvent"].nunique().eq(1).all()
    assert plates[0]["ligand"].value_counts().tolist() == [12] * 8
    assert plates[0]["solvent"].nunique() == 8
    assert plates[2]["yield_predicted"].mean() > 60  # the space's mean is 45


@pytest.mark.parametrize(
    ("plate", "named"),
    [
        ("max_stocks = 1", "max_stocks = 1"),
        ('same = ["solvnet"]', "did you mean 'solvent'"),
        ('size = 96\nformat = 96\nempty = ["A1"]', "95 wells are left by empty"),
        (
            "max_levels = { ligand = 1 }\n"
            'controls = [{ condition.ligand = "ligand0" }, { condition.ligand = "ligand1" }]',
            "controls (item 2) cannot hold together with max_levels (ligand = 1)",
        ),
        (
            "controls = [{ condition.temperature = 40 }]\n"
            "pinned = [{ condition.temperature = 60 }]",
            "pinned (item 1) cannot hold together with one temperature per plate",
        ),
    ],
)
def test_impossible_rules_are_named(tmp_path, plate, named):
    tables = [f"[plate]\n{plate}", labels("ligand", 4), labels("solvent", 3), HEAT]
    (tmp_path / "campaign.toml").write_text("\n".join(tables) + "[targets.yield]", "utf-8")
    result = CliRunner().invoke(app, ["check", str(tmp_path)])
    assert result.exit_code != 0
    assert named in f"{result.exception} {result.stderr}"


def test_own_descriptors_must_cover_every_ligand_and_are_then_used(tmp_path):
    angles = {f"ligand{n}": 100 + 7 * n % 20 * 5 for n in range(20)}
    rows = ["Name;Cone angle (°);source", *(f"{n};{x},5;DFT" for n, x in angles.items())]
    tables = labels("ligand", 20) + 'descriptors = "dft.csv"', labels("base", 2)
    (tmp_path / "dft.csv").write_text("\n".join(rows[:-1]), encoding="utf-8")
    with pytest.raises(PlatewiseError, match=r"factors\.ligand: its descriptors lack ligand19"):
        start(tmp_path, *tables)
    (tmp_path / "dft.csv").write_text("\n".join(rows), encoding="utf-8")
    campaign = start(tmp_path, *tables)
    truth = pd.DataFrame({"ligand": list(angles), "base": "base0", "yield": list(angles.values())})
    truth["yield"] -= 100
    campaign.ingest(truth[:12])
    unseen = campaign.predict(truth[12:])
    assert unseen["yield_predicted"].corr(unseen["yield"]) > 0.9


def test_one_report_of_bad_structures_and_enantiomers_stay_distinct(tmp_path):
    good = ["salt,[Cs+].[Cs+].[O-]C([O-])=O", "R,C[C@@H](N)C(=O)O", "S,C[C@H](N)C(=O)O", "EtOH,CCO"]
    bad = ["open ring,C1CC", "five bonds,C(C)(C)(C)(C)C", "ethanol,OCC"]
    table = '[factors.additive]\nsubstances = "list.csv"'
    (tmp_path / "list.csv").write_text("\n".join(["name,smiles", *good, *bad]), encoding="utf-8")
    with pytest.raises(PlatewiseError, match="has 3 problems") as caught:
        start(tmp_path, table)
    assert all(name in str(caught.value) for name in ("open ring", "five bonds", "ethanol"))
    (tmp_path / "list.csv").write_text("\n".join(["name,smiles", *good]), encoding="utf-8")
    campaign = start(tmp_path, table)
    assert set(campaign.propose(preview=True).to_frame()["additive"]) == {"salt", "R", "S", "EtOH"}
    campaign.ingest(pd.DataFrame({"additive": ["R", "S"] * 3, "yield": [90, 5, 92, 6, 88, 4]}))
    r, s = campaign.predict(pd.DataFrame({"additive": ["R", "S"]}))["yield_predicted"]
    assert r > 75 and s < 20


def test_cost_is_computed_and_a_new_price_needs_no_experiment(tmp_path):
    def with_price(price):
        rows = f"name,smiles,Price (EUR)\ncheap,CP(C)C,1\ndear,CCP(CC)CC,{price}\npoor,P,5"
        (tmp_path / "ligands.csv").write_text(rows, encoding="utf-8")
        ligand = '[factors.ligand]\nsubstances = "ligands.csv"\n[factors.loading]\nvalues = [1, 2]'
        return start(tmp_path, ligand, '[cost]\nunit = "EUR"\ntimes = { ligand = "loading" }')

    campaign = with_price(10)
    (wells,) = run(campaign, lambda w: {"cheap": 50, "dear": 90, "poor": 9}[w["ligand"]], 1)
    prices = wells["ligand"].map({"cheap": 1, "dear": 10, "poor": 5})
    assert wells["cost"].tolist() == (prices * wells["loading"]).tolist()
    assert campaign.status().plates[0].state == "complete"
    assert {seen.target for seen in campaign.history().observations} == {"yield"}
    front = [(one.condition["ligand"], one.mean) for one in campaign.status().front]
    assert front == [("dear", {"yield": 90, "cost": 10}), ("cheap", {"yield": 50, "cost": 1})]

    assert with_price(0.5).results()["cost"].min() == 0.5
    shown = CliRunner().invoke(app, ["status", str(tmp_path)]).stdout
    assert "Pareto front" in shown and "yield 90%, cost 0.5 EUR" in shown
    status = json.loads(CliRunner().invoke(app, ["status", str(tmp_path), "--json"]).stdout)
    assert [one["mean"] for one in status["front"]] == [{"yield": 90, "cost": 0.5}]


def test_two_of_six_solvents_in_a_ratio(tmp_path):
    solvent = '[factors.solvent]\nlabels = ["A", "B", "C", "D", "E", "F"]\nmix = 2\nstep = 10'
    campaign = start(tmp_path, "[plate]\nsize = 384", solvent)
    written = ["A/B 30:70", "B/A 70:30", "b:a (7:3)", "C/D 100:0", "D/C 0:100", "C"]
    campaign.ingest(pd.DataFrame({"solvent": written, "yield": [80, 81, 82, 10, 11, 12]}))
    assert campaign.results()["solvent"].tolist() == ["A/B 30:70"] * 3 + ["C"] * 3
    wells = campaign.propose().to_frame().set_index("solvent")["yield_predicted"]
    assert len(wells) == wells.index.nunique() == 6 + 15 * 9 - 2
    assert not {"A/B 30:70", "C"} & set(wells.index)
    assert wells["A/B 40:60"] > wells["B/C 50:50"] > wells["C/D 90:10"]
