"""Slowdowns on histories as CI and fleets make them: what is found, blamed and accepted."""

import pytest

from nights import Nights, cause_of, outcomes
from results import DOUBTFUL


def test_rates_are_compared_in_one_unit(nights):
    nights.run(6)
    longer = nights.job()
    longer["timing"]["median_s"] *= 1.1
    assert outcomes(nights.send([longer])) == ["same"]
    less_work = nights.job(80, earlier_medians_s=[0.01], timing={"median_s": 0.01})
    comparison = nights.send([less_work])[0]["comparison"]
    assert comparison["outcome"] == "slower"
    assert comparison["baseline"]["rate"] == pytest.approx(100, rel=0.005)
    other_unit = {**nights.job(), "rate": {"value": 1, "unit": "Gsamples/s"}}
    message = nights.daemon.post("/imports", {"jobs": [other_unit]}, 400)["error"]["message"]
    assert "'Gsamples/s'" in message and "'samples/s'" in message and "jobs[0]" in message


def test_a_slowdown_names_its_first_commit_and_closes_when_reverted(nights):
    nights.run(8, [100, 101, 99])
    dip = nights.run(4, [94, 95, 93])
    assert set(outcomes(dip)) == {"slower"} and nights.slower_cards() == [0, 1, 2]
    alert, = nights.alerts()
    for cause in cause_of(dip[-1]), alert["cause"], nights.changes()[0]["cause"]:
        assert (cause["kind"], cause["also"], cause["last_good_commit"],
                cause["first_slow_commit"]) == ("commit", [], "c008", "c009")
    assert "c009" in nights.daemon.get(f"/jobs/{dip[-1]['id']}?gate=1", 422)["error"]["message"]
    assert outcomes(nights.run(1, [100])) == ["same"] and nights.slower_cards() == []
    assert "over" in nights.accept(dip[0], 400)["error"]["message"]
    assert [change["state"] for change in nights.changes()] == ["over", "gain"]
    assert outcomes(nights.run(1, [94])) == ["slower"]


def test_drift_adds_up_until_it_fails_and_can_be_accepted(nights):
    nights.noise = 0.003
    jobs = nights.send([nights.make(1, [100 * 0.999 ** i])[0] for i in range(120)])
    assert 15 < outcomes(jobs).index("slower") < 40 and set(outcomes(jobs[50:])) == {"slower"}
    change, = nights.changes()
    assert change["cause"]["kind"] == cause_of(jobs[-1])["kind"] == "drift"
    nights.accept(jobs[-1])
    assert outcomes(nights.run(3, [88.7]) + nights.run(1, [85])) == ["same"] * 3 + ["slower"]


def test_a_drift_that_a_fleet_shares_is_blamed_on_no_card(nights):
    nights.noise = 0.003
    nights.send([job for i in range(70) for job in nights.make(1, [100 * 0.9993 ** i] * 4)])
    assert [alert["cause"]["kind"] for alert in nights.alerts()] == ["drift"]


def test_an_acceptance_ends_with_its_slowdown(nights):
    nights.run(6)
    nights.accept(nights.run(2, [90])[0])
    nights.run(3)
    assert outcomes(nights.run(3, [90]) + nights.run(2)) == ["slower"] * 3 + ["same"] * 2
    assert [change["state"] for change in nights.changes()] == ["accepted", "gain", "over", "gain"]


def test_a_branch_is_judged_against_its_base_and_a_commit_against_itself(nights):
    nights.run(8)
    assert nights.judge(branch="fix", commit="f1") == "same"
    nights.run(1, [112])
    assert nights.judge(branch="new", commit="n1", base="c009") == "slower"
    nights.run(7, [112])
    assert nights.judge(branch="fix", commit="f1") == "same"
    assert nights.judge(branch="fix", commit="f2", base="c008") == "same"
    assert nights.judge(branch="other", commit="o1") == "slower"
    assert nights.judge(commit="c003") == nights.judge(commit="c003", branch="detached") == "same"
    nights.accept(nights.run(2, [90])[-1])
    assert {nights.judge(112, commit="c012") for _ in range(6)} == {"same"}
    assert nights.judge(90) == "same" and nights.slower_cards() == []


