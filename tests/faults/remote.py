"""A git server on loopback that can drop its connections."""

import os
import random
import select
import socket
import subprocess
import threading
from contextlib import suppress

from tests.faults.processes import Process


class Server:
    """Serves the repositories in `root`. Each connection gets a `git daemon --inetd`."""

    def __init__(self, root, seed):
        self._root, self._seed = root, seed
        self._rate, self._log = root / "drop-rate", root / "drops"
        self.drop(0)
        self._log.touch()
        self.process = Process(root, [], main=self._serve).go()
        while not (root / "port").exists():
            assert not self.process.wait(0.01), self.process.err
        self.url = f"git://127.0.0.1:{(root / 'port').read_text()}"

    def drop(self, rate):
        """From now on, cut this share of the connections."""
        self._rate.write_text(str(rate))

    def drops(self):
        """Where each connection was cut: `request`, `reply`, or `verdict` of a finished push."""
        return self._log.read_text().split()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _serve(self):
        chance = random.Random(self._seed)
        with socket.create_server(("127.0.0.1", 0), backlog=64) as listener:
            (self._root / "port.new").write_text(str(listener.getsockname()[1]))
            (self._root / "port.new").rename(self._root / "port")
            while True:
                client, _ = listener.accept()
                where = chance.choice(["request", "reply", "verdict"])
                is_cut = chance.random() < float(self._rate.read_text() or 0)
                cut = where if is_cut else "", int(2 ** chance.uniform(4, 12))
                threading.Thread(target=self._relay, args=(client, *cut)).start()

    def _relay(self, client, where, allowance):
        near, far = socket.socketpair()
        options = ["--export-all", "--enable=receive-pack", f"--base-path={self._root}"]
        with far:
            git = subprocess.Popen(
                ["git", "daemon", "--inetd", "--log-destination=none", *options],
                stdin=far,
                stdout=far,
            )
        with client, near, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._copy(client, near, where, allowance):
                with self._log.open("a") as log:
                    log.write(where + os.linesep)
        git.wait()

    @staticmethod
    def _copy(client, server, where, allowance):
        """Returns whether it cut the connection."""
        while True:
            for source in select.select([client, server], [], [])[0]:
                target, name = (server, "request") if source is client else (client, "reply")
                if not (data := source.recv(65536)):
                    return False
                if where == "verdict" and name == "reply" and b"unpack ok" in data:
                    return True
                if where == name and (allowance := allowance - len(data)) < 0:
                    target.sendall(data[:allowance])
                    return True
                target.sendall(data)
