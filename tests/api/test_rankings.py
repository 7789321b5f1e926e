"""Rankings, sweeps and the queue in the daemon's order; and scenes as they were seen."""

from datetime import timedelta

import pytest

from harness import MockWorker
from results import DOUBTFUL, START, WRONG, moment, result, send
from samples import TINY


def rank(daemon, *jobs):
    return daemon.get(f"/runs/{send(daemon, *jobs)['run_id']}/rankings")


def test_a_runs_ranking_takes_every_repeat_and_keeps_what_failed(serve):
    rounds = [(100, 120), (130, 121), (132, 119)]
    [contest] = rank(
        serve(),
        *(result(rate, variant=name) for rates in rounds for name, rate in zip("ab", rates)),
        result(500, variant="c"), result(variant="c", **WRONG),
        result(50, variant="d", **DOUBTFUL))["contests"]
    assert [(each["variant"], each["status"], each["rank"]) for each in contest["contenders"]] == [
        ("a", "correct", 1), ("b", "correct", 2), ("d", "doubtful", 3), ("c", "wrong", None)]
    assert contest["lead"]["change"] == pytest.approx(130 / 120 - 1)


def test_a_named_contest_ranks_workloads_by_time_and_each_scene_by_itself(serve):
    def entry(workload, median_s, scene="cave", contest="drawing", **params):
        job = result(1 / median_s, workload=workload, params={"scene": scene, **params},
                     labels={"contest": contest}, setup={"upload_bytes": 1000 * median_s})
        return {**job, "rate": {"value": median_s, "unit": f"{workload}/s"}}

    cave, wood = rank(
        serve(), entry("rays", 4, depth=3), entry("quads", 2, method="a"),
        entry("quads", 1, method="b"), {**entry("dots", 1), **WRONG}, entry("rays", 1, "wood"),
        entry("quads", 5, "wood"), entry("rays", 4, contest="other", depth=3))["contests"]
    assert cave["name"] == wood["name"] == "drawing" and cave["lead"]["change"] == pytest.approx(1)
    assert [(each["workload"], each["upload_bytes"], each["results"], each["share_of_best"])
            for each in cave["contenders"]] == [
        ("quads", 1000, 1, 1), ("quads", 2000, 1, 0.5), ("rays", 4000, 1, 0.25),
        ("dots", 1000, 0, None)]
    assert [(each["rate"], each["unit"]) for each in wood["contenders"]] == [
        (1, "launches/s"), (pytest.approx(0.2), "launches/s")]


def test_a_sweep_has_its_axes_its_failed_points_and_its_winner(serve):
    daemon = serve()
    found = rank(daemon, *(
        result(block + 1000 * (unroll == 2), tuning={"unroll": unroll, "block": block},
               **(WRONG if (block, unroll) == (256, 2) else {}))
        for block in (256, 64, 128) for unroll in (1, 2)))
    [sweep] = found["sweeps"]
    assert sweep["axes"] == [{"name": "block", "values": [64, 128, 256]},
                             {"name": "unroll", "values": [1, 2]}]
    assert sweep["is_tuning"] and sweep["best"]["tuning"] == {"block": 128, "unroll": 2}
    assert [point["status"] for point in sweep["lines"][0]["points"]].count("wrong") == 1

    found = rank(daemon, *(result(params={"octaves": octaves}, variant=variant)
                           for octaves in (0, 4) for variant in "ab"))
    [sweep] = found["sweeps"]
    assert (sweep["is_tuning"], len(sweep["lines"]), len(found["contests"])) == (False, 2, 2)
    assert daemon.get("/runs")["runs"][0]["swept"] == ["octaves"]
    assert rank(daemon, *(result(params={"x": n, "y": n}) for n in (1, 2)))["sweeps"] == []


def test_the_historys_ranking_keeps_to_the_main_branch_and_marks_old_and_wrong_results(serve):
    daemon = serve()
    send(daemon, result(900, variant="old", finished_at=moment(START - timedelta(days=120))),
         result(100), result(999, labels={"branch": "topic"}), result(200, variant="broken"),
         result(variant="broken", **WRONG), result(workload="alone"))
    [contest] = daemon.get("/rankings")["contests"]
    assert [(each["variant"], each["rate"], each["is_old"]) for each in contest["contenders"]] == [
        ("grid", 100, False), ("old", 900, True), ("broken", None, False)]
    assert daemon.get("/rankings?q=alone")["contests"] == []


def test_the_queue_is_listed_as_it_then_runs(serve, cli):
    worker = MockWorker(cli)
    worker.hold()
    daemon = serve()
    runs = [daemon.post("/runs", {**TINY, "repeat": count}, 202) for count in (3, 1, 2)]
    worker.await_requests(1)
    listed = [job["id"] for job in daemon.get("/queue")["jobs"]]
    assert [job["id"] for job in daemon.get("/queue?limit=2&cursor=2")["jobs"]] == listed[2:4]
    worker.release()
    jobs = [job for run in runs for job in daemon.wait(run)["jobs"]]
    assert listed == [job["id"] for job in sorted(jobs, key=lambda job: job["started_at"])]
    assert listed != sorted(listed) and daemon.wait(runs[0])["request"]["repeat"] == 3


def test_a_scene_is_replaced_deleted_and_run_only_as_it_was_seen(serve, cli):
    MockWorker(cli)
    daemon = serve()

    def change(method, status, data=None, query="", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return daemon.request(method, f"/scenes/a{query}", status, data,
                              {**named, **daemon.own_token()}).json()
    first = change("PUT", 201, b"voxels 1", If_None_Match="*")["sha256"]
    change("PUT", 200, b"voxels 1", If_None_Match="*")
    change("PUT", 409, b"voxels 2", If_None_Match="*")
    change("PUT", 422, b"heights 2", "?holds=voxels")
    assert daemon.get("/scenes/a")["sha256"] == first
    second = change("PUT", 200, b"voxels 2", If_Match=f'"{first}"')["sha256"]
    change("PUT", 409, b"voxels 3", If_Match=f'"{first}"')
    change("DELETE", 409, If_Match=f'"{first}"')
    job = {"workload": "svo", "size": "small", "params": {"scene": "a"}}
    assert daemon.post(f"/jobs?scene_sha256={first}", job, 409)["error"]["code"] == "changed"
    daemon.post(f"/jobs?scene_sha256={second}&wait=60", job)
    change("DELETE", 200, If_Match=f'"{second}"')
