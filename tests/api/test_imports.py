"""POST /imports."""

import base64
import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from results import WRONG, confirmed, result, results, send
from samples import TINY_ARGUMENTS

PNG = b"\x89PNG\r\n\x1a\n and so on"


@pytest.fixture
def receiver(mock, serve):
    return serve()


def test_what_run_prints_joins_the_same_series(cli, serve):
    daemon = serve("--device", "cpu")
    printed = cli("run", *TINY_ARGUMENTS, "--device=cpu", "--db=own.db", "--format=json").stdout
    body = ("\ufeff" + printed.replace("\n", "\r\n")).encode()
    (job,) = daemon.request("POST", "/imports", 200, body).json()["jobs"]
    (sent,) = json.loads(printed)["jobs"]
    assert {key for key in job if job[key] != sent[key]} == {"imported_at", "preview_sha256"}
    assert daemon.get("/jobs/1") == job
    assert daemon.job(job["workload"], params=job["params"])["series_id"] == job["series_id"]


def test_an_import_is_idempotent_by_uuid(receiver):
    jobs = results(3)
    first = receiver.post("/imports", {"jobs": jobs[:2] + jobs[:1], "suite": "quick"})
    assert first["imported"] == 2 and first["jobs"][0] == first["jobs"][2]
    changed = {**result(5), "uuid": jobs[0]["uuid"].upper()}
    again = receiver.post("/imports", {"jobs": [changed, jobs[1]]})
    assert (again["imported"], again["run_id"], again["jobs"]) == (0, None, first["jobs"][:2])
    assert receiver.post("/imports", {"jobs": jobs})["imported"] == 1
    assert [(run["suite"], run["summary"]["jobs"]) for run in receiver.get("/runs")["runs"]] == [
        (None, 1), ("quick", 2)]


def test_one_bad_job_refuses_all_and_is_named(receiver):
    for fields, words in [
        ({"uuid": None}, "'uuid'"), ({"state": "running"}, "'state'"),
        ({"finished_at": "2026-02-30T00:00:00Z"}, "'finished_at'"), ({"rate": None}, "'rate'"),
        ({"timing": {"median_s": 0}}, "'timing.median_s'"), ({"labels": {"a": [1]}}, "'labels'"),
        ({"device": {"kind": "gpu"}}, "'device.name'"), ({"verdict": "fine"}, "'verdict'"),
        ({"check": WRONG["check"]}, "mismatches"), ({"preview_sha256": "../a"}, "'preview_sha256'"),
        ({"earlier_medians_s": ["1"]}, "'earlier_medians_s'"), ({"state": "error"}, "'error'"),
    ]:
        refusal = receiver.post("/imports", {"jobs": [result(), result() | fields]}, 400)
        assert "jobs[1]" in refusal["error"]["message"] and words in refusal["error"]["message"]
    for body in "", "[]", "{}", '{"jobs": [1]}', '{"jobs": [':
        receiver.request("POST", "/imports", 400, body)
    assert "5000" in receiver.post("/imports", {"jobs": [{}] * 5001}, 413)["error"]["message"]
    assert receiver.get("/jobs")["jobs"] == receiver.get("/series")["series"] == []


def test_jobs_are_judged_by_the_receiver_in_order_of_their_ends(receiver):
    jobs = results(5) + [confirmed(90, comparison={"outcome": "same"}, id=77, series_id=88)]
    newest = receiver.post("/imports", {"jobs": jobs[::-1]})["jobs"][0]
    assert (newest["id"], newest["series_id"], newest["comparison"]["outcome"]) == (6, 1, "slower")


def test_a_late_import_rewrites_nothing(receiver):
    late = results(30, 200)
    job = send(receiver, *results(6))
    stored = receiver.post("/imports", {"jobs": late})["jobs"]
    assert stored[0]["comparison"]["outcome"] == "faster"
    assert receiver.get(f"/jobs/{job['id']}") == job
    assert receiver.get("/series/1")["latest"]["job_id"] == job["id"]


def test_times_become_utc_and_future_ones_are_clamped(receiver):
    job = send(receiver, result(finished_at="2020-01-01T01:30:00.25+01:30"))
    assert (job["finished_at"], job["clamped_from"]) == ("2020-01-01T00:00:00.250Z", None)
    job = send(receiver, result(finished_at="2999-01-01T00:00:00Z", created_at="2998-01-01"))
    assert job["created_at"] == job["finished_at"] == job["imported_at"]
    assert job["clamped_from"] == "2999-01-01T00:00:00.000Z"


def test_a_newer_clients_fields_and_workloads_are_no_error(receiver):
    job = result(workload="unheard-of", novelty=[1])
    job["device"]["novelty"] = True
    reply = receiver.post("/imports", {"jobs": [job], "novelty": {}})
    assert "novelty" not in reply["jobs"][0] and reply["jobs"][0]["series_id"] == 1


