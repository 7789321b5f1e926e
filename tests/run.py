"""Usage: run.py [--browser] FOLDER [SANITIZED_FOLDER]

Runs the unit tests that are built in each folder, and each file of API tests once: against the
programs that have ASan and UBSan where there are such. A folder is a build folder, or the bin/ of
an unpacked bundle. With --browser, the dashboard's tests run too. Ends on one line of totals.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

TESTS = Path(__file__).resolve().parent
TIME_LIMIT_S = 900
# These need the build that has CUDA, or spend their time in compilers, scripts, kernels and long
# histories. The unit tests put the kernels and the history's rules under the sanitizers.
UNSANITIZED = {"causes", "cli", "compiler_flags", "configure", "jobs", "low_memory", "matmul",
               "noise", "own_runs", "own_source", "packaging", "pairs", "plugin_cuda",
               "plugin_templates", "polygons", "probes", "revisions", "rle", "setup",
               "shared_workers", "soaks", "standing", "svo", "tessellation", "validate", "workers"}


def run(command, **settings):
    # Tests share the cores, so idle OpenMP threads must sleep, not spin.
    environment = {"OMP_WAIT_POLICY": "passive", "PYTHONDONTWRITEBYTECODE": "1"}
    scenes = TESTS.parent.parent / "shared" / "scenes"
    if scenes.is_dir():
        environment["GPUBENCH_SCENES"] = str(scenes)
    began = time.monotonic()
    process = subprocess.run(
        ["timeout", str(TIME_LIMIT_S), *command],
        env={**environment, **os.environ, **settings},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    process.seconds = time.monotonic() - began
    return process


def report(name, process, tally):
    # A crash, a leak or an empty program fails although no test said so.
    if not tally["failed"] and (process.returncode != 0 or not sum(tally.values())):
        tally["failed"] += 1
    if tally["failed"]:
        print(process.stdout)
    verdict = "FAIL" if tally["failed"] else "ok  "
    print(f"{verdict} {name} ({sum(tally.values())} in {process.seconds:.0f} s)", flush=True)
    return tally


def run_unit_program(program):
    process = run([program], CMOCKA_MESSAGE_OUTPUT="STDOUT")
    # Only the verdict that follows a RUN counts: the summary repeats them.
    outcomes = re.findall(r"\[ RUN +\] .*?\[ +(OK|FAILED|SKIPPED) +\]", process.stdout, re.DOTALL)
    names = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}
    return report(os.path.relpath(program), process, Counter(names[each] for each in outcomes))


def outcome_of(case):
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def run_pytest(folder, file):
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch) / "results.xml"
        process = run(
            [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider",
             f"--basetemp={scratch}/tests", f"--junitxml={results}", file],
            GPUBENCH_BIN=str(folder),
        )
        cases = ElementTree.parse(results).iter("testcase") if results.exists() else []
        return report(f"{folder.name}: {file.name}", process, Counter(map(outcome_of, cases)))


def tasks_for(folders):
    for folder in reversed(folders):
        if (folder / "tests" / "unit").is_dir():
            for source in sorted(TESTS.glob("unit/test_*.c")):
                yield partial(run_unit_program, folder / "tests" / "unit" / source.stem)
    for file in sorted(TESTS.glob("api/test_*.py")):
        is_plain = file.stem.removeprefix("test_") in UNSANITIZED
        yield partial(run_pytest, folders[0 if is_plain else -1], file)


def main(arguments):
    folders = [Path(each).resolve() for each in arguments if each != "--browser"]
    if len(folders) not in (1, 2):
        return __doc__
    tasks = list(tasks_for(folders))
    if "--browser" in arguments:
        # One task, because they share a browser; the first, because it is long.
        tasks.insert(0, partial(run_pytest, folders[0], TESTS / "browser"))
    # One more than the cores, since tests often wait.
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)) + 1, 4)) as pool:
        total = sum(pool.map(lambda task: task(), tasks), Counter())
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
