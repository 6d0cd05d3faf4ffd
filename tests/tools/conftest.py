# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest

from .forks import Forks
from .user import User


@pytest.fixture(scope="session")
def forks(thorough):
    forks = Forks()
    yield None if thorough else forks
    forks.close()


@pytest.fixture
def user(pytestconfig, build_dir, tmp_path, tmp_path_factory, forks):
    user = User(build_dir, tmp_path, pytestconfig.getoption("--gpu"), forks)
    user.env["PARALLEL_HOME"] = user.env["TMPDIR"] = str(tmp_path_factory.mktemp("tmp"))
    return user
