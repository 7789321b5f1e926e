"""Series, compare, the fleet, the overview and events."""

import json
import sqlite3
from contextlib import closing

import pytest

from harness import eventually
from results import DOUBTFUL, UNHEALTHY, WRONG, confirmed, result, results, send


@pytest.fixture
def history(mock, serve):
    return serve()


def test_a_series_is_the_same_work_on_the_same_model(history):
    other_model = {"kind": "gpu", "name": "Other GPU", "uuid": "GPU-f"}
    jobs = [result(), result(params={"octaves": 4.0}, card="GPU-b", driver="2"),
            result(variant="direct"), result(device=other_model),
            result(device={**other_model, "mig_profile": "1g.10gb"}),
            result(params={"octaves": 5}), result(cache="warm"), result(revision=99)]
    stored = history.post("/imports", {"jobs": jobs})["jobs"]
    assert [job["series_id"] for job in stored] == [1, 1, 2, 3, 4, 5, 6, 7]

    def listed(query):
        return [series["id"] for series in history.get(f"/series?{query}")["series"]]

    assert listed("work=1") == [1, 2, 3, 4] and listed("variant=Direct") == [2]
    assert listed("model=other%20gpu") == [3, 4] and listed("workload=svo") == []
    assert listed(f"limit=2&cursor={history.get('/series?limit=3')['next']}") == [4, 5]


def test_a_series_shows_its_step_and_driver_but_no_spike(history):
    before = [result(100 + i % 3 / 10) for i in range(20)]
    before += [result(60), result(**WRONG), result(10, **DOUBTFUL)] + results(20)
    send(history, *before, *results(20, 95, driver="2.0"))
    series = history.get("/series/1")
    (change,) = series["change_points"]
    assert (change["job_id"], change["change"]) == (44, pytest.approx(-0.05, abs=0.002))
    (software,) = series["software_changes"]
    assert (software["job_id"], software["driver"]) == (44, {"from": "1.0", "to": "2.0"})
    assert len(series["points"]) == series["total"] == 63 and len(series["levels"]) == 2
    thinned = history.get("/series/1?points=4")["points"]
    assert [point["status"] for point in thinned].count("wrong") == 1 and len(thinned) == 7
    assert sum(point["count"] for point in thinned) == 63
    assert min(point["low"] for point in thinned if point["status"] == "good") == 60


def test_levels_lie_among_their_points_and_a_short_one_keeps_a_point(history):
    send(history, *results(5, 110, card="GPU-b"), *results(95), *results(4, 90))
    series = history.get("/series/1?points=2")
    assert [level["rate"] for level in series["levels"]] == pytest.approx([100, 90])
    assert [change["change"] for change in series["change_points"]] == [pytest.approx(-0.1)]
    assert [(point["rate"], point["count"]) for point in series["points"]][-1] == (90, 4)


def test_a_series_is_filtered_by_card_label_and_time(history):
    send(history, result(finished_at="2020-05-01T12:00:00Z"), result(card="GPU-b"),
         result(labels={"branch": "a=b"}))
    for query, ids in [("card=gpu-B", [2]), ("label=branch=a=b", [3]), ("to=2020-05-01", [1]),
                       ("from=2020-05-01T12:00:01Z", [2, 3]), ("to=2019-01-01", []),
                       ("card=GPU-a0", [1, 3]), ("card=GPU-f", [])]:
        assert [point["job_id"] for point in history.get(f"/series/1?{query}")["points"]] == ids
    assert history.get("/series/1")["earlier"] is None
    assert "'from'" in history.get("/series/1?from=May", 400)["error"]["message"]
    history.get("/series/2", 404)


def test_a_very_long_series_comes_newest_part_first(mock, serve, cli):
    daemon = serve("--db", "long.db")
    send(daemon, result())
    daemon.stop()
    with closing(sqlite3.connect(cli.home / "long.db")) as database, database:
        database.execute(
            "WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted"
            " WHERE n < 100002) INSERT INTO points"
            " SELECT 1, n, 1, 1, 0, 0, iif(n <= 3, 50, 100), 0, 0, 0, 0, 0, 0, NULL, 0, NULL, NULL,"
            " NULL FROM counted")
        database.execute("DELETE FROM digests")
    daemon = serve("--db", "long.db")
    newest = daemon.get("/series/1?points=5")
    assert (newest["total"], newest["change_points"]) == (100000, [])
    rest = daemon.get(f"/series/1?to={newest['earlier']}")
    assert ([point["rate"] for point in rest["points"]], rest["earlier"]) == ([50] * 3, None)


def test_compare_sets_runs_commits_drivers_and_cards_side_by_side(history):
    send(history, *results(5, labels={"commit": "abc1234ff"}), result(variant="direct"))
    send(history, *results(5, 90, card="GPU-b", driver="2.0", labels={"commit": "def5678ff"}))
    for a, b in [("1", "run:2"), ("ABC1234", "commit:def"), ("driver:1.0", "2.0"),
                 ("GPU-a", "card:gpu-b"), ("job:1", "label:commit=def5678ff")]:
        reply = history.get(f"/compare?a={a}&b={b}")
        assert reply["rows"][0]["outcome"] == "slower" and reply["change"] == pytest.approx(-0.1)
    unmatched = history.get("/compare?a=1&b=2")["rows"][1]
    assert (unmatched["variant"], unmatched["b"]) == ("direct", None)
    assert "GPU-a0 or GPU-b" in history.get("/compare?a=1&b=gpu-", 400)["error"]["message"]
    assert "'b'" in history.get("/compare?a=1", 400)["error"]["message"]
    assert "commit 'fff'" in history.get("/compare?a=1&b=fff", 404)["error"]["message"]


