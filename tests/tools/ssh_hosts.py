# SPDX-License-Identifier: LGPL-2.1-or-later
"""ssh servers on loopback ports, with keys, settings and home folders of their own."""

import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import CHECKOUT

# Where tools/setup unpacks it.
UNPACKED = CHECKOUT / "build/sshd"
SSHD = shutil.which("sshd", path=f"/usr/sbin:/usr/bin:{UNPACKED}/usr/sbin")


def unpacked_server(folder):
    """The settings and the environment that stand in for its installation."""
    if not Path(SSHD).is_relative_to(UNPACKED):
        return "", {}
    helpers = UNPACKED.glob("usr/lib/openssh/sshd-*")
    settings = "".join(f"{path.name.replace('-', '')}Path {path}\n" for path in helpers)
    (wrapper,) = UNPACKED.glob("usr/lib/*/libnss_wrapper.so")
    environment = {"LD_LIBRARY_PATH": str(wrapper.parent)}
    if os.geteuid() == 0:  # then it wants an account of its own, which is made up for it alone
        (folder / "passwd").write_text(
            "root:*:0:0::/root:/bin/sh\nsshd:*:65534:65534::/:/bin/false\n"
        )
        environment |= {"LD_PRELOAD": str(wrapper), "NSS_WRAPPER_GROUP": "/etc/group"}
        environment["NSS_WRAPPER_PASSWD"] = str(folder / "passwd")
    return settings, environment


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


class SshHosts:
    """`ssh -F self.config NAME` reaches the server NAME. It reads nothing of the user's."""

    def __init__(self, folder):
        if not SSHD:
            pytest.skip("needs sshd: run tools/setup --tests")
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # sshd demands it of root
        self.folder, self.config, self.servers = folder, folder / "ssh_config", {}
        new_key(folder / "client")
        (folder / "known_hosts").write_text("server " + new_key(folder / "server"))
        self.config.write_text(f"""
            Hostname 127.0.0.1
            HostKeyAlias server
            UserKnownHostsFile {folder}/known_hosts
            GlobalKnownHostsFile none
            IdentityFile {folder}/client
            IdentitiesOnly yes
            IdentityAgent none
            KexAlgorithms curve25519-sha256
        """)

    def start(self, name, **environment):
        home = self.folder / name
        home.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        settings, server_environment = unpacked_server(self.folder)
        variables = {"HOME": home, **environment}
        (self.folder / f"{name}.conf").write_text(f"""
            ListenAddress 127.0.0.1:{port}
            HostKey {self.folder}/server
            AuthorizedKeysFile {self.folder}/client.pub
            AuthenticationMethods publickey
            StrictModes no
            PermitUserRC no
            PidFile none
            {settings}
            SetEnv {" ".join(shlex.quote(f"{key}={value}") for key, value in variables.items())}
            ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"
        """)
        with self.config.open("a") as config:
            config.write(f"Host {name}\nPort {port}\n")
        command = [SSHD, "-D", "-E", "/dev/stderr", "-f", self.folder / f"{name}.conf"]
        self.servers[name] = server = subprocess.Popen(
            command, env=server_environment, stderr=subprocess.PIPE, text=True
        )
        assert "Server listening" in (said := server.stderr.readline()), said
        return home

    def stop(self):
        for server in self.servers.values():
            server.terminate()
            server.wait()
            server.stderr.close()
