import gzip

import pandas as pd
import pytest

from platewise import PlatewiseError
from tests.bench import cli
from tests.dosed import EVAPORATING, campaign_in
from tests.unattended import csv_for, drop, start, yields

pytest.importorskip("ord_schema")

from ord_schema import datasets, validations
from ord_schema.proto import dataset_pb2
from ord_schema.proto.reaction_pb2 import (
    Analysis,
    PressureConditions,
    ProductMeasurement,
    ReactionRole,
    Volume,
    Wavelength,
)
from ord_schema.proto.reaction_pb2 import ReactionInput as Input

from platewise import export_ord, read_ord
from platewise_adapters.notebooks.ord import files

WHO = ("A. Chemist", "chemist@example.org")
COLUMNS = ["ligand", "base", "temperature", "yield"]


def valid(path):
    dataset = datasets.load_dataset(path, as_dataset=True)
    assert not validations.validate_message(dataset, raise_on_error=False).errors
    return dataset


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    campaign = start(tmp_path_factory.mktemp("ord"))
    drop(campaign, "plate-001.csv", csv_for(campaign.propose(), [72.3, "<5", "failed", 0]))
    campaign.step()
    return campaign


def published(path, rows, **extra):
    """Records as others write them: own keys, other SMILES spellings, stocks and kelvins."""

    def compound(value, role="REAGENT", kind="SMILES"):
        amount = {"moles": {"value": 1, "units": "MICROMOLE"}}
        return {
            "identifiers": [{"type": kind, "value": value}],
            "reaction_role": role,
            "amount": amount,
        }

    dataset = dataset_pb2.Dataset()
    for halide, ligand, percent in rows:
        dmso = compound("CS(C)=O", "SOLVENT")
        measured = {"type": "YIELD", "percentage": {"value": percent}, "analysis_key": "a"}
        dataset.reactions.add(
            inputs={
                "aryl halide": Input(components=[compound(halide), dmso]),
                "catalyst mix": Input(components=[compound(ligand), compound("[Pd]"), dmso]),
                "Base": Input(components=[compound("dbu", kind="NAME"), dmso]),
            },
            conditions={"temperature": {"setpoint": {"value": 353.15, "units": "KELVIN"}}},
            outcomes=[
                {"products": [{"measurements": [measured]}], "analyses": {"a": Analysis(**extra)}}
            ],
        )
    datasets.save_dataset(dataset, path)
    return path


@pytest.mark.parametrize("name", ["out.pb.gz", "out.pbtxt", "out.parquet"])
def test_an_export_is_valid_and_comes_back_as_it_was(campaign, tmp_path, name):
    who = ("--author", WHO[0], "--email", WHO[1], "--product", "c1ccccc1N")
    assert "3 records" in cli("export", campaign.folder, tmp_path / name, *who)
    first = valid(tmp_path / name).reactions[0]
    assert first.outcomes[0].products[0].measurements[0].type == ProductMeasurement.YIELD
    assert first.conditions.temperature.setpoint.value == campaign.results()["temperature"][0]
    other = start(tmp_path / "other")
    for _ in range(2):
        cli("ingest", other.folder, tmp_path / name)
    ours = campaign.results().dropna(subset="yield")
    assert other.results()[COLUMNS].values.tolist() == ours[COLUMNS].values.tolist()
    assert other.results()["yield_bound"].tolist() == ["", "below", ""]


def test_a_campaign_does_not_take_its_own_records_twice(campaign, tmp_path):
    export_ord(campaign, tmp_path / "out.pb", *WHO)
    with pytest.raises(PlatewiseError, match="no result that is new"):
        read_ord(campaign, tmp_path / "out.pb")
    with pytest.raises(PlatewiseError, match="--email"):
        export_ord(campaign, tmp_path / "out.pb")


def test_simulated_records_say_so_and_enter_no_real_campaign(tmp_path):
    simulated = start(tmp_path / "a", '[lab]\nkind = "virtual"')
    simulated.run(1)
    export_ord(simulated, tmp_path / "out.pb", *WHO)
    assert "simulated" in valid(tmp_path / "out.pb").name
    with pytest.raises(PlatewiseError, match="simulated"):
        read_ord(start(tmp_path / "b"), tmp_path / "out.pb")


def test_a_dosed_plate_has_its_amounts_in_order(tmp_path):
    from platewise import Campaign

    cli("init", tmp_path, "--example", "opentrons")
    campaign = Campaign.open(tmp_path)
    campaign.ingest(campaign.propose().to_frame()[["well"]].assign(**{"yield": 50.0}), plate=1)
    export_ord(campaign, tmp_path / "out.pb", *WHO)
    inputs = valid(tmp_path / "out.pb").reactions[0].inputs.values()
    assert sorted(one.addition_order for one in inputs) == list(range(1, len(inputs) + 1))
    amounts = [part.amount for one in inputs for part in one.components]
    assert {amount.WhichOneof("kind") for amount in amounts} == {"moles", "volume"}
    assert campaign.spec.dosing.scale in [amount.moles.value for amount in amounts]


