# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the driver is given to compile, which is what a first run waits for."""

import pytest

from contract.table import each_cuda_filter, samples

pytestmark = pytest.mark.host_driver

# The driver compiles about 1.3 MB of PTX a second.
MOST_PTX_BYTES = {
    "blockmatch": 1_000_000,
    "dehaze": 600_000,
    "denoise": 700_000,
    "stabilize": 600_000,
}
USUAL_MOST_PTX_BYTES = 500_000


@pytest.mark.parametrize(
    ("format", "tags"), [("nv12", {}), ("p010", {"transfer": "smpte2084"})], ids=["SDR", "PQ"]
)
@each_cuda_filter()
def test_only_the_kernels_that_run_are_compiled(embedder, row, format, tags):
    clips = row.clips(format, **tags)
    settings = {"backend": "cuda", "driver": {"dry_run": 1}, "write": 0}
    report = embedder.filter(str(row), *clips, **settings).report
    assert report["loaded_kernels"] == report["cuModuleGetFunction"] <= report["launches"]
    assert report["loaded_bytes"] < MOST_PTX_BYTES.get(row.family.name, USUAL_MOST_PTX_BYTES)


@pytest.mark.parametrize("format", ["nv12", "rgb24"])
@each_cuda_filter()
def test_a_p100_gives_the_same_bytes(embedder, row, format):
    """It has no dot products, and the driver refuses PTX for a newer GPU."""
    if "--enable-cuda-nvcc" in embedder.programs.configuration:
        pytest.skip("nvcc's kernels need compute capability 7.5")
    clips = row.clips(format, 40, 36, frames=2)
    old, new = (
        embedder.filter(str(row), *clips, backend="cuda", driver={"compute": compute}).frames
        for compute in (60, 90)
    )
    assert samples(old) == samples(new)
