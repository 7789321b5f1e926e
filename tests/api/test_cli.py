"""The command line."""

import os
import pty
import re
import signal

import pytest

from harness import is_alive
from samples import TINY_ARGUMENTS, vox_cube

ON_CPU = ("run", *TINY_ARGUMENTS, "--device", "cpu")


def test_run_prints_a_table_and_keeps_nothing(cli, device):
    done = cli("run", *TINY_ARGUMENTS, "--device", device)
    assert re.search(r"noise +\w+ +small +correct\*? +[\d.]+ [num]?s .* [kMGT]?samples/s",
                     done.stdout)
    assert done.stderr == ""
    assert not any((cli.home / "tmp").iterdir()) and not (cli.home / ".local").exists()


def test_run_delivers_json_a_dump_and_a_preview(cli):
    (job,) = cli.json(*ON_CPU, "-p", "origin=1, 2,3", "--label", "a=b=c", "--cache", "warm",
                      "--dump", "out.npy", "--preview", "out.png")["jobs"]
    assert (job["verdict"], job["cache"], job["labels"]) == ("correct", "warm", {"a": "b=c"})
    assert job["params"]["origin"] == [1, 2, 3]
    assert (cli.home / "out.npy").read_bytes().startswith(b"\x93NUMPY")
    assert (cli.home / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("arguments, status, words", [
    (("--fault", "bitflip"), 1, "expected"),
    (("--fault", "crash"), 3, "signal"),
    (("--fault", "crash"), 3, "in the stage 'timing'"),
    (("--fault", "hang", "--timeout", "0.2"), 3, "time limit of 0.2 s"),
])
def test_the_exit_status_tells_what_went_wrong(cli, arguments, status, words):
    output = cli(*ON_CPU, *arguments, status=status).stdout
    assert words in output and "samples/s" not in output


def test_a_report_that_cannot_be_written_is_not_delivered(mock, cli):
    with open("/dev/full", "w") as full:
        assert "standard output" in cli("run", "svo", stdout=full, status=6).stderr


def test_a_missing_gpu_is_an_error_after_bad_usage(cli):
    cli.env["CUDA_VISIBLE_DEVICES"] = ""
    assert "--device cpu" in cli("run", "svo", status=3).stderr
    assert "--device cpu" in cli("serve", "--listen", "127.0.0.1:0", "--device", "gpu",
                                 status=3).stderr
    assert "small" in cli("run", "svo", "--size", "tiny", status=2).stderr


def test_a_missing_worker_is_named(cli):
    cli.env["GPUBENCH_WORKER"] = str(cli.home / "absent")
    assert "absent" in cli(*ON_CPU, status=3).stderr


@pytest.mark.parametrize("line, words", [
    ("", "Usage"), ("walk", "unknown command"), ("run", "--suite"), ("run nose", "noise"),
    ("run noise --suite quick", "either"), ("run noise --sise small", "'--sise'"),
    ("run noise --size", "needs a value"), ("run noise octaves=2", "-p KEY=VALUE"),
    ("run noise -p octaves", "KEY=VALUE"), ("run noise -p octaves=many", "an integer"),
    ("run noise --format xml", "junit"), ("run noise --timeout soon", "seconds"),
    ("run noise --dump no/such.npy", "no/such.npy"), ("run --suite quick -p octaves=1", "octaves"),
    ("run noise --variant all --preview a.png", "one job"), ("run svo -p scene=no.vox", "terrain"),
    ("run svo -p scene=tmp", "regular file"), ("serve --listen 8640", "HOST:PORT"),
    ("serve now", "unexpected"), ("inspect", "FILE"), ("inspect no.vox", "no.vox"),
])
def test_bad_usage_is_explained(cli, line, words):
    done = cli(*line.split(), status=2)
    assert words in done.stderr and done.stdout == ""


def test_a_local_scene_is_inspected_and_run(cli):
    path = cli.home / "tmp" / "cube.vox"
    path.write_bytes(vox_cube(2))
    assert cli.json("inspect", path, "--preview", "cube.png")["voxels"] == 8
    assert (cli.home / "cube.png").exists()
    assert re.search(r"extent +2,2,2", cli("inspect", path).stdout)
    run = ("run", "svo", "--device", "cpu", "-p", "scene=tmp/cube.vox", "-p", "width=32", "-p",
           "height=32")
    (job,) = cli.json(*run)["jobs"]
    assert (job["verdict"], job["scene"]["name"]) == ("correct", "cube.vox")
    path.write_bytes(vox_cube(2)[:-3])
    assert "cube.vox" in cli(*run, status=2).stderr
    assert "cube.vox" in cli("inspect", path, status=2).stderr


def test_variant_all_ranks_those_that_fit(mock, cli):
    (workload,) = (w for w in cli.json("workloads")["workloads"] if w["name"] == "svo")
    fitting = [v["name"] for v in workload["variants"] if v["backend"] != "cpu"]
    ranked = re.findall(r"^svo +(\S+)", cli("run", "svo", "--variant", "all").stdout, re.M)
    assert ranked == sorted(fitting, key=lambda name: -sum(name.encode()))  # the mock's rates


def test_ctrl_c_cancels_reports_and_cleans_up(mock, cli):
    mock.hold()
    terminal, its_other_end = pty.openpty()
    with cli.start("run", "svo", stderr=its_other_end) as process:
        os.close(its_other_end)
        try:
            assert b"timing 50%" in os.read(terminal, 200)
        finally:
            process.send_signal(signal.SIGINT)
        assert "cancelled" in process.communicate()[0]
    os.close(terminal)
    assert process.returncode == -signal.SIGINT
    assert not is_alive(mock.requests()[0]["pid"]) and not any((cli.home / "tmp").iterdir())


def test_help_covers_every_command_and_parameter(cli):
    assert re.fullmatch(r"gpubench \d+\.\d+\.\d+\n", cli("--version").stdout)
    for command in "run", "serve", "inspect", "devices", "workloads":
        assert command in cli("--help").stdout and "Usage" in cli(command, "--help").stdout
    for workload in cli.json("workloads")["workloads"]:
        text = cli("run", workload["name"], "--help").stdout
        assert all(row["name"] in text for row in workload["params"] + workload["variants"])
    assert re.search(r"^cpu ", cli("devices").stdout, re.M)


@pytest.mark.parametrize("command", ["run", "validate", "serve"])
def test_the_help_says_which_options_may_be_repeated(cli, command):
    rows = re.findall(r"^  (?:-., )?(--\S+) [A-Z]\S* +(.*)", cli(command, "--help").stdout, re.M)
    assert "--device" in dict(rows)
    for option, text in rows:
        refusal = cli(command, option, "csv=a", option, "json=b", "--unknown", status=2).stderr
        assert ("--unknown" if "may be repeated" in text else "is given twice") in refusal
