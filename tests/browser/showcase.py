"""Usage: showcase.py FOLDER [VIEW...]

Fills FOLDER, once, with a made-up history of 40 cards over three months: a driver's rollout, a
slowdown that was reverted, one that is open, a failing card and three plug-ins. Then it saves a
screenshot of each view there, at a desktop's size and a phone's, light and dark. The top of the
first is the README's picture.
"""

import base64
import hashlib
import json
import math
import random
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "api"))

from browser import DESKTOP, PHONE, Browser  # noqa: E402
from harness import Cli, Daemon  # noqa: E402
from past import iso_time  # noqa: E402
from plugin_worker import build  # noqa: E402

NIGHTS, CARDS, CARDS_IN_A_NODE, FAILING = 90, 40, 8, 19
PLUGINS = ["attention", "blur", "layernorm"]
# A workload's variant and rate, and how many of the cards run it.
WORK = {"attention": ("fused", 412e9, CARDS), "blur": ("tiled", 88e9, 8),
        "layernorm": ("warp", 730e9, 8), "noise": ("grid", 2e12, CARDS),
        "svo": ("leap", 22e9, 8), "terrain": ("leap", 1.3e9, 2), "tessellation": ("cuda", 31e9, 2),
        "rle": ("leap", 13e9, 2)}
DICE = random.Random(1)


def name_of(text, length):
    return hashlib.sha1(text.encode()).hexdigest()[:length]


def card_of(index):
    return f"GPU-{uuid.UUID(name_of(f'card {index}', 32))}"


def host_of(card):
    return f"node{card // CARDS_IN_A_NODE + 1:02}"


def has_new_driver(night, card):
    return night >= (60 if card < 4 else 66 if card < 16 else 72)


def speed(workload, night, card):
    """Of a sound card on the first night."""
    return math.prod([
        1 + 0.004 * math.sin(7 * card), DICE.gauss(1, 0.002),
        0.96 if workload in ("noise", "svo") and has_new_driver(night, card) else 1,
        0.92 if workload == "attention" and 25 <= night < 31 else 1,
        1.12 if workload == "attention" and night >= 48 else 1,
        0.93 if workload == "layernorm" and night >= 84 else 1,
        0.86 if card == FAILING and night >= 80 else 1])


def job_of(template, night, card, factor=1, **fields):
    variant, usual, _ = WORK[template["workload"]]
    rate = usual * factor * speed(template["workload"], night, card)
    seconds = 1e-3 * usual / rate
    is_hot = card == FAILING and night >= 76
    spills = template["workload"] == "layernorm" and night >= 84
    return {
        **template, "uuid": str(uuid.uuid4()), "variant": variant,
        "size": "standard", "comparison": None, "metrics": {}, "remarks": [],
        "labels": {"host": host_of(card), "branch": "main", "commit": name_of(f"{night}", 40)},
        "device": {"kind": "gpu", "name": "NVIDIA H100 80GB HBM3", "uuid": card_of(card),
                   "serial": f"16501{card:08}", "memory_bytes": 85e9, "vbios": "96.00.74.00.01",
                   "driver": "580.65" if has_new_driver(night, card) else "570.86"},
        "rate": {**template["rate"], "value": rate}, "trust": {"level": "good", "reasons": []},
        "timing": {"median_s": seconds, "noise": 0.001,
                   "samples_s": [seconds * DICE.gauss(1, 0.002) for _ in range(10)]},
        "earlier_medians_s": [seconds * DICE.gauss(1, 0.002) for _ in range(2)],
        "health": {"status": "ok", "findings": []},
        "telemetry": {"power_limit_w": 700, "power_w": DICE.gauss(590, 12),
                      "temperature_c": round(DICE.gauss(86 if is_hot else 64, 1.5)),
                      "sm_clock_min_mhz": 1710 if is_hot and night >= 80 else 1980},
        "kernels": [{"name": template["workload"], "grid": [4096, 1, 1], "block": [256, 1, 1],
                     "registers": 72 if spills else 48, "local_bytes": 96 * spills,
                     "shared_bytes": 8192, "occupancy": 0.375 if spills else 0.625}],
        **dict.fromkeys(["created_at", "started_at", "finished_at"],
                        iso_time(NIGHTS - 0.8 - night - card / 1000)), **fields}


