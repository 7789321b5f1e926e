"""Jobs that follow each other on a card share a worker, and nothing else about them changes."""

import json
import os
import signal

import pytest

from harness import eventually, is_alive


def job(workload, **fields):
    return {"workload": workload, "size": "small", **fields}


def run(cli, jobs, *arguments, status=0):
    (cli.home / "suite.json").write_text(json.dumps({"jobs": jobs}))
    return cli.json("run", "--suite", "./suite.json", *arguments, status=status)["jobs"]


def workers_of(node):
    """A letter for the process of each measurement, in their order."""
    letters = {}
    return "".join(letters.setdefault(pid, chr(ord("a") + len(letters))) for pid in node.openers())


def outcomes(jobs):
    return [each["verdict"] or each["error"]["code"] for each in jobs]


def test_one_worker_makes_inputs_ahead_where_no_timing_could_suffer(cli, node):
    names = ["noise", "svo", "rle", "transfer", "banks"]
    jobs = run(cli, list(map(job, names)))
    assert [each["workload"] for each in jobs] == names and set(outcomes(jobs)) == {"correct"}
    assert workers_of(node) == "aaaaa"
    # `rle` times its own inputs, and `transfer` is timed on the host's memory.
    assert node.made_ahead() == {"svo", "transfer"}
    assert all(each["setup"]["inputs_s"] > 0 < each["setup"]["reference_s"] for each in jobs)
    assert not any(each["telemetry"]["other_processes"] or each["remarks"] for each in jobs)


def test_the_daemon_shares_too_in_the_order_in_which_runs_take_turns(node, serve):
    daemon = serve()
    node.card(0, hung=True)
    blocker = daemon.post("/jobs", job("noise"), 202)
    eventually(node.is_hanging)
    runs = [daemon.post("/runs", {"jobs": [job(name), job("noise", cache="warm")]}, 202)
            for name in ("transfer", "banks")]
    node.card(0, hung=False)
    jobs = [daemon.wait(blocker)] + [each for one in runs for each in daemon.wait(one)["jobs"]]
    assert [each["id"] for each in sorted(jobs, key=lambda one: one["started_at"])] == [
        1, 2, 4, 3, 5]
    assert workers_of(node) == "abbbb" and not daemon.workers()
    assert all(each["verdict"] == "correct" and each["preview_sha256"] for each in jobs)


def test_nothing_is_made_ahead_on_a_card_that_shares_the_hosts_memory(cli, node):
    node.cards(1, shares_host_memory=True)
    run(cli, [job("noise"), job("banks")])
    assert (workers_of(node), node.made_ahead()) == ("aa", set())


def test_nothing_is_made_ahead_while_a_job_waits_for_the_cpu(node, serve):
    daemon = serve("--allow-faults")
    daemon.post("/jobs", job("noise", device="cpu", fault="hang"), 202)
    assert daemon.wait(daemon.post("/runs", {"jobs": [job("noise"), job("banks")]}, 202))["passed"]
    assert (workers_of(node), node.made_ahead()) == ("ab", set())