def test_others_records_are_matched_by_structure(tmp_path):
    rows = [("Brc1ccccc1", "P(C)(C)C", 0.5), ("Brc1ccccc1", "P(CC)(CC)CC", 0.8)]
    campaign = start(tmp_path)
    cli("ingest", tmp_path, published(tmp_path / "in.pb.gz", rows))
    expected = [["PMe3", "DBU", 80, 0.5], ["PEt3", "DBU", 80, 0.8]]
    assert campaign.results()[COLUMNS].values.tolist() == expected


@pytest.mark.parametrize(
    ("second", "named"),
    [(("Clc1ccccc1", "CP(C)C", 9), "Clc1ccccc1"), (("Brc1ccccc1", "CCCP(C)C", 9), "CCCP")],
)
def test_records_of_other_reactions_are_not_pooled(tmp_path, second, named):
    file = published(tmp_path / "in.pb", [("Brc1ccccc1", "CP(C)C", 50), second])
    with pytest.raises(PlatewiseError, match=named):
        read_ord(start(tmp_path), file)
    cli("ord", file, "--out", tmp_path / "flat.csv")
    header, row, _ = (tmp_path / "flat.csv").read_text("utf-8-sig").splitlines()
    cells = dict(zip(header.split(","), row.split(","), strict=True))
    assert (cells["aryl halide"], cells["aryl halide solvent"]) == ("Brc1ccccc1", "CS(C)=O")
    assert (cells["temperature (°C)"], cells["yield"]) == ("80", "50%")


@pytest.mark.parametrize(("micromoles", "replicates"), [(1.05, True), (10, False)])
def test_records_with_other_amounts_are_no_replicates(tmp_path, micromoles, replicates):
    file = published(tmp_path / "in.pb", [("Brc1ccccc1", "CP(C)C", x) for x in (20, 80)])
    dataset = datasets.load_dataset(file, as_dataset=True)
    dataset.reactions[1].inputs["catalyst mix"].components[1].amount.moles.value = micromoles
    datasets.save_dataset(dataset, file)
    if replicates:
        assert len(read_ord(start(tmp_path), file).rows) == 2
    else:
        with pytest.raises(PlatewiseError, match=r"amounts of \[Pd\]"):
            read_ord(start(tmp_path), file)


def flattened(folder, rows, change):
    file = published(folder / "in.pb", rows)
    dataset = datasets.load_dataset(file, as_dataset=True)
    change(dataset.reactions)
    datasets.save_dataset(dataset, file)
    cli("ord", file, "--out", folder / "flat.csv")
    return pd.read_csv(folder / "flat.csv").drop(columns="reaction_id")


def test_a_table_keeps_all_that_tells_two_records_apart(tmp_path):
    def change(records):
        records[1].inputs["Base"].components[0].amount.moles.value = 2
        records[2].inputs["catalyst mix"].components[1].amount.moles.value = 0.1
        records[3].inputs["catalyst mix"].components[0].amount.moles.value = 0.1
        records[4].inputs["Base"].components[1].amount.volume.CopyFrom(
            Volume(value=1, units="LITER")
        )
        records[5].conditions.pressure.atmosphere.type = PressureConditions.Atmosphere.OXYGEN
        records[6].conditions.illumination.peak_wavelength.CopyFrom(
            Wavelength(value=450, units="NANOMETER")
        )
        records[7].inputs["Base"].addition_order = 3
        for record, grade in ((records[8], "5% Pd/C"), (records[9], "10% Pd/C")):
            record.inputs["catalyst mix"].components[1].identifiers.add(type="NAME", value=grade)
        # The same again, but in another unit and another well.
        same = records[10].inputs["Base"].components[0].amount.moles
        same.value, same.units = 0.001, same.MILLIMOLE
        records[10].setup.vessel.position = "B2"

    table = flattened(tmp_path, [("Brc1ccccc1", "CP(C)C", x) for x in range(11)], change)
    assert table.drop(columns="yield").duplicated().tolist() == [False] * 10 + [True]
    assert table["Base amount (µmol)"].tolist() == [1, 2, *[1] * 9]
    assert table["Base solvent amount"][3:5].tolist() == ["1 µmol", "1000000 µL"]
    with pytest.raises(PlatewiseError, match="pressure atmosphere oxygen"):
        read_ord(start(tmp_path), tmp_path / "in.pb")