def burn_in(template):
    job = job_of(template, NIGHTS - 1, FAILING, soak_s=3600)
    heat = [1 - math.exp(-step / 8) for step in range(1, 61)]
    intervals = [{"at_s": 60 * (step + 1), "rate": 2e12 * (0.96 - 0.14 * each),
                  "power_w": 690 - 90 * each,
                  "temperature_c": round(60 + 29 * each), "sm_clock_mhz": round(1980 - 280 * each),
                  "wrong_count": int(step in (41, 52))} for step, each in enumerate(heat)]
    return {**job, "verdict": "wrong", "rate": None, "timing": None,
            "check": {"compared": 134217728, "mismatches": 3, "max_error": 1},
            "soak": {"duration_s": 3600, "launches": 2900000, "wrong_count": 2, "drift": -0.14,
                     "wrong_launches": [],
                     "verdict": "failed", "findings": ["2 launches were wrong"],
                     "intervals": intervals}}


def validation(first):
    def figure(card, name, peak, usual, floor):
        share = usual * DICE.gauss(1, 0.004) * (0.8 if card == FAILING and name == "burn" else 1)
        return {"name": name, "unit": "B/s" if peak < 1e13 else "FLOP/s", "value": share * peak,
                "peak": peak, "share": share, "floor": floor,
                "judgement": "passed" if share > floor else "failed"}
    figures = [("bandwidth", 3.35e12, 0.92, 0.8), ("f32", 67e12, 0.75, 0.6),
               ("tensor", 989e12, 0.7, 0.55), ("burn", 989e12, 0.64, 0.55),
               ("to_card", 63e9, 0.85, 0.7), ("from_card", 63e9, 0.84, 0.7)]
    cards = range(first, first + CARDS_IN_A_NODE)
    failure = "burn 51% of peak, floor 55%"
    return {"uuid": str(uuid.uuid4()), "host": host_of(first), "state": "done", "duration_s": 49,
            "verdict": "failed" if FAILING in cards else "passed", "finished_at": iso_time(0.1),
            "model": "NVIDIA H100 80GB HBM3", "driver": "580.65",
            "summary": f"{host_of(first)}: 8 of 8 present; " +
                       (f"gpu:3 failed: {failure}" if FAILING in cards else "all passed"),
            "cards": [{"id": f"gpu:{card - first}", "uuid": card_of(card), "answers": "correct",
                       "verdict": "failed" if card == FAILING else "passed",
                       "findings": [failure] * (card == FAILING), "serial": f"16501{card:08}",
                       "pci_address": f"0000:{24 + 16 * (card - first):02x}:00.0",
                       "memory_tested_bytes": 79e9, "memory_bytes": 85e9, "pcie_generation": 5,
                       "pcie_generation_max": 5, "pcie_width": 16, "pcie_width_max": 16,
                       "temperature_c": 89 if card == FAILING else 68, "power_w": 691,
                       "power_limit_w": 700,
                       "figures": [figure(card, *each) for each in figures]} for card in cards]}


def paired(template):
    def samples(seconds):
        return [seconds * DICE.gauss(1, 0.004) for _ in range(16)]
    rounds = [{"base_is_first": number % 2 == 0, "base_s": 1e-3, "head_s": head,
               "ratio": 1e-3 / head, "base_samples_s": samples(1e-3),
               "head_samples_s": samples(head)}
              for number, head in enumerate(samples(1.03e-3)[:6])]
    return job_of(template, NIGHTS - 1, 0, labels={"branch": "wider-tiles"}, pair={
        "base": {"name": "main"}, "min_effect": 0.01, "round_count": 6, "pairs_per_round": 50,
        "rounds": rounds})


