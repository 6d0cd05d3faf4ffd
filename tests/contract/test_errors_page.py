# SPDX-License-Identifier: LGPL-2.1-or-later
"""docs/errors.md quotes real messages, and all those of the shared layer."""

import re

import pytest
from harness import CHECKOUT
from harness.manual_pages import DOCS

QUOTES = re.findall(r"^\| `([^`]+)` \|", (DOCS / "errors.md").read_text(), re.M)
LITERAL = r'"((?:[^"\\]|\\.)*)"'


def pattern(quote):
    """For the format string that prints it."""
    return r"%\w+".join(map(re.escape, quote.split("…")))


@pytest.mark.cuda
def test_each_quoted_message_is_in_the_program(build_dir):
    program = (build_dir / "ffmpeg").read_bytes()
    assert QUOTES
    assert [quote for quote in QUOTES if not re.search(pattern(quote).encode(), program)] == []


def test_each_message_of_the_shared_layer_is_quoted():
    paths = [*CHECKOUT.glob("filters/avfilter/*.cpp"), *CHECKOUT.glob("filters/gpu/*.cpp")]
    source = "".join(path.read_text() for path in paths)
    calls = re.findall(
        rf'(?:return (?:log\.)?refuse\(|AV_LOG_ERROR, |Severity::error,)[^";]*((?:{LITERAL}\s*)+)',
        source,
    )
    messages = ["".join(re.findall(LITERAL, literals)) for literals, _ in calls]
    assert messages
    quoted = re.compile("|".join(map(pattern, QUOTES)))
    unquoted = [message for message in messages if not quoted.search(message)]
    assert unquoted == []
