"""A user's CFLAGS must not change the right answer, or a healthy card would be called wrong."""

import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
# In f32, positions that round to the same floats have the same value.
PROBE = """
#include "reference/noise/noise.h"
int main(void) {
    struct noise_params params = {.precision = NOISE_F32, .octaves = 8};
    return noise_at(&params, (double[]){100.1, 200.2, 300.3}) !=
           noise_at(&params, (double[]){100.1F, 200.2F, 300.3F});
}
"""

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


def compile_probe(folder, flags):
    return subprocess.run(
        ["gcc", "-std=c11", "-ffp-contract=off", *flags.split(), "-I", SOURCE,
         "-o", folder / "probe", SOURCE / "reference/noise/value.c", "-xc", "-", "-lm"],
        input=PROBE, capture_output=True, text=True)


@pytest.mark.parametrize("flags", ["-O2", "-O3"])
def test_the_optimiser_keeps_a_rounding_to_float(tmp_path, flags):
    result = compile_probe(tmp_path, flags)
    assert result.returncode == 0, result.stderr
    assert subprocess.run([tmp_path / "probe"]).returncode == 0


@pytest.mark.parametrize("flags", ["-Ofast", "-ffast-math", "-funsafe-math-optimizations",
                                   "-ffinite-math-only", "-ffp-contract=fast"])
def test_loose_arithmetic_is_refused(tmp_path, flags):
    result = compile_probe(tmp_path, flags)
    assert result.returncode != 0
    assert "CFLAGS" in result.stderr and "-ffast-math" in result.stderr
