import re
from pathlib import Path

import pytest

from mapmatch.experiments import Scenario, bundled_scenarios, load_scenario
from mapmatch.experiments.reference import refreshed
from mapmatch.experiments.scenario_files import as_toml, load_match_settings, resolved_tables
from mapmatch.validation import all_keys
from roadnets import InputError

SMALLEST = '[network]\nsource = "helsinki"\n'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mine.toml"


@pytest.mark.parametrize("name", bundled_scenarios())
def test_a_bundled_scenario_says_what_it_shows_and_survives_being_written(name, file):
    assert len(bundled_scenarios()[name].split()) > 5
    resolved = resolved_tables(load_scenario(name))
    file.write_text(as_toml(resolved), "utf-8")
    assert resolved_tables(load_scenario(file)) == resolved


def test_a_file_from_notepad_reads_like_a_clean_one(file):
    file.write_bytes(("\ufeff" + SMALLEST + "[matchers]\nthreshold = 7\n").replace("\n", "\r\n").encode())
    scenario = load_scenario(file)
    assert (scenario.name, scenario.network.source, scenario.matchers[0].threshold) == ("mine", "helsinki", 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST + "[gnss]\ninterval = 4", "gnss.interval: unknown key. Did you mean `interval_s`?"),
        (SMALLEST + "[drives]\ninterval_s = 4", "Did you mean `gnss.interval_s`?"),
        (SMALLEST + "seed = 4", "network.seed: unknown key. Did you mean `seed`"),
        (
            SMALLEST + "[[matchers]]\ntreshold = 4",
            "matchers.0.treshold: unknown key. Did you mean `threshold`?",
        ),
        (SMALLEST + "[drives]\nzzz = 4", "The keys here are count, length_m"),
        ('[netwrk]\nsource = "helsinki"', "Did you mean `network`?"),
        ("", 'network: give exactly one of source, place and bbox, such as source = "helsinki"'),
        ('network = "helsinki"', 'network: should be a table, not "helsinki"'),
        (SMALLEST + "[gyro]\nrate_hz = -1", "gyro.rate_hz: should be greater than or equal to 0.01, not -1"),
        (SMALLEST + '[gnss]\npreset = "city"', 'gnss.preset: should be "open", "phone"'),
        (SMALLEST + "[gnss]\nsigma_m = nan", "gnss.sigma_m: should be a finite number"),
        (SMALLEST + "[gnss]\npreset = urban", "line 4, column 10). Text needs straight quotes"),
        ('[network]\nsource = "C:\\maps\\a.pbf"', "single quotes"),
        ("version = 2\nnovelty = 1", "version: 2 is newer than 1. Upgrade mapmatch"),
        (SMALLEST + '[[matchers]]\nlabel = "a"\n' * 2, "2 have the label 'a'"),
        (SMALLEST + '[[matchers]]\nscorer = "os:abort"', "may not name code"),
        (SMALLEST + '[sweep]\nmatchers.scorer = ["fnn", "os:abort"]', "may not name code"),
    ],
)
def test_a_mistake_gets_one_line_with_the_file_the_key_and_the_fix(file, text, message):
    file.write_text(text)
    with pytest.raises(InputError, match=f"^{re.escape(str(file))}: [^\n]*{re.escape(message)}[^\n]*$"):
        load_scenario(file)


def test_a_missing_or_binary_file_is_named(file):
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        load_scenario("papre")
    file.write_bytes(SMALLEST.encode("utf-16"))
    with pytest.raises(InputError, match="UTF-8"):
        load_scenario(file)


def test_paths_start_from_the_file_but_in_changes_from_the_working_folder(file):
    file.write_text(
        'network.source = "a.pbf"\nmatchers = [{scorer = "b.json"}]\nsweep.scorer = ["bp", "c.json"]'
    )
    scenario = load_scenario(file)
    assert scenario.network.source == str(file.with_name("a.pbf"))
    assert scenario.matchers[0].scorer == str(file.with_name("b.json"))
    assert scenario.sweep.varied() == {"scorer": ["bp", str(file.with_name("c.json"))]}
    assert load_scenario(file, ["source=a.pbf"]).network.source == str(Path.cwd() / "a.pbf")


def test_changes():
    changes = ["gnss.preset=canyon", "interval_s = 10", "threshold=7", "matchers.1.scorer=my:Scorer", "gyro="]
    scenario = load_scenario("paper", [*changes, "place=10115", "gamma=3", "sweep.decoder=[route,pointwise]"])
    assert (scenario.gnss.sigma_m, scenario.gnss.interval_s, scenario.gyro) == (11, 10, None)
    assert [entry.scorer for entry in scenario.matchers[:3]] == ["fnn", "my:Scorer", "fnn-paper"]
    assert {entry.threshold for entry in scenario.matchers} == {7}
    assert (scenario.training.threshold, scenario.training.gamma) == (6.5, 3)
    assert (scenario.network.place, scenario.network.source) == ("10115", None)
    assert scenario.sweep.varied() == {"decoder": ["route", "pointwise"]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("seed", "write KEY=VALUE"),
        ("gnss.sigma=3", "Did you mean `sigma_m`?"),
        ("gnns.sigma_m=3", "Did you mean `gnss`?"),
        ("seed.x=3", "unknown key"),
        ("preset=open", "gnss.preset or gyro.preset"),
        ("matchers.9.scorer=bp", "numbered 0 to 4"),
        ("count=many", 'drives.count: should be a whole number, not "many"'),
    ],
)
def test_a_wrong_change(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_scenario("paper", [change])


def test_the_threshold_follows_the_training_unless_it_is_given():
    matchers = [{}, {"threshold": 5}, {"retrain": False}, {"scorer": "a.json"}]
    scenario = load_scenario("paper", {"training.threshold": 10, "matchers": matchers})
    assert [scenario.threshold_of(entry) for entry in scenario.matchers] == [10, 5, 6.5, 6.5]


def test_labels_tell_matchers_apart():
    matchers = [
        {},
        {"radius_m": 30},
        {"scorer": "bp"},
        {"scorer": "bp"},
        {"label": "mine", "scorer": "fuzzy"},
    ]
    labels = load_scenario("paper", {"matchers": matchers}).labels()
    assert labels == ["fnn, route", "fnn, route, radius_m=30.0", "bp, route #3", "bp, route #4", "mine"]


def test_settings_for_matching_need_one_ready_matcher_and_no_network(file):
    file.write_text("[[matchers]]\nthreshold = 7.5\n")
    settings = load_match_settings(file)
    assert (settings.matcher.threshold, settings.network) == (7.5, None)
    with pytest.raises(InputError, match="there are 5"):
        load_match_settings("paper")
    with pytest.raises(InputError, match="yet to be trained"):
        load_match_settings("threshold-sweep")


def test_the_reference_is_current_and_explains_every_key():
    assert [path for path, field in all_keys(Scenario) if not field.description] == []
    page = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text("utf-8")
    assert page == refreshed(page), "Run: python -m mapmatch.experiments.reference docs/scenarios.md"
