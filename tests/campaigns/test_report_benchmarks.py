from platewise.cli.benchmarks.reporting import report_size, report_truth


def test_a_report_is_made_and_measured():
    assert 0.05 < report_size(results=50).data["megabytes"] < 6


def test_planted_faults_and_true_effects_are_compared():
    data = report_truth(seeds=1).data
    assert data["finds row B at 0% of its yield"] == [1.0]
    assert 0 < data["error of a level's effect, points"][0] < 15