def test_a_branch_is_not_blamed_for_main_nor_excused_by_a_retry(nights):
    nights.run(6)
    nights.run(2, [90])
    assert nights.judge(90, branch="fix", commit="f1") == "same"
    assert nights.judge(90, branch="detached", commit="c007") == "slower", "as git bisect needs"
    jobs = [nights.one(80, branch="fix", commit=commit) for commit in ("f2", "f2", "f3")]
    assert outcomes(jobs) == ["slower"] * 3
    assert (cause_of(jobs[-1])["last_good_commit"], cause_of(jobs[-1])["first_slow_commit"]) == (
        "f1", "f2")


@pytest.mark.parametrize("merged_as", ["f2", "merge", "squashed"])
def test_an_acceptance_on_a_branch_reaches_main_only_with_its_commit(nights, merged_as):
    nights.run(6, [100, 103])
    nights.accept(nights.one(90, branch="fix", commit="f1"))
    assert nights.judge(92.7, 1, branch="fix", commit="f2") == "same"
    assert nights.judge(90, branch="other", commit="o1") == "slower"
    assert nights.judge(80, branch="fix", commit="f3") == "slower"
    merged = nights.one(90, commit=merged_as, base="f2" if merged_as == "merge" else None)
    if merged_as != "squashed":
        assert "meant" in merged["comparison"]["reason"]
        assert outcomes(nights.run(2, [90, 92.7])) == ["same"] * 4
    else:
        assert outcomes([merged]) == ["slower"]
        assert nights.alerts()[0]["cause"]["offered_note"] == "meant"


def test_main_and_master_are_one_and_each_further_branch_has_its_baseline(nights):
    nights.run(3, branch="master")
    nights.run(3)
    nights.run(8, [150], branch="develop")
    assert nights.judge(branch="master", commit="m") == "same"
    nights.daemon.request("PATCH", "/settings", 200, '{"main_branches": ["main", "develop"]}')
    assert nights.judge(150, branch="fix", commit="f", base="c010") == "same"
    assert nights.one(105, branch="develop", commit="d")["comparison"]["change"] < -0.29
    assert [alert["branch"] for alert in nights.alerts()] == ["develop"]
    assert nights.daemon.get("/series/1")["latest"]["rate"] == pytest.approx(100, rel=0.01)
    assert (len(nights.changes()), len(nights.changes("label=branch=develop"))) == (0, 1)


def test_a_failing_card_is_its_own_cause_and_its_acceptance_its_own(nights):
    nights.run(8, [100, 100])
    jobs = nights.run(10, [88, 100])
    change, = nights.changes()
    assert (change["cause"]["kind"], change["cause"]["card"]) == ("card", "GPU-0")
    assert change["cause"]["first_slow_commit"] is None and nights.slower_cards() == [0]
    nights.accept(jobs[0])
    assert outcomes(nights.run(2, [88, 88])) == ["same", "slower"] * 2
    assert nights.slower_cards() == [1]


@pytest.mark.parametrize("cards", [1, 3])
def test_a_card_that_recovers_at_a_new_commit_raises_no_level(nights, cards):
    nights.run(6, [100] * cards, commit="one")
    nights.run(3, [90] + [100] * (cards - 1), commit="one")
    assert set(outcomes(nights.run(8, [100] * cards))) == {"same"} and nights.alerts() == []


def test_an_acceptance_made_before_the_siblings_ran_stays_with_its_card(nights):
    nights.run(8, [100] * 3)
    nights.accept(nights.run(1, [90])[0])
    assert [nights.judge(100, 1), nights.judge(100, 2)] == ["same", "same"]
    assert outcomes(nights.run(1, [90, 100, 90])) == ["same", "same", "slower"]


def test_a_lowered_power_limit_and_an_unknown_cause_blame_no_commit(nights):
    nights.run(8, [100] * 3, commit="one")
    nights.run(3, [100, 80, 100], commit="one", power_limit_w=lambda card: 700 - card % 2 * 300)
    nights.run(3, [93, 74.4, 93], commit="one", power_limit_w=lambda card: 700 - card % 2 * 300)
    causes = [change["cause"] for change in nights.changes()]
    assert [(cause["kind"], cause["to"], cause["first_slow_commit"]) for cause in causes] == [
        ("power_limit", "400 W", None), ("unknown", None, None)]
    assert len(nights.alerts()) == 2


def test_two_things_that_changed_together_are_both_named(nights):
    nights.run(8)
    cause = cause_of(nights.run(3, [90], driver="2.0")[-1])
    assert (cause["kind"], cause["also"], cause["from"], cause["to"]) == (
        "driver", ["commit"], "1.0", "2.0")


