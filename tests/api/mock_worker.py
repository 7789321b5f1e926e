"""Stands in for gpubench-worker on a host with two GPUs. It leaves the catalogue and
planning to the real one, which is its argument. Files in $HOME steer it:

hold            a job does not end while this exists
sick            discovery crashes
one_gpu         discovery finds only the first card
rates           the jobs' rates, in turn
stage           the stage that a job reports, in place of timing
result.json     members that replace those of a job's result
early           a job sends its result as a verdict before it is held
protocol        the version that a job's messages state
requests.jsonl  gets each job's request, with the worker's pid and the scene's content
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

HOME = os.environ["HOME"]
PROTOCOL = 2
PARENT = os.getppid()


def has(name):
    return os.path.exists(os.path.join(HOME, name))


def send(**message):
    print(json.dumps({"protocol": PROTOCOL, **message}), flush=True)


def describe(uuid):
    if uuid == "cpu":
        return {"kind": "cpu", "name": "Mock CPU", "uuid": None, "driver": None,
                "memory_bytes": 64 << 30}
    return {"kind": "gpu", "name": "Mock GPU", "uuid": uuid, "driver": "1.0",
            "memory_bytes": 6 << 30}


def discover(_):
    if has("sick"):
        os.kill(os.getpid(), 9)
    devices = {"gpu:0": "GPU-a0", "gpu:1": "GPU-b1", "cpu": "cpu"}
    if has("one_gpu"):
        del devices["gpu:1"]
    return {"no_gpu": None, "devices": [{"id": name, **describe(uuid), "unavailable": {}}
                                        for name, uuid in devices.items()]}


def inspect(request):
    """The file's first word is its kind."""
    with open(request["path"]) as file:
        kind = file.read().split()[0]
    if kind == "crash":
        os.kill(os.getpid(), 9)
    return {"format": "mock", "kind": kind, "extent": [1, 1, 1],
            "threshold": request.get("threshold"), "resolution": request.get("resolution")}


def measure(request):
    if not has("rates"):
        return 0.001, sum(request["variant"].encode())
    with open(os.path.join(HOME, "rates")) as rates, \
            open(os.path.join(HOME, "requests.jsonl")) as log:
        rate = float(rates.read().split()[len(log.readlines()) - 1])
    return 1 / rate, rate


def job(request):
    global PROTOCOL
    if has("protocol"):
        PROTOCOL = int(Path(HOME, "protocol").read_text())
    if "scene" in request:
        with open(request["scene"]["path"], errors="replace") as file:
            request["scene"]["content"] = file.read()
    with open(os.path.join(HOME, "requests.jsonl"), "a") as log:
        log.write(json.dumps({**request, "pid": os.getpid()}) + "\n")
    print("a line from a library")
    stage = Path(HOME, "stage").read_text() if has("stage") else "timing"
    send(progress={"stage": stage, "fraction": 0.5})
    if has("early"):
        send(verdict=result_of(request))
    while has("hold") and os.getppid() == PARENT:
        time.sleep(0.005)
    if request.get("fault") == "crash":
        sys.exit(0)
    return result_of(request)


def paired_round(request):
    """A side takes a millisecond more than its nap_ms."""
    with open(os.path.join(HOME, "requests.jsonl"), "a") as log:
        log.write(json.dumps(request) + "\n")
    return {key: [(1 + side["tuning"].get("nap_ms", 0)) / 1000] * 6
            for key, side in [("head_s", request), ("base_s", request["base"])]}


def result_of(request):
    median_s, rate = measure(request)
    with suppress(OSError, KeyError):
        Path(request["preview_path"]).write_bytes(b"\x89PNG\r\n\x1a\n mock")
    return {"revision": 1, "verdict": "correct", "device": describe(request["device"]),
            "check": {"compared": 1, "mismatches": 0, "max_error": 0},
            "timing": {"median_s": median_s, "noise": 0, "samples_s": [median_s]},
            "rate": {"value": rate,
                     "unit": "samples/s" if request["workload"] == "noise" else "rays/s"},
            "metrics": {}, "trust": {"level": "good", "reasons": []},
            **json.loads(Path(HOME, "result.json").read_text() if has("result.json") else "{}")}


def hand_over(request):
    again = os.memfd_create("request")
    os.write(again, json.dumps(request).encode())
    os.lseek(again, 0, os.SEEK_SET)
    os.dup2(again, sys.stdin.fileno())
    os.execv(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    task = json.load(sys.stdin)
    tasks = {"discover": discover, "inspect": inspect, "job": job, "round": paired_round}
    send(result=tasks.get(task["task"], hand_over)(task))
