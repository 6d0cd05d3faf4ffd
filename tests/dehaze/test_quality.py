# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze with no options, on real pictures and clips, against its quality targets."""

import re
import runpy
import tarfile
import zlib

import cv2
import numpy as np
import pytest
from harness import CHECKOUT, from_rgb, load_rgb

from dehaze.checks import errors
from dehaze.reference.net import GATE

LUMA = np.float32([0.299, 0.587, 0.114])
# How a photograph reaches the filter. As it is, a JPEG is in full-range YUV.
FORMS = {
    "as-it-is": "null",
    "rgb": "format=rgb24",
    "nv12": "format=nv12",
    "cropped": "crop=iw-2:ih-2:2:2",
    "large-10-bit": "scale=1280:-2,format=p010",
}
TO_RGB = "scale=flags=accurate_rnd+full_chroma_int,format=rgb24"


def cleared(ffmpeg, path, form="as-it-is"):
    """The picture before and after, in 8-bit RGB."""
    graph = f"{FORMS[form]},split[a][b];[a]{TO_RGB}[in];[b]dehaze,{TO_RGB}[out];[in][out]vstack"
    bmp = ffmpeg.run("-i", path, "-vf", graph, "-f", "image2pipe", "-c:v", "bmp", "-").stdout
    both = cv2.imdecode(np.frombuffer(bmp, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    return np.split(both.astype(np.float32), 2)


def haze_level(ffmpeg, path, before):
    graph = f"{before},dehaze=stats=1,metadata=print:key=lavfi.dehaze.haze"
    log = ffmpeg.run("-i", path, "-vf", graph, "-f", "null", "-").log
    return float(re.search(r"haze=([\d.]+)", log)[1])


def photographs(data_dir, *kinds):
    return [path for kind in kinds for path in sorted(data_dir.glob(f"haze/photos/{kind}-*"))]


def clear_one(hazy):
    return hazy.with_name(hazy.name.replace(".hazy.", ".clear."))


def true_transmission(hazy):
    """Of a pair as a whole: the slope of the hazy picture's luma over the clear one's."""
    return np.polyfit(
        *((load_rgb(path, 160) @ LUMA).ravel() for path in (clear_one(hazy), hazy)), 1
    )[0]


@pytest.mark.parametrize(
    ("name", "targets"),
    [("sots-outdoor", (24.2, 0.926)), ("ihaze", (19.7, 0.829)), ("revide", (19.5, 0.864))],
)
def test_the_scores_against_ground_truth(ffmpeg, data_dir, name, targets):
    """As bench/score gives them, without its other columns."""
    metrics, scores = runpy.run_path(CHECKOUT / "bench/quality/metrics.py"), []
    for path in data_dir.glob(f"haze/pairs/{name}-*.hazy.*"):
        hazy, clear = (load_rgb(each, 1280) for each in (path, clear_one(path)))
        found = np.dstack(ffmpeg.filter("dehaze", from_rgb(hazy, "rgb24")).frame.planes)
        pair = found.astype(np.float32), np.rint(clear * 255).astype(np.float32)
        scores.append([metrics[metric](*pair) for metric in ("psnr", "ssim")])
    means = np.mean(scores, axis=0).round(3)
    assert (means >= targets).all(), means


@pytest.mark.parametrize("form", FORMS)
def test_clean_pictures_are_spared(ffmpeg, data_dir, form):
    results = [cleared(ffmpeg, path, form) for path in photographs(data_dir, "clean")]
    errors = np.array([((after - before) ** 2).mean() for before, after in results])
    psnr = -10 * np.log10((errors / 255**2).clip(1e-5))
    assert len(psnr) == 6
    assert psnr.mean() >= 42
    assert psnr.min() >= 26


def test_clear_rooms_with_pale_walls_and_dark_furniture_are_spared(ffmpeg, data_dir):
    rooms = [
        path
        for kind in ("ihaze", "its", "revide")
        for path in data_dir.glob(f"haze/pairs/{kind}-*.clear.*")
    ]
    frames = [from_rgb(load_rgb(path, 640), "rgb24") for path in rooms]
    squares = np.array([(errors(ffmpeg.filter("dehaze", f).frame, f) ** 2).mean() for f in frames])
    assert len(squares) == 10
    assert squares.max() < 255**2 / 1000  # above 30 dB


def held_out_photographs(data_dir):
    """The clear tenth that training leaves out."""
    credits = (CHECKOUT / "build-aux/haze_net/credits.tsv").read_text("utf-8").splitlines()
    names = [line.split("\t")[0] for line in credits if line.split("\t")[1] == "clear"]
    wanted = {f"{name}.jpg" for name in names if zlib.crc32(name.encode()) % 10 == 0}
    for kind in ("landscapes", "objects"):
        with tarfile.open(data_dir / f"haze/train/{kind}.tar.gz") as archive:
            for member in filter(lambda member: member.name in wanted, archive):
                data = np.frombuffer(archive.extractfile(member).read(), np.uint8)
                yield cv2.imdecode(data, cv2.IMREAD_COLOR)[..., ::-1] / 255


def test_clear_photographs_that_the_net_never_saw_are_spared(ffmpeg, data_dir):
    clip = [from_rgb(rgb, "rgb24") for rgb in held_out_photographs(data_dir)]
    found = ffmpeg.filter("dehaze=temporal=0", clip).frames
    squares = np.array([(errors(*pair) ** 2).mean() for pair in zip(found, clip, strict=True)])
    assert len(squares) == 171
    assert (squares == 0).mean() >= 0.9
    assert (squares > 255**2 / 1000).mean() <= 0.03  # below 30 dB


def test_a_light_even_veil_is_taken_off_those_photographs(ffmpeg, data_dir):
    """By the net's level alone, under half would lose half their error."""
    clear = list(held_out_photographs(data_dir))
    clip = [from_rgb(0.9 + (rgb - 0.9) * 0.75, "rgb24") for rgb in clear]
    found = ffmpeg.filter("dehaze=temporal=0", clip).frames
    before, after = (
        np.array(
            [
                ((np.dstack(f.planes) / 255 - rgb) ** 2).mean()
                for f, rgb in zip(each, clear, strict=True)
            ]
        )
        for each in (clip, found)
    )
    assert (after < before / 2).mean() >= 0.85


def gradient(rgb):
    return np.hypot(*np.gradient(rgb @ LUMA)).mean()


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("haze/photos/sky-shanghai.jpg", (0.5, 0.66)),
        ("haze/photos/sky-smog-city.jpg", (0.3, 0.62)),
        ("expected/forest_in.png", (0.45, 0.85)),
    ],
)
def test_the_far_end_of_smog_and_mist_stands_out(ffmpeg, data_dir, name, rows):
    """Without clarity, it gains under 1.8."""
    before, after = cleared(ffmpeg, data_dir / name)
    far = slice(*(round(share * len(before)) for share in rows))
    assert gradient(after[far]) >= 1.9 * gradient(before[far])


