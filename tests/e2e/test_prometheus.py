"""The counts in `fovea serve`'s metrics, as Prometheus's own parser and server read them."""

import subprocess
from pathlib import Path

import pytest
from acted import CAR, DOOR, LOT, ODD, TILL, Scene, walk
from prometheus_client.parser import text_string_to_metric_families
from rest import TOKEN, serve, until, write_file
from servers import Prometheus, find_program, needs, self_signed
from toy import patch_finder

from scenes import standing, write_script


def scrape(server, metric):
    """By the values of the labels after `stream` and `pipeline`."""
    families = text_string_to_metric_families(server.ask("GET", "/metrics").body.decode())
    samples = [sample for family in families for sample in family.samples if sample.name == metric]
    found = {tuple(sample.labels.values())[2:]: sample.value for sample in samples}
    assert len(found) == len(samples)
    return found


def test_counters_start_at_zero_for_the_labels_that_can_come(tmp_path):
    steps = [
        "input",
        {"infer": {"model": patch_finder(tmp_path)}},
        {"boxes": {"labels": ["red", "blue"]}},
        "track",
        {"lines": DOOR["lines"] | {"directions": [ODD, "out"], "only": ODD}},
        {"zones": TILL["zones"] | {"objects": "red"}},
        {"alert": {"name": "crowd", "zone": "till", "more_than": 3}},
    ]
    with serve(tmp_path, write_file(tmp_path, "main", steps)) as server:
        crossings = scrape(server, "fovea_crossings_total")
        assert crossings == {("door", ODD, "red"): 0, ("door", ODD, "blue"): 0}
        assert scrape(server, "fovea_entries_total") == {("till", "red"): 0}
        assert scrape(server, "fovea_alerts_total") == {("crowd", ""): 0}


def test_counts_go_by_direction_and_label_and_unknown_is_not_zero(tmp_path):
    scene = Scene(tmp_path)
    file = write_file(tmp_path, "main", [*scene.steps, "track", DOOR, TILL, LOT])
    with serve(tmp_path, file) as server, scene:
        assert scrape(server, "fovea_occupancy") == {}
        frames = [[*objects, CAR] for objects in walk()]
        scene.play(frames[:6])
        until(lambda: len(scrape(server, "fovea_crossings_total")) == 4)
        assert set(scrape(server, "fovea_crossings_total").values()) == {0}
        scene.play(frames[6:] + frames[-1:] * 40)
        until(lambda: scrape(server, "fovea_occupancy") == {("till",): 1, ("lot",): 1})
        crossings = scrape(server, "fovea_crossings_total")
        assert {key: n for key, n in crossings.items() if n} == {("door", "in", "person"): 1}
        assert scrape(server, "fovea_bays_free") == {("lot",): 1}
        assert scrape(server, "fovea_bay_occupied") == {("lot", "A1"): 1, ("lot", "A2"): 0}
        scene.go_dark()
        until(lambda: scrape(server, "fovea_occupancy") == {})
        assert scrape(server, "fovea_bay_occupied") == {}
        assert scrape(server, "fovea_crossings_total") == crossings


def test_endless_labels_make_few_series_and_lose_no_count(tmp_path):
    rows = [[standing(20 + 50 * i, 400, label=f"p{j}-{i}") for i in range(12)] for j in range(10)]
    frames = [objects for row in rows for objects in [row] * 10 + [[]] * 20]
    write_script(tmp_path / "scene.txt", frames, 1)
    steps = [{"replay": {"path": "scene.txt"}}, "track", TILL]
    with serve(tmp_path, write_file(tmp_path, "main", steps)) as server:
        server.wait_for("main", "finished")
        entries = scrape(server, "fovea_entries_total")
    assert (len(entries), sum(entries.values()), entries["till", "(other)"]) == (101, 120, 20)


@needs("prometheus")
def test_prometheus_scrapes_it_over_tls_and_sees_the_first_crossing(tmp_path):
    stem, scene = self_signed(tmp_path / "server"), Scene(tmp_path)
    door = {"lines": DOOR["lines"] | {"name": ODD, "objects": "person"}}
    file = write_file(tmp_path, "main", [*scene.steps, "track", door, TILL, LOT])
    (tmp_path / "token").write_text(TOKEN)
    job = {
        "scheme": "https",
        "tls_config": {"ca_file": f"{stem}.pem"},
        "authorization": {"credentials_file": str(tmp_path / "token")},
    }
    options = "--tls-cert", "server.pem", "--read-token-file", "token"
    with (
        serve(tmp_path, file, *options) as server,
        scene,
        Prometheus(tmp_path, f"127.0.0.1:{server.port}", **job).start() as prometheus,
    ):
        until(lambda: prometheus.query("fovea_crossings_total == 0"), 60)
        scene.play(walk())
        ((labels, rise),) = until(
            lambda: prometheus.query("increase(fovea_crossings_total[1m]) > 0")
        )
        assert (labels["name"], labels["direction"], labels["label"]) == (ODD, "in", "person")
        assert rise >= 1
        until(lambda: prometheus.query('fovea_occupancy{name="till"} == 1'))

        server.trusted, server.headers = f"{stem}.pem", {"Authorization": f"Bearer {TOKEN}"}
        text = server.ask("GET", "/metrics").body
    promtool = Path(find_program("prometheus")).with_name("promtool")
    if not promtool.exists():
        pytest.skip("this prometheus came without promtool, so the metrics were not linted")
    subprocess.run([promtool, "check", "metrics"], input=text, check=True)
