"""A PostgreSQL server of the tests' own, on the loopback address."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

PASSWORD = "owner-of-all"
SETTINGS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off", "timezone": "UTC"}


def programs():
    """The folder of PostgreSQL's programs. The test is skipped without one."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    return found[-1].parent


@dataclass(frozen=True)
class Postgres:
    port: int

    def address(self, user=f"owner:{PASSWORD}"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/postgres"

    def run(self, sql, check=True):
        """What psql prints."""
        command = [programs() / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", self.address(), "-c", sql]
        done = subprocess.run(command, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def load(self, table, columns, path):
        """A new table from a CSV file with a header."""
        self.run(f"CREATE TABLE {table} ({columns})")
        self.run(rf"\copy {table} FROM '{path}' CSV HEADER")


@contextmanager
def postgres():
    folder = programs()
    user = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, **user)
        options = [
            "--username=owner",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
        ]
        subprocess.run(
            [folder / "initdb", "data", "--no-sync", *options],
            cwd=home,
            check=True,
            stdout=subprocess.DEVNULL,
            **user,
        )
        probe.bind(("127.0.0.1", 0))
        server = Postgres(probe.getsockname()[1])
        probe.close()
        settings = [f"--{key}={value}" for key, value in (SETTINGS | {"port": server.port}).items()]
        command = [folder / "postgres", "-D", "data", *settings]
        with subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL, **user) as process:
            try:
                while server.run("SELECT 1", check=False) != "1":
                    assert process.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.05)
                yield server
            finally:
                process.send_signal(signal.SIGINT)  # which ends its sessions too