@pytest.mark.parametrize("limit_w, kind", [(700, "card"), (350, "power_limit")])
def test_a_slow_card_is_slower_than_its_siblings_though_it_came_first(nights, limit_w, kind):
    nights.run(8, [50], power_limit_w=limit_w)
    nights.run(6, {card: 100 for card in range(1, 8)})
    assert nights.slower_cards() == [0] and nights.daemon.get("/fleet")["outliers"] == ["GPU-0"]
    job = nights.one(50, power_limit_w=limit_w)
    assert (job["comparison"]["outcome"], cause_of(job)["kind"]) == ("slower", kind)
    nights.accept(job)
    assert [nights.judge(50, power_limit_w=limit_w), nights.judge(50, 9)] == ["same", "slower"]


def test_slow_cards_that_ran_alone_at_first_are_slower_once_their_siblings_join(nights):
    nights.run(6, [50] * 3)
    nights.run(6, {**dict.fromkeys(range(3, 8), 100), **dict.fromkeys(range(3), 50)})
    assert nights.slower_cards() == [0, 1, 2]
    assert {alert["cause"]["kind"] for alert in nights.alerts("slower")} == {"card"}
    assert not [change for change in nights.changes() if change["cause"]["kind"] == "commit"]


def test_batches_and_a_slow_mode_raise_no_alarm_and_a_lost_gain_does(nights):
    jobs = nights.run(12, [100] * 6 + [97] * 4)
    assert set(outcomes(jobs[5:])) == {"same"} and nights.alerts() == []
    moody = nights.send([nights.make(1, [96 if night % 10 in (2, 5, 6) else 100], variant="m")[0]
                         for night in range(40)])
    assert "slower" not in outcomes(moody)
    assert outcomes(nights.run(14, [96], variant="m"))[-1] == "slower"
    for count, rate in (10, 100), (10, 103):
        nights.run(count, [rate], variant="g")
    assert outcomes(nights.run(1, variant="g")) == ["slower"]


def test_rented_cards_keep_a_driver_red_until_it_is_accepted_or_rolled_back(nights):
    def builds(count, rate, driver):
        return nights.send([nights.make(1, {nights.night: rate}, driver=driver)[0]
                            for _ in range(count)])

    nights.noise = 0.012
    assert set(outcomes(builds(30, 100, "1.0")[5:])) == {"same"}
    slow = builds(60, 93.5, "2.0")
    assert outcomes(slow).count("slower") >= 57
    assert [alert["cause"]["kind"] for alert in nights.alerts()] == ["driver"]
    assert set(outcomes(builds(4, 100, "1.0"))) == {"same"} and nights.slower_cards() == []
    nights.accept(builds(2, 93.5, "2.0")[-1])
    after = builds(30, 93.5, "2.0")
    assert set(outcomes(after)) == {"same"} and after[-1]["comparison"]["threshold"] < 0.07


def test_a_staged_rollout_is_one_change_whatever_the_filter(nights):
    nights.run(6, [100] * 12)
    for reached in 2, 6, 12:
        jobs = nights.run(3, [96 if card < reached else 100 for card in range(12)],
                          driver=lambda card: "2.0" if card < reached else "1.0")
        if reached == 2:
            nights.accept(jobs[0])
    assert set(outcomes(jobs)) == {"same"}
    change, = nights.changes()
    assert (change["cause"]["kind"], change["cause"]["also"]) == ("driver", [])
    assert nights.changes(f"from={change['at']}") == nights.changes("card=GPU-0") == [change]
    assert nights.changes("card=GPU-11") == [{**change, "at": jobs[11]["finished_at"]}]
    assert nights.changes(f"from={jobs[0]['finished_at']}") == []
    assert outcomes(nights.run(1, [96] * 11 + [88], driver="3.0")) == ["same"] * 11 + ["slower"]