@pytest.mark.parametrize("form", FORMS)
def test_real_fog_is_plainly_cleared(ffmpeg, data_dir, form):
    def black(rgb):
        return (rgb @ LUMA < 2.55).mean()

    forest = data_dir / "expected/forest_in.png"
    for path in [*photographs(data_dir, "fog", "sky", "lights"), forest]:
        before, after = cleared(ffmpeg, path, form)
        assert gradient(after) >= 1.25 * gradient(before), path.name
        assert (after @ LUMA).mean() > 0.7 * (before @ LUMA).mean(), path.name
        assert black(after) - black(before) <= 0.01, path.name


def test_the_haze_level_orders_clean_light_and_dense(ffmpeg, data_dir):
    pairs = {path: true_transmission(path) for path in data_dir.glob("haze/pairs/*.hazy.*")}
    light = [path for path, t in pairs.items() if t > 2 / 3] + photographs(data_dir, "aerial")
    dense = [path for path, t in pairs.items() if t < 1 / 2] + photographs(data_dir, "fog")
    hazy = [*pairs, *photographs(data_dir, "aerial", "fog", "sky", "lights")]
    clean = photographs(data_dir, "clean")
    level = {path: haze_level(ffmpeg, path, "null") for path in clean + hazy}
    assert max(map(level.get, clean)) + 0.1 < min(map(level.get, hazy))
    assert max(map(level.get, light)) < min(map(level.get, dense))


@pytest.mark.parametrize("turn", ["null", "transpose", "hflip,vflip"])
def test_light_haze_and_night_fog_are_found_any_way_up(ffmpeg, data_dir, turn):
    for path in photographs(data_dir, "aerial", "night"):
        assert haze_level(ffmpeg, path, turn) > GATE[1], path.name


@pytest.mark.parametrize("clip", ["city-pan", "dashcam-dark-dashboard", "driving-1080p"])
@pytest.mark.long_footage
def test_video_does_not_flicker(ffmpeg, data_dir, clip):
    means = "extractplanes=y,scale=iw/10:ih/10:flags=area,format=gray16"
    graph = f"split[a][b];[a]{means}[in];[b]dehaze,{means}[out];[in][out]vstack"
    output = ["-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    done = ffmpeg.run("-i", data_dir / f"haze/video/{clip}.mp4", "-an", "-vf", graph, *output)
    frames = int(re.findall(r"frame= *(\d+)", done.log)[-1])
    lumas = np.frombuffer(done.stdout, np.uint16).reshape(frames, 2, -1).mean(2) / 257
    before, after = np.sqrt((np.diff(lumas, 2, axis=0) ** 2).mean(0))
    assert 95 < lumas[:, 1].mean() < lumas[:, 0].mean() - 10
    assert after <= 1.15 * before
