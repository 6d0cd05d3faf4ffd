# SPDX-License-Identifier: LGPL-2.1-or-later
"""The CPU, CUDA and sanitizer runs of a test ask a reference the same question. One computes it."""

import hashlib
import os
import pickle
from functools import wraps
from importlib import import_module
from pathlib import Path

# Of each family's reference, the function that takes the time. It depends on its arguments alone.
SLOW_FUNCTIONS = {
    "bilateral": "bilateral",
    "blockmatch": "search",
    "dehaze": "dehaze",
    "denoise": "denoise",
    "guided": "guided",
    "stabilize": "stabilize",
}


def cached(function, folder: Path):
    @wraps(function)
    def answer(*args, **options):
        question = pickle.dumps((function.__module__, args, options))
        path = folder / hashlib.sha256(question).hexdigest()
        if path.exists():
            return pickle.loads(path.read_bytes())
        result = function(*args, **options)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(result))
        draft.replace(path)
        return result

    return answer


def keep_references_in(folder: Path) -> None:
    """Before the tests are imported. The folder must not outlive a change of the references."""
    for family, name in SLOW_FUNCTIONS.items():
        module = import_module(f"{family}.reference")
        setattr(module, name, cached(getattr(module, name), folder))
