# SPDX-License-Identifier: LGPL-2.1-or-later
import pytest

from .user import User


@pytest.fixture
def user(pytestconfig, build_dir, tmp_path, tmp_path_factory):
    user = User(build_dir, tmp_path, pytestconfig.getoption("--gpu"))
    user.env["PARALLEL_HOME"] = user.env["TMPDIR"] = str(tmp_path_factory.mktemp("tmp"))
    return user