def test_failed_jobs_arrive_without_a_speed(receiver):
    error = {"code": "timeout", "message": "too slow"}
    reply = receiver.post("/imports?gate=1", {
        "jobs": [result(**WRONG), result(state="error", verdict=None, error=error)]}, 422)
    assert [(job["rate"], job["timing"]) for job in reply["jobs"]] == [(None, None)] * 2
    assert [item["kind"] for item in receiver.get("/overview")["attention"]] == ["wrong", "error"]


def test_a_dry_run_judges_and_stores_nothing(receiver):
    reply = receiver.post("/imports?dry_run=1", {"jobs": results(6)})
    assert (reply["summary"]["same"], reply["imported"]) == (1, 0)
    assert receiver.get("/jobs")["jobs"] == receiver.get("/fleet")["groups"] == []


def test_pictures_come_along_and_must_be_what_they_claim(receiver):
    def body(content, named):
        sha256 = hashlib.sha256(named).hexdigest()
        return {"jobs": [result(preview_sha256=sha256, diff_sha256=sha256, **WRONG)],
                "previews": {sha256: base64.b64encode(content).decode()}}

    receiver.post("/imports", body(PNG, b"another"), 400)
    receiver.post("/imports", body(b"<html>", b"<html>"), 400)
    receiver.post("/imports", body(PNG, PNG))
    for name in "preview", "diff":
        assert receiver.request("GET", f"/jobs/1/{name}.png", 200).content == PNG
    tag = receiver.request("GET", "/jobs/1/preview.png").headers["ETag"]
    for known, status, content in (f'"other", W/{tag}', 304, b""), ('"other"', 200, PNG):
        reply = receiver.request("GET", "/jobs/1/preview.png", status, None,
                                 {"If-None-Match": known})
        assert (reply.content, reply.headers["ETag"]) == (content, tag)


@pytest.mark.parametrize("fields, words", [
    ({"compared": 0}, "'check.compared'"), ({"compared": -5}, "'check.compared'"),
    ({"launches": 0}, "'check.launches'"), ({"max_error": 0.2, "bound": 0.1}, "'check.max_error'"),
    ({"max_error": 0.2, "mode": "exact"}, "'check.max_error'"), ({"bound": "1"}, "'check.bound'"),
    ({"first_mismatch": {"index": 3}}, "'check.first_mismatch'")])
def test_a_check_must_bear_out_the_verdict_correct(receiver, fields, words):
    job = result()
    job["check"].update(fields)
    assert words in receiver.post("/imports", {"jobs": [job]}, 400)["error"]["message"]


def test_errors_within_the_bound_or_under_invariants_are_correct(receiver):
    for fields in {"mode": "bounded", "bound": 0.2}, {"mode": "unordered", "bound": 0}:
        job = result()
        job["check"].update(fields, max_error=0.2)
        assert send(receiver, job)["verdict"] == "correct"


def test_numbers_and_unknown_members_come_back_exactly(receiver):
    reals = [0.1, 1 / 3, 2.2250738585072014e-08, 1e22, 0.30000000000000004]
    job = result(params={"step": 0.0148, "seed": 2 ** 63 - 1}, metrics={"x": 5e-324})
    job["timing"].update(samples_s=reals, novelty={"a": [1]})
    stored = receiver.get(f"/jobs/{send(receiver, job)['id']}")
    assert all(stored[key] == job[key] for key in ("params", "metrics", "timing"))


def nested(depth):
    return "[" * depth + "]" * depth


def test_nesting_has_a_limit(receiver):
    most = receiver.get("/health")["limits"]["json_depth"] - 4
    body = json.dumps({"jobs": [result(setup={"deep": "here"})]})
    for depth in most + 1, 2000, 5000:
        refusal = receiver.request("POST", "/imports", 400, body.replace('"here"', nested(depth)))
        assert "nested more than 32 deep" in refusal.json()["error"]["message"]
    receiver.request("POST", "/imports", 200, body.replace('"here"', nested(most)))


def test_what_was_stored_deeper_can_be_read(mock, serve, cli):
    daemon = serve("--db", "a.db")
    send(daemon, result(setup={"deep": "here"}))
    with closing(sqlite3.connect(cli.home / "a.db")) as database, database:
        database.execute("UPDATE job_details SET result = replace(result, '\"here\"', ?)",
                         [nested(2000)])
    assert json.dumps(daemon.get("/jobs")["jobs"][0]["setup"]).count("[") == 2000


def test_a_reply_of_many_megabytes_arrives_whole(receiver):
    job = result()
    job["timing"]["samples_s"] = [0.00123456789012345] * 100_000
    jobs = [{**job, "uuid": str(number)} for number in range(28)]
    reply = receiver.fetch("POST", "/api/v1/imports", json.dumps({"jobs": jobs}))
    assert reply.status_code == 200 and len(reply.content) > 48 << 20
    assert reply.json()["jobs"][-1]["timing"] == job["timing"]
