"""Each format gives the same plate, and a damaged file gives no other."""

import io
import random
import zipfile
from pathlib import Path

import pytest

from platewise import PlatewiseError
from platewise_agent.tables import read_bytes, read_table
from platewise_campaigns.benchmarks.peaks import reports
from tests.chromatograms import ASSAY, awaiting, chemstation, read, run, values

LAYOUTS = Path(__file__).with_name("layouts")
WELLS = run(400, 0, 800, 100)
FILES = {
    "openlynx": reports.openlynx(WELLS, points=3),
    "labsolutions": reports.labsolutions(WELLS, lambda peak: ""),
    "chemstation": "".join(chemstation(well, minute=n) for n, well in enumerate(WELLS)),
    "targetlynx": (LAYOUTS / "targetlynx.txt").read_text(encoding="utf-8"),
}


@pytest.fixture(scope="module")
def campaign():
    compounds = {
        "product": {"time": 1, "label": "amide"},
        "standard": {"time": 1.5, "label": "biphenyl"},
    }
    return awaiting(
        4, targets={"yield": {}}, results={"peaks": {"yield": ASSAY}, "compounds": compounds}
    )


def refusal(campaign, data, **options):
    with pytest.raises(PlatewiseError) as caught:
        read(campaign, data, **options)
    return str(caught.value)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("name", ["labsolutions.txt", "targetlynx.txt", "chemstation.txt"])
def test_compounds_that_the_report_names(name):
    campaign, names = (
        awaiting(4, targets={"yield": {}}),
        {"product": "amide", "standard": "biphenyl"},
    )
    found = read(campaign, (LAYOUTS / name).read_bytes(), peaks={"yield": ASSAY | names})
    assert values(found) == [40, 0, 80, 10][: 1 if "chem" in name else 4]


def test_a_report_without_names_asks_for_times_and_takes_them():
    campaign, data = awaiting(4, targets={"yield": {}}), (LAYOUTS / "openlynx.rpt").read_bytes()
    said = refusal(campaign, data, peaks={"yield": ASSAY | {"product": "amide"}})
    assert "OpenLynx report that never names 'amide'" in said and "retention time" in said
    times = {"product": "0.95", "standard": "1.4 min"}
    assert values(read(campaign, data, peaks={"yield": ASSAY | times})) == [40, 0, 80, 10]
    assert 'measure = "area %"' in refusal(campaign, data)


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_as_windows_saves_them(campaign, format, encoding):
    data = FILES[format].replace("\n", "\r\n").encode(encoding)
    assert values(read(campaign, data)) == [40, 0, 80, 10]


def test_decimal_commas_and_other_separators(campaign):
    text = FILES["labsolutions"]
    for changed in (
        text.replace(".", ",").replace("R,T", "R.T"),
        text.replace("\t", ","),
        FILES["targetlynx"].replace(".", ","),
    ):
        assert values(read(campaign, changed)) == [40, 0, 80, 10]


@pytest.mark.parametrize("format", FILES)
def test_a_report_cut_anywhere_is_refused_or_lacks_whole_wells(campaign, format):
    text, refused = FILES[format], 0
    ends = [at + 1 for at, letter in enumerate(text) if letter == "\n"]
    for end in [*ends, *random.Random(0).sample(range(1, len(text)), 100)]:
        try:
            found = values(read(campaign, text[:end]))
        except PlatewiseError:
            refused += 1
        else:
            assert found == [40, 0, 80, 10][: len(found)], text[:end][-200:]
    assert refused > 100
    assert "line " in refusal(
        campaign, text[: text.rindex("1000" if "Quant" in text else "1.5") + 2]
    )


@pytest.mark.parametrize("format", FILES)
def test_a_garbled_report_is_refused_or_read_right(campaign, format):
    """One digit for another cannot be seen, so the damage here is of other kinds."""
    draw, lines, refused = random.Random(1), FILES[format].splitlines(keepends=True), 0
    for _ in range(150):
        at, changed = draw.randrange(len(lines)), list(lines)
        cut = draw.randrange(len(line := lines[at]))
        junk = draw.choice(["@@", "\0", "é}", "{x", "[?]", "nan", "§" * 500])
        changed[at] = draw.choice(["", line * 2, junk + "\n", line[:cut] + junk + line[cut:]])
        try:
            found = read(campaign, "".join(changed))
        except PlatewiseError:
            refused += 1
            continue
        truth = dict(zip(("A1", "A2", "A3", "A4"), (40, 0, 80, 10), strict=True))
        assert all(r.value in (None, truth[name]) for name, r in found.items()), (line, changed[at])
    assert refused > 25