def test_a_fault_a_soak_and_another_file_each_get_a_worker_of_their_own(cli, node):
    (cli.home / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    from_file = {"params": {"scene": "a.obj"}}
    jobs = run(cli, [job("noise"), job("noise", fault="crash"), job("noise", soak_s=0.1),
                     job("banks"), job("svo", **from_file), job("polygons", **from_file)], status=3)
    assert outcomes(jobs) == ["correct", "crashed"] + 4 * ["correct"]
    assert workers_of(node) == "abcdee"


@pytest.mark.parametrize("sickness, outcome, status", [
    ({"wrong": True}, "wrong", 1), ({"failing": True}, "device_error", 3),
    ({"ecc_uncorrected": 1}, "correct", 1)])
def test_a_worker_that_met_trouble_gets_no_other_job(cli, node, sickness, outcome, status):
    node.cards(1, later=sickness)
    assert outcomes(run(cli, [job("noise"), job("banks")], status=status)) == [outcome] * 2
    assert workers_of(node) == "ab"


def test_a_crash_in_the_work_for_the_next_job_fails_neither(cli, node):
    node.host(crashes_ahead=True)
    first, second = run(cli, [job("noise"), job("banks")])
    assert outcomes([first, second]) == ["correct"] * 2 and workers_of(node) == "abc"
    assert "run again alone" in first["remarks"][0] and "signal 9" in first["remarks"][0]
    assert not first["earlier_medians_s"] and not second["remarks"]


def test_a_job_that_dies_alone_too_has_crashed(node, serve):
    daemon = serve()
    node.cards(1, later={"hung": True})
    posted = daemon.post("/runs", {"jobs": [job("noise"), job("banks")]}, 202)
    for count in 1, 2:
        eventually(lambda: node.is_hanging() and len(node.openers()) == count)
        (node.root / "hanging").unlink()
        if count == 2:
            daemon.post(f"/jobs/{posted['jobs'][1]['id']}/cancel")
        os.kill(node.openers()[-1], signal.SIGKILL)
    assert outcomes(daemon.wait(posted)["jobs"]) == ["crashed", "cancelled"]


def test_each_job_has_its_own_time_limit(cli, node):
    node.cards(1, later={"hung": True}, after_launches=15)
    jobs = run(cli, [job("noise"), job("banks", timeout_s=1), job("noise", cache="warm")], status=3)
    assert outcomes(jobs) == ["correct", "timeout", "correct"] and workers_of(node) == "aab"
    assert jobs[1]["last_stage"] == "timing"


@pytest.mark.parametrize("cancelled, expected, workers", [
    (0, ["cancelled", "correct", "correct"], "abb"),
    (1, ["correct", "cancelled", "correct"], "ab")])
def test_cancelling_a_job_leaves_the_others_alone(node, serve, cancelled, expected, workers):
    daemon = serve()
    node.cards(1, later={"hung": True})
    posted = daemon.post("/runs", {"jobs": [job("noise"), job("transfer"), job("banks")]}, 202)
    eventually(lambda: node.is_hanging() and node.made_ahead())
    daemon.wait(daemon.post(f"/jobs/{posted['jobs'][cancelled]['id']}/cancel"))
    node.card(0, later={})
    assert outcomes(daemon.wait(posted)["jobs"]) == expected and workers_of(node) == workers


def test_a_worker_whose_next_job_never_comes_leaves_the_card(node, serve):
    daemon = serve()
    node.cards(1, later={"hung": True})
    posted = daemon.post("/runs", {"jobs": [job("noise"), job("banks")]}, 202)
    eventually(node.is_hanging)
    daemon.post(f"/jobs/{posted['jobs'][1]['id']}/cancel")
    node.card(0, later={})
    assert outcomes(daemon.wait(posted)["jobs"]) == ["correct", "cancelled"]
    eventually(lambda: not is_alive(node.openers()[0]))


def test_another_process_gets_the_card_between_two_jobs(cli, node, serve):
    daemon = serve("--lock-dir", "locks")
    node.cards(1, later={"hung": True})
    posted = daemon.post("/runs", {"jobs": [job("noise"), job("banks"), job("transfer")]}, 202)
    eventually(node.is_hanging)
    with cli.start("run", "banks", "--size", "small", "--lock-dir", "locks") as other:
        assert "waiting for GPU-" in other.stderr.readline()
        node.card(0, later={})
        assert other.wait() == 0
    assert daemon.wait(posted)["passed"] and workers_of(node) == "abcc"


def test_a_job_that_looks_slower_is_measured_again_in_a_new_worker(cli, node):
    jobs = [job("noise"), job("banks")]
    run(cli, jobs[1:], "--db", "h.db", "--repeat", 5)
    (node.root / "opened").unlink()
    node.card(0, speed={"banks": 0.5})
    slower = run(cli, jobs, "--db", "h.db", status=4)[1]
    assert slower["earlier_medians_s"]
    assert workers_of(node) == "aa" + "bcdefghijk"[:len(slower["earlier_medians_s"])]


def test_only_the_same_rays_through_the_same_scene_share_an_answer(cli, node):
    changes = [{}, {"view_distance": 150}, {"seed": 2}, {"roll": 1}]
    jobs = run(cli, [job("svo"), *(job("rle", params=change) for change in changes)])
    assert [each["setup"]["reference_cached"] for each in jobs] == [False, True] + 3 * [False]


def test_a_preview_is_drawn_only_for_someone_to_see(cli, node):
    tiny = ("run", "banks", "--size", "small")
    assert cli.json(*tiny)["jobs"][0]["preview_sha256"] is None
    for wish in ("--db", "h.db"), ("--preview", "p.png"):
        assert cli.json(*tiny, *wish)["jobs"][0]["preview_sha256"]
