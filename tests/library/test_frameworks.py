# SPDX-License-Identifier: LGPL-2.1-or-later
"""PyTorch and CuPy, where they are installed."""

import numpy as np
import pytest

from library.arrays import OnGpu, as_array, assert_same, on_host, scene

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("format", ["rgb24", "gbrp16", "rgbaf32"])
@pytest.mark.parametrize("width", [64, 53])
def test_a_result_is_of_its_inputs_kind(library, torch, cupy, format, width):
    image = as_array(scene(format, width))
    expected = on_host(library.dehaze(OnGpu(image)))
    tensor = torch.from_numpy(image)
    assert_same(library.dehaze(tensor).numpy(), library.dehaze(image))
    found = library.dehaze(tensor.cuda())
    assert found.is_cuda
    assert_same(found.cpu().numpy(), expected)
    found = library.dehaze(tensor.cuda().permute(2, 0, 1), layout="chw")
    assert_same(found.cpu().numpy(), expected.transpose(2, 0, 1))
    assert_same(library.dehaze(cupy.array(image)).get(), expected)
    assert_same(library.dehaze(cupy.array(image[::-1, ::-1])[::-1, ::-1]).get(), expected)
    assert_same(torch.from_dlpack(library.dehaze(OnGpu(image))).cpu().numpy(), expected)
    assert isinstance(library.blockmatch(cupy.array(image), tensor.cuda()).u, cupy.ndarray)


def test_a_call_waits_for_nothing_and_keeps_to_the_stream(library, torch):
    frames = [torch.from_numpy(as_array(scene(width=64, seed=n))).cuda() for n in range(3)]
    plain, dehazer = library.Dehazer(), library.Dehazer()
    expected = [plain(frame) for frame in frames]
    dehazer(frames[0])
    busy, other, late = torch.cuda.Stream(), torch.cuda.Stream(), torch.zeros_like(frames[1])
    outputs = [torch.zeros_like(late) for _ in range(2)]
    late.copy_(late.clone())  # so that no kernel is loaded, with a wait, below
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(busy):
        torch.cuda._sleep(1 << 30)
        late.copy_(frames[1])
        dehazer(late, out=outputs[0])
    with torch.cuda.stream(other):
        dehazer(frames[2], out=outputs[1])
    assert not busy.query() and not other.query()
    torch.cuda.synchronize()
    assert all(map(torch.equal, outputs, expected[1:]))


def test_jax_gets_an_array_of_its_own(library, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    image = as_array(scene(width=64))
    found = library.dehaze(jax.numpy.array(image))
    assert isinstance(found, jax.Array)
    assert_same(np.array(found), on_host(library.dehaze(OnGpu(image))))


def test_cupys_stream_is_used(library, cupy):
    image = np.tile(as_array(scene(width=64)), (50, 30, 1))
    expected = library.dehaze(cupy.array(image)).get()
    with cupy.cuda.Stream(non_blocking=True):
        late = cupy.zeros(image.shape, image.dtype)
        ready = cupy.array(image)
        cupy.ones((8192, 8192)) @ cupy.ones((8192, 8192))
        late[...] = ready
        assert_same(library.dehaze(late).get(), expected)