def fill(daemon):
    """Returns the views by name."""
    def send(jobs, **more):
        # Without the harness's check of the reply, which would take longer than the import.
        reply = daemon.fetch("POST", "/api/v1/imports", json.dumps({"jobs": jobs, **more}))
        assert reply.status_code == 200, reply.content
        return reply.json()

    def tuned(block, **more):
        factor = 1 - 0.07 * math.log2(block / 256) ** 2 + 0.03 * math.log2(more.get("unroll", 1))
        return job_of(real["blur"], NIGHTS - 1, 0, factor, tuning={"block": block, **more},
                      labels={"branch": "tuning"})

    def as_standard(workload):
        usual = {param["name"]: param["defaults"]["standard"] for param in workload["params"]}
        return {**daemon.job(workload["name"]), "params": usual, "defaults": usual}

    real = {each["name"]: as_standard(each) for each in daemon.get("/workloads")["workloads"]
            if each["name"] in WORK}
    wrong = daemon.job("svo", fault="bitflip")
    for night in range(NIGHTS):
        last = send([job_of(real[name], night, card) for name, (_, _, count) in WORK.items()
                     for card in reversed(range(count))])
    send([burn_in(real["noise"])])
    for first in range(0, CARDS, CARDS_IN_A_NODE):
        send([], validation=validation(first))
    blocks = [32, 64, 128, 256, 512, 1024]
    curve = send([tuned(block) for block in blocks])
    heat = send([tuned(block, unroll=unroll) for block in blocks for unroll in (1, 2, 4, 8)])
    pair = send([paired(real["attention"])])["jobs"][0]
    series = {job["workload"]: job["series_id"] for job in last["jobs"]}
    [slowdown] = daemon.get(f"/slowdowns?series={series['layernorm']}")["slowdowns"]
    return {"overview": "", "history": "history", "series": f"series/{series['attention']}",
            "rollout": f"series/{series['noise']}", "fleet": "fleet", "nodes": "nodes",
            "change": f"changes/{slowdown['cause']['first_slow_job_id']}",
            "card": f"cards/{card_of(FAILING)}", "node": f"nodes/{host_of(FAILING)}",
            "runs": "runs", "night": f"runs/{last['run_id']}", "curve": f"runs/{curve['run_id']}",
            "heat": f"runs/{heat['run_id']}", "pair": f"jobs/{pair['id']}",
            "wrong": f"jobs/{wrong['id']}", "compare": "compare?a=driver:570.86&b=driver:580.65",
            "ranking": "ranking", "submit": "submit?workload=svo", "scenes": "scenes"}


def photograph(browser, root, views, folder):
    for name, view in views.items():
        for device, size in ("desktop", DESKTOP), ("phone", PHONE):
            browser.emulate(size)
            browser.open(root, view)
            height = min(browser.script("return document.body.offsetHeight"), 3000)
            for theme in "light", "dark":
                browser.emulate((size[0], height), theme)
                browser.until("[...document.images].every((image) => image.complete)")
                picture = browser.driver.execute_cdp_cmd("Page.captureScreenshot", {})["data"]
                (folder / f"{name}-{device}-{theme}.png").write_bytes(base64.b64decode(picture))
        print(name, *browser.complaints(), flush=True)


def main(home, folder, wanted):
    plugins, index = folder / "plugins", folder / "views.json"
    if not plugins.exists():
        plugins.mkdir(0o755, parents=True)
        for name in PLUGINS:
            build(plugins, "plugin/templates/own.c", name=name).chmod(0o755)
    with ExitStack() as cleanup:
        daemon = Daemon(Cli(home), "--device", "cpu", "--allow-faults", "--plugins", plugins,
                        "--db", folder / "history.db")
        cleanup.callback(daemon.stop)
        if not index.exists():
            index.write_text(json.dumps(fill(daemon)))
        views = json.loads(index.read_text())
        browser = Browser()
        cleanup.callback(browser.driver.quit)
        photograph(browser, daemon.root, {name: views[name] for name in wanted or views}, folder)


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve(), sys.argv[2:])
