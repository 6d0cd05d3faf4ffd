# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where our files lie, in a checkout or installed, and how to get those that are missing."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from .processes import ToolError

HOME = Path(__file__).resolve().parent.parent
CHECKOUT = HOME.parents[2] if (HOME / "meson.build").exists() else None
REQUIREMENTS = Path(__file__).resolve().with_name("requirements.txt")
PICTURE_MODULES = ("exiv2", "numpy", "PIL", "pillow_heif", "pyvips", "rasterio")
MOTION_MODULES = (*PICTURE_MODULES, "matplotlib", "pyogrio", "shapely", "tqdm")
RESTARTED = "CLEARFRAME_RESTARTED"
PLUGIN = "clearframe_dehaze.so"


def commands_folder() -> Path:
    return Path(sys.argv[0]).absolute().parent


def set_up(checkout: Path, *args: str) -> None:
    if subprocess.run([checkout / "tools/setup", *args], stdout=sys.stdout).returncode:
        raise ToolError("The build failed; the cause is above. See docs/building.md.")


def _has_module() -> bool:
    return importlib.util.find_spec("clearframe._native") is not None


def prepare_for_pictures(on_gpu: bool, modules: tuple[str, ...] = PICTURE_MODULES) -> None:
    """In a checkout's first run, this starts the command again in the new environment."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy starts one a core, for nothing
    if CHECKOUT:
        venv = CHECKOUT / "build/venv"
        is_ready = Path(sys.prefix).resolve() == venv.resolve() and _has_module()
        if not (is_ready and os.environ.get("CLEARFRAME_BIN")):
            set_up(CHECKOUT, "--library" if on_gpu else "--pictures")
        if not is_ready and not os.environ.get(RESTARTED):
            os.execve(sys.argv[0], sys.argv, os.environ | {RESTARTED: "1"})
    if not _has_module():
        raise ToolError(
            "Pictures need the Python module, and this build has none for Python "
            f"{sys.version.split()[0]}. Install Clearframe with pip; see docs/installing.md."
        )
    if not all(map(importlib.util.find_spec, modules)):
        raise ToolError("Pictures need some more libraries. Run: clearframe install pictures")


def install_pictures() -> None:
    if CHECKOUT:
        return set_up(CHECKOUT, "--pictures")
    python, steps = sys.executable, []
    if (HOME / "bin/clearframe").exists():  # the launcher, which looks for this environment
        data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
        steps.append([python, "-m", "venv", f"{data}/clearframe/venv"])
        python = f"{data}/clearframe/venv/bin/python"
    for step in [*steps, [python, "-m", "pip", "install", "-r", str(REQUIREMENTS)]]:
        print(f"Running: {shlex.join(step)}")
        if subprocess.run(step).returncode:
            raise ToolError("That failed; the cause is above. It needs Python's venv and pip.")
    return None


def install_frei0r() -> None:
    if CHECKOUT and not os.environ.get("CLEARFRAME_BIN"):
        set_up(CHECKOUT, "--pictures")
    plugin = (CHECKOUT / "build/frei0r" if CHECKOUT else HOME / "lib/frei0r-1") / PLUGIN
    target = Path.home() / ".frei0r-1/lib" / PLUGIN
    target.parent.mkdir(parents=True, exist_ok=True)
    # By rename, since an editor may have the old one loaded.
    Path(shutil.copy(plugin, target.with_suffix(".new"))).replace(target)
    print(f"Wrote {target}\nTry: ffmpeg -i foggy.mp4 -vf frei0r=clearframe_dehaze clear.mp4")
