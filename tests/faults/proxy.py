"""A loopback proxy in front of the tests' own server, which cuts the line during one commit."""

import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

LOST, LANDED, LATE = "lost", "landed", "late"
"""The commit never arrives; or its answer does not; or it arrives after the writer has gone."""

LATE_SECONDS = 0.2


class _Line(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        with socket.create_connection(("127.0.0.1", self.server.target)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with suppress(ConnectionError):
                while self._relay(client, server):
                    pass

    def _relay(self, client, server):
        source = select.select([client, server], [], [])[0][0]
        data = source.recv(1 << 16)
        if source is client and b"COMMIT\0" in data:
            self.server.commits += 1
            if self.server.commits == self.server.cut_at:
                self._cut(client, server, data)
                return False
        (server if source is client else client).sendall(data)
        return bool(data)

    def _cut(self, client, server, commit):
        if self.server.fate == LATE:
            client.shutdown(socket.SHUT_RDWR)
            time.sleep(LATE_SECONDS)
        if self.server.fate != LOST:
            server.sendall(commit)
            server.recv(1 << 16)


@contextmanager
def proxy_to(port):
    """Set its `cut_at` to the number of a commit, and its `fate`."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Line) as proxy:
        proxy.daemon_threads = True
        proxy.target, proxy.commits, proxy.cut_at, proxy.fate = port, 0, None, LOST
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
