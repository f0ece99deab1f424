"""A throwaway PostgreSQL server on loopback, and PgBouncer in front of it."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar


def find_binaries():
    """Debian keeps the server's programs off the PATH."""
    debian = glob.glob("/usr/lib/postgresql/*/bin/initdb")
    found = shutil.which("initdb") or max(debian, default=None)
    return Path(found).resolve().parent if found else None


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def closed_port():
    """A port that is ours for the while, and refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


class Server:
    folders: ClassVar = set()
    """Of those that have not been removed."""

    def __init__(self, binaries, *, durable=False):
        """Unless `durable`, it skips fsync, which matters only if the machine itself crashes."""
        self._binaries = binaries
        self._durable = durable
        self.user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="negastore-postgres-"))
        self.folders.add(self.folder)
        if self.user:
            shutil.chown(self.folder, self.user)
        with closed_port() as port:
            self.port = port
        self.url = f"postgresql://negastore@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "negastore", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()

    def _run(self, program, *arguments, check=True):
        command = [self._binaries / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, capture_output=True)

    def start(self):
        settings = f"-p {self.port} -h 127.0.0.1 -k {self.folder}" + " -F" * (not self._durable)
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", settings, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-t", "600", "stop")

    def crash(self):
        """Stop without a checkpoint, so that the next start must recover."""
        self._run("pg_ctl", "-w", "-m", "immediate", "stop", check=False)

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)
        self.folders.remove(self.folder)


def find_pgbouncer():
    """Debian keeps it off an ordinary user's PATH."""
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pgbouncer(server, databases, **settings):
    """Gives its URL without a database. `databases` has the options of each, by name."""
    with closed_port() as port:
        pass
    target = f"host=127.0.0.1 port={server.port} dbname=postgres user=negastore"
    own = {
        "listen_addr": "127.0.0.1",
        "listen_port": port,
        "unix_socket_dir": "",
        "auth_type": "any",
    }
    lines = ["[databases]", *(f"{name} = {target} {more}" for name, more in databases.items())]
    lines += ["[pgbouncer]", *(f"{name} = {value}" for name, value in (own | settings).items())]
    (file := server.folder / f"pgbouncer-{port}.ini").write_text("\n".join(lines) + "\n")
    file.chmod(0o644)
    with (log := file.with_suffix(".log")).open("w") as errors:
        process = subprocess.Popen([find_pgbouncer(), file], user=server.user, stderr=errors)
    try:
        while "process up" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.01)
        yield f"postgresql://negastore@127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