def test_compare_takes_a_commit_whole_or_by_a_start_that_only_it_has(history):
    send(history, *(result(labels={"commit": commit}) for commit in ("c1", "c10", "c20", "c21")))
    assert history.get("/compare?a=c1&b=c10")["rows"][0]["a"]["results"] == 1
    assert "c20 or c21" in history.get("/compare?a=c1&b=c2", 400)["error"]["message"]


def test_compare_calls_no_change_without_knowing_the_noise(history):
    send(history, result(), result(90))
    assert history.get("/compare?a=job:1&b=job:2")["rows"][0]["outcome"] == "inconclusive"


@pytest.mark.parametrize("spike, later", [(0, 1), (1, 1), (2, 2), (3, 1), (3, 4), (4, 2)])
def test_compare_agrees_with_the_gate_after_a_short_baseline_with_a_spike(history, spike, later):
    rates = [100, 100.2, 99.9, 100.1]
    rates.insert(spike, 130)
    send(history, *(result(rate, labels={"commit": "aaa"}) for rate in rates))
    send(history, *(confirmed(70 + i / 10, labels={"commit": "bbb"}) for i in range(later)))
    gate = history.get("/jobs/6")["comparison"]
    (row,) = history.get("/compare?a=commit:aaa&b=commit:bbb")["rows"]
    assert (row["outcome"], row["threshold"]) == (gate["outcome"], gate["threshold"])
    assert row["outcome"] == "slower"


def test_the_fleet_names_outliers_the_unhealthy_and_the_silent(history):
    send(history, *(result(100 + card / 10, f"GPU-{card}") for card in range(8)),
         result(80, "GPU-5107", labels={"host": "node9"}), result(card="GPU-1", **UNHEALTHY),
         result(card="GPU-01d", finished_at="1970-01-01T00:05:00Z"),
         result(50, "GPU-cab", power_limit_w=300))
    fleet = history.get("/fleet")
    assert (fleet["outliers"], fleet["unhealthy"], fleet["silent"]) == (
        ["GPU-5107", "GPU-cab"], ["GPU-1"], ["GPU-01d"])
    group, = fleet["groups"]
    assert (group["power_limit_w"], group["cards"][-1]["power_limit_w"]) == (700, 300)
    assert (group["cards"][0]["uuid"], group["cards"][-2]["host"]) == ("GPU-7", "node9")
    assert len(history.get("/fleet?silent_after_s=60")["silent"]) == 11
    assert history.get("/fleet?model=other")["groups"] == []


def test_the_fleet_names_cards_that_are_wrong_or_slower_than_they_were(history):
    late = result(card="GPU-b", **WRONG)
    send(history, *results(5), confirmed(96), result(card="GPU-b"), result(card="GPU-c"))
    send(history, late, result(card="GPU-c", finished_at="2020-01-01", **WRONG))
    fleet = history.get("/fleet")
    assert (fleet["slower"], fleet["wrong"], fleet["outliers"]) == (
        ["GPU-a0"], ["GPU-b", "GPU-c"], [])


def test_the_overview_has_each_workloads_latest(history):
    assert history.get("/overview")["workloads"] == []
    send(history, result(finished_at="2020-01-01", **UNHEALTHY), result(variant="direct"),
         result(7, workload="svo"))
    overview = history.get("/overview")
    assert [(row["name"], row["series_count"], row["series"]["sparkline"])
            for row in overview["workloads"]] == [("noise", 2, [100]), ("svo", 1, [7])]
    assert overview["attention"] == []
    assert len(history.get("/overview?since=2019-01-01")["attention"]) == 1
    send(history, result(7, workload="svo"), result(1, workload="svo", variant="plain"))
    assert history.get("/overview")["workloads"][1]["series"]["sparkline"] == [7, 7]


def open_events(daemon):
    connection = daemon.connect()
    connection.request("GET", "/api/v1/events")
    return connection.getresponse()


def test_events_follow_a_job_and_end_with_the_daemon(history):
    with closing(open_events(history)) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        events = (json.loads(line[6:]) for line in stream if line.startswith(b"data: "))
        assert next(events) == {"type": "hello"}
        history.post("/jobs", {"workload": "noise"}, 202)
        job = {"type": "job", "id": 1, "run_id": 1}
        assert [next(events) for _ in range(5)] == [
            {**job, "state": "queued"}, {**job, "state": "running"},
            {"type": "progress", "id": 1, "stage": "timing", "fraction": 0.5},
            {**job, "state": "done"}, {"type": "run", "id": 1}]
        history.stop()
        assert list(events) == []


def test_event_streams_are_limited_and_freed_on_hanging_up(history):
    limit = history.get("/health")["limits"]["event_streams"]
    streams = [open_events(history) for _ in range(limit)]
    history.get("/events", 429)
    for stream in streams:
        stream.close()
    eventually(lambda: history.fetch("HEAD", "/api/v1/events").status_code == 200)