def test_a_folder_or_zip_with_a_file_for_each_well(campaign, tmp_path):
    files = {"run/SEQUENCE.TXT": b"a log\n", "run/A1.D/DAD1A.ch": b"\0\1"}
    for minute, well in enumerate(reversed(WELLS)):
        files[f"run/{well.name}.D/Report.TXT"] = chemstation(well, minute=minute).encode("utf-16")
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    assert [result.value for _, result in campaign.review(tmp_path, 1).changes] == [10, 80, 0, 40]
    found = read(campaign, zipped(files))
    assert values(found) == [10, 80, 0, 40]  # as they were run
    assert found["A1"].chromatograms[0].place == "run/A1.D/Report.TXT, line 1"
    assert "A2.D/Report.TXT: is empty" in refusal(
        campaign, zipped(files | {"run/A2.D/Report.TXT": b""})
    )
    assert "damaged" in refusal(campaign, zipped(files)[:-30])
    assert "mixes the formats" in refusal(campaign, zipped(files | {"x.rpt": FILES["openlynx"]}))


def test_the_first_detector_is_read_and_named_unless_another_is_asked_for():
    campaign = awaiting(
        4, results={"compounds": {"product": {"time": 1}, "standard": {"time": 1.5}}}
    )
    text = FILES["chemstation"]
    assert values(read(campaign, text)) == [40, 0, 80, 10]
    [note] = campaign.review(read_bytes(text.encode(), "report"), 1).notes
    assert note.startswith("Areas are those of 'DAD1 A, Sig=254,4")
    assert values(read(campaign, text, detector="210")) == [25, 0, 66.7, 5.3]
    assert "no detector called '360'" in refusal(campaign, text, detector="360")
    assert "area % needs every peak" in refusal(campaign, FILES["targetlynx"])


@pytest.mark.parametrize(
    ("name", "export"),
    [
        ("a.lcd", "ASCII file"),
        ("a.D/DAD1A.ch", "Report.TXT"),
        ("a.raw/_FUNC001.DAT", "(.rpt)"),
        ("a.mzML", "RT and area"),
    ],
)
def test_raw_data_is_named_as_such(tmp_path, name, export):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0\0")
    with pytest.raises(PlatewiseError, match="raw instrument data") as caught:
        read_table(tmp_path / name.partition("/")[0])
    assert export in str(caught.value)


def test_positions_that_could_be_misread(campaign):
    numbered = FILES["openlynx"].replace("1:A,", "1:")
    assert "--map for numbered vials" in refusal(campaign, numbered)
    vials = {f"1:{n}": f"A{5 - n}" for n in (1, 2, 3, 4)}
    assert read(campaign, numbered, map=vials)["A4"].value == 40
    moved = chemstation(WELLS[0], sample="A3")
    assert "either could be its well" in refusal(campaign, moved)
    assert [*read(campaign, moved, columns={"well": "sample name"})] == ["A3"]
    assert [*read(campaign, moved, columns={"well": "position"})] == ["A1"]


def test_limits(campaign):
    assert "5,000 injections" in refusal(campaign, "[SAMPLE]\n{\n}\n" * 5001)
    assert "12 deep" in refusal(campaign, "[SAMPLE]\n{\n" + "[A]\n{\n" * 100_000)
    crowded = WELLS[0]._replace(peaks=WELLS[0].peaks * 101)
    assert "300 peaks" in refusal(campaign, reports.openlynx([crowded]))
    bomb = bytearray(zipped({"a.txt": b"x"}))
    at = bomb.index(b"PK\1\2") + 24  # the size that it says it unpacks to
    bomb[at : at + 4] = (300 << 20).to_bytes(4, "little")
    assert "250 MB" in refusal(campaign, bytes(bomb))
