import re
from pathlib import Path

from tests.bench import cli


def test_the_example_in_the_manual_runs_as_written(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    cli(*re.search(r"`platewise (init [^`]+)`", page)[1].split())
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    printed = capsys.readouterr().out
    assert "Get plate 2" in printed
    assert "600 is outside" in printed