@pytest.mark.parametrize("field, old, new", [("driver", "1.0", "2.0"), ("power_limit_w", 700, 500)])
def test_a_cards_view_dates_a_rollout_by_that_card_and_keeps_the_order(nights, field, old, new):
    staged = {field: lambda card: new if card < 2 else old}
    nights.run(8, [100] * 4, **{field: old})
    nights.run(6, [90, 90, 100, 100], **staged)
    gained = nights.run(8, [108, 108, 120, 120], **staged)[0]["finished_at"]
    taken = nights.run(6, [108] * 4, **{field: new})[3]["finished_at"]
    rollout, commit = nights.changes()
    assert rollout["at"] < commit["at"] == gained

    series = nights.daemon.get("/series/1?card=GPU-3")
    assert series["change_points"] == [commit, {**rollout, "at": taken}]
    assert [level["rate"] for level in series["levels"]] == pytest.approx([100, 120, 108], rel=0.01)
    assert series["levels"][-1]["from"] == taken
    assert nights.changes(f"card=GPU-3&from={taken}") == series["change_points"][1:]
    assert nights.changes(f"card=GPU-3&to={gained}") == [commit]


def test_an_accepted_commit_covers_every_driver_and_no_other_cause(nights):
    drivers = {"driver": lambda card: f"{card % 2}.0"}
    nights.run(8, [100] * 4, **drivers)
    jobs = nights.run(3, [94, 94, 94, 75], **drivers)
    assert sorted(alert["cause"]["kind"] for alert in nights.alerts()) == ["card", "commit"]
    nights.accept(jobs[-1], 400, change=-0.06)
    acceptance, = nights.daemon.post("/series/1/accept", {"note": "meant"})["acceptances"]
    assert acceptance["change"] == pytest.approx(-0.06, abs=0.01) and nights.slower_cards() == [3]
    path = f"/acceptances/{acceptance['id']}/withdraw"
    assert nights.daemon.post(path, {"note": "too hasty"})["acceptances"][0]["withdrawn_at"]
    assert nights.slower_cards() == [0, 1, 2, 3]
    nights.accept(jobs[-1], cause="card")
    assert [alert["cause"]["kind"] for alert in nights.alerts()] == ["commit"]


def test_a_second_note_is_kept(nights):
    nights.run(6)
    job = nights.run(1, [90])[0]
    for note in "one", "two", "two":
        assert nights.accept(job, note=note)["acceptances"][0]["note"] == note
    assert [each["note"] for each in nights.daemon.get("/series/1")["acceptances"]] == [
        "one", "two"]


def test_a_swapped_card_or_a_missed_night_hides_and_invents_nothing(nights):
    nights.run(10)
    nights.run(2, {1: 102})
    nights.run(4, {1: 102 * 0.92})
    change, = nights.changes()
    assert change["cause"]["first_slow_commit"] == "c013"
    assert change["change"] == pytest.approx(-0.08, abs=0.01)
    other = Nights(nights.daemon)
    other.run(6, {card: 100 for card in range(2, 10)}, variant="v")
    other.run(3, {card: 110 for card in range(3, 10)}, variant="v")
    assert nights.daemon.get("/fleet")["outliers"] == []


def test_what_looks_slower_and_is_not_confirmed_fails(nights):
    nights.run(6, [100] * 3)
    for fields in {"earlier_medians_s": []}, DOUBTFUL:
        reply = nights.daemon.post("/imports?gate=1", {"jobs": [nights.job(50, **fields)]}, 422)
        comparison = reply["jobs"][0]["comparison"]
        assert (comparison["outcome"], comparison["looks_slower"]) == ("inconclusive", True)
        assert nights.daemon.get("/runs?limit=1")["runs"][0]["passed"] is False
        assert [alert["kind"] for alert in nights.alerts()] == ["unjudged"]
    nights.run(1, [100] * 3)
    assert nights.alerts() == []
    nights.daemon.post("/imports?gate=1", {"jobs": nights.make(3, **DOUBTFUL)})
    assert nights.daemon.get("/fleet")["unjudged"] == nights.alerts()[0]["cards"] == ["GPU-0"]


def test_a_card_is_its_uuid_and_a_cpu_its_cores(nights):
    nights.run(6)
    renamed = {"kind": "gpu", "name": "NVIDIA Mock GPU", "uuid": "GPU-0", "driver": "2.0"}
    job = nights.one(50, device=renamed)
    assert (job["series_id"], job["comparison"]["outcome"]) == (1, "slower")
    assert nights.one(50, device={**renamed, "uuid": "GPU-1"})["series_id"] == 1
    assert [len(group["cards"]) for group in nights.daemon.get("/fleet")["groups"]] == [2]
    cpu = {"kind": "cpu", "name": "Mock CPU", "processors": 16}
    nights.run(6, device=cpu)
    assert nights.judge(25, device={**cpu, "processors": 4}) == "no_baseline"