def test_a_heading_means_the_same_in_every_row(tmp_path):
    def change(records):
        del records[1].inputs["Base"].components[0]  # a control, with the base's solvent alone
        records[2].inputs["base"].CopyFrom(records[2].inputs["Base"])
        del records[2].inputs["Base"]
        measured = records[2].outcomes[0].products[0].measurements
        measured.add(type="YIELD", percentage={"value": 9}, analysis_key="b")

    table = flattened(tmp_path, [("Brc1ccccc1", "CP(C)C", x) for x in (65, 0, 60)], change)
    assert table["Base"].fillna("").tolist() == ["dbu", "", "dbu"]
    assert set(table["Base solvent"]) == {"CS(C)=O"} and "yield" not in table
    assert table["yield by a"].tolist() == ["65%", "0%", "60%"]


def test_a_table_of_our_own_records_has_their_factors(campaign, tmp_path):
    export_ord(campaign, tmp_path / "out.pb", *WHO)
    cli("ord", tmp_path / "out.pb", "--out", tmp_path / "flat.csv")
    headings = list(pd.read_csv(tmp_path / "flat.csv"))
    assert headings[:4] == ["reaction_id", "base", "ligand", "temperature"] and len(headings) == 5


@pytest.mark.parametrize(("sealed_first", "solvents"), [(False, {"DMSO"}), (True, {"DMSO", "THF"})])
def test_an_evaporated_solvent_is_not_the_reactions(tmp_path, sealed_first, solvents):
    ligand, evaporate, base = EVAPORATING
    rest = [base, {"do": "seal"}, evaporate] if sealed_first else [evaporate, base]
    campaign = campaign_in(tmp_path, {"steps": [{**ligand, "solvent": "THF"}, *rest]})
    campaign.ingest(campaign.plate(1).to_frame()[["well"]].assign(**{"yield": 50.0}), plate=1)
    export_ord(campaign, tmp_path / "out.pb", *WHO)
    inputs = valid(tmp_path / "out.pb").reactions[0].inputs
    parts = [part for one in inputs.values() for part in one.components]
    found = {x.identifiers[0].value for x in parts if x.reaction_role == ReactionRole.SOLVENT}
    assert found == solvents
    assert (
        any("10 µL of THF" in x.details for x in inputs["ligand"].components[0].preparations)
        != sealed_first
    )


def test_an_isolated_yield_is_not_taken_for_an_assay_yield(tmp_path):
    campaign = start(tmp_path)
    with (tmp_path / "campaign.toml").open("a", encoding="utf-8") as file:
        file.write('measure = "assay yield"\n')
    rows = [("Brc1ccccc1", "CP(C)C", 50)]
    with pytest.raises(PlatewiseError, match="isolated"):
        campaign.ingest(
            read_ord(campaign, published(tmp_path / "in.pb", rows, is_of_isolated_species=True))
        )
    assert not yields(campaign)


@pytest.mark.parametrize("name", ["in.pb", "in.pb.gz", "in.pbtxt", "in.parquet"])
@pytest.mark.parametrize("data", [b"", b"well,yield\n", b"\xff" * 9, gzip.compress(b"x" * 99)[:-9]])
def test_a_broken_file_is_named(campaign, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PlatewiseError, match=name):
        read_ord(campaign, tmp_path / name)


def test_a_file_that_unpacks_past_the_limit_is_refused(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BINARY_BYTES", 1 << 20)
    (tmp_path / "in.pb.gz").write_bytes(gzip.compress(bytes(2 << 20)))
    with pytest.raises(PlatewiseError, match="more than 1 MB"):
        read_ord(campaign, tmp_path / "in.pb.gz")


def test_records_hold_the_reaction_of_each_well(tmp_path):
    products = {"DBU": "CCO", "Et3N": "CCN"}
    reaction = {
        "substrates": {"halide": "Brc1ccccc1", "amine": "C1COCCN1"},
        "product": "CCC",
        "products": [{"base": name, "product": smiles} for name, smiles in products.items()],
    }
    steps = [*EVAPORATING, {"add": "halide", "equivalents": 1, "stock": 1}]
    campaign = campaign_in(tmp_path, {"steps": steps}, reaction=reaction)
    frame = campaign.plate(1).to_frame()
    campaign.ingest(frame[["well"]].assign(**{"yield": [10, 20, 30, 40]}), plate=1)
    export_ord(campaign, tmp_path / "out.pbtxt", *WHO)
    for record, base in zip(valid(tmp_path / "out.pbtxt").reactions, frame["base"], strict=True):
        assert record.outcomes[0].products[0].identifiers[1].value == products.get(base, "CCC")
        for role, smiles in reaction["substrates"].items():
            one = record.inputs[role].components[0]
            assert (one.identifiers[1].value, one.reaction_role) == (smiles, ReactionRole.REACTANT)
        assert record.inputs["halide"].components[0].amount.moles.value == 10
