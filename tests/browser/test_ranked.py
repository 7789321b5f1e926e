"""Rankings and sweeps: the daemon's order, with whatever is doubtful, failed or old marked."""

import pytest

from browser import PHONE
from past import iso_time
from results import DOUBTFUL, WRONG, result, send

DEFAULTS = {"defaults": {"octaves": 4}}


def open_run(page, daemon, *jobs):
    page.open(daemon.root, f"runs/{send(daemon, *jobs)['run_id']}")


def test_the_historys_ranking_has_dates_and_the_main_branch_and_keeps_a_wrong_variant(page, serve):
    daemon = serve()
    send(daemon, result(900, variant="stale", finished_at=iso_time(120)), result(100),
         result(999, labels={"branch": "topic"}), result(50, variant="shaky", **DOUBTFUL),
         result(200, variant="broken"), result(variant="broken", **WRONG), result(workload="BM_x"),
         result(800, variant="unmerged", labels={"branch": "topic"}))
    page.open(daemon.root, "ranking")
    grid, shaky, stale, unmerged, broken = page.rows()
    assert grid.startswith("grid") and "100 samples/s" in grid and "ago" in grid
    assert "Doubtful" in shaky and "Old" in stale and iso_time(120)[:4] in stale
    assert "Of a branch" in unmerged and "Wrong" in broken and "samples/s" not in broken
    assert page.rows("#field-workload option") == ["All", "BM_x", "noise"]


def test_a_run_has_its_curve_and_its_rankings_of_every_round_with_failures_kept(page, serve):
    open_run(page, serve(), result(10, params={"octaves": 1}, **DEFAULTS, **DOUBTFUL),
             result(params={"octaves": 8}, **DEFAULTS, **WRONG),
             *(result(rate, variant=name, **DEFAULTS) for name, rates in
               [("a", (100, 130, 132)), ("grid", (120, 121, 119))] for rate in rates))
    traces = dict(page.plotted())
    assert traces["Doubtful"] == [pytest.approx(10)]
    assert traces["Wrong or failed, so no rate"] == [0]
    assert [row.split()[0] for row in page.rows(".ranking tbody tr")] == ["a", "grid"]
    page.sees("130 samples/s", ".ranking")
    assert "octaves 4" in page.rows()[-1] and "1 of 9 differ" in page.rows()[-7]
    page.click("Runs")
    page.sees("sweep of octaves", "tbody")
    page.sees("wrong in 1 of 9 elements", "tbody")


def test_a_run_ranks_a_named_contest_by_time_with_each_ways_memory(page, serve):
    open_run(page, serve(), *(
        result(rate, workload=workload, params={"scene": "cave", **own},
               labels={"contest": "drawing"}, setup={"upload_bytes": 1e5 * rate})
        for workload, rate, own in [("rays", 50, {}), ("quads", 200, {"method": "greedy"})]))
    quads, rays = page.rows(".ranking tbody tr")
    assert quads.startswith("quads/grid method greedy") and quads.endswith("5 ms 20 MB 100.0%")
    assert rays.startswith("rays/grid Mock GPU") and rays.endswith("20 ms 5 MB 25.0%")
    page.sees("drawing standard · scene cave")


def test_two_tunings_make_a_heat_map_with_its_winner(page, serve):
    page.emulate(PHONE)
    open_run(page, serve(), *(
        result(block * unroll, tuning={"block": block, "unroll": unroll},
               **(WRONG if block * unroll == 512 else {}))
        for block in (256, 32, 64) for unroll in (1, 2)))
    assert page.rows(".heat tbody tr") == [
        "32 32 64", "64 64 128", "256 ★ 256 ✗ Wrong"]
    page.sees("Winner grid · block 256 · unroll 1")


def test_any_sweeps_axis_can_be_read_on_a_phone(page, serve):
    daemon = serve()
    page.emulate(PHONE)
    for values in range(1, 33), [0, 1, 2, 4, 4096]:
        open_run(page, daemon, *(result(params={"stride": value}) for value in values))
        page.plotted()
        ticks = page.script(
            "const { ctx, scales: { x } } = document.querySelector('plot-frame').chart;"
            "return x.ticks.map((tick, index) =>"
            " [tick.label, x.getPixelForTick(index), ctx.measureText(tick.label).width])")
        assert len(ticks) >= 5 and ticks[0][0] == str(values[0])
        assert all(b[1] - a[1] > (a[2] + b[2]) / 2 + 4 for a, b in zip(ticks, ticks[1:]))
    names = [f"a rather long scene {number}.vox" for number in range(10)]
    open_run(page, daemon, *(result(params={"scene": name}) for name in names))
    assert page.rows("[data-key^='noise: rate'] tbody a") == names
