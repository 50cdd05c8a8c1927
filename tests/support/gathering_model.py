"""A loopback model that answers only when so many requests are in flight, however slow they are."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.fake_model import turn


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, together):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The wait before it opens gives one request too many the time to arrive.
        self.gate = threading.Barrier(together, action=lambda: time.sleep(0.5), timeout=90)
        self.held = set()
        self.in_flight = []
        """For each request, how many were in flight when it came, itself included."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.held.add(self)
        self.server.in_flight.append(len(self.server.held))
        self.server.gate.wait()
        self.server.held.remove(self)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(turn("anthropic", "Hello.")).encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def gathering_model(together):
    with _Server(together) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()
