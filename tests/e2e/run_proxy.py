"""Stands between Terraform and moto, puts in two faults, and is Terraform's HTTP backend.

Usage: run_proxy.py MOTO_PORT FOLDER. It writes its own port to FOLDER/port.

Every EKS cluster stays in CREATING. While FOLDER/hang-role exists, IAM GetRole never answers.
The state is FOLDER/state.json, and the lock is held while FOLDER/lock exists.
"""

import re
import sys
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

MOTO_PORT = int(sys.argv[1])
FOLDER = Path(sys.argv[2])
STATE = FOLDER / "state.json"
LOCK = FOLDER / "lock"


class Handler(BaseHTTPRequestHandler):
    def serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        action = parse_qs(body.decode(errors="replace")).get("Action")
        if self.path.startswith("/state"):
            self.act_as_backend(body)
        elif action == ["GetRole"] and (FOLDER / "hang-role").exists():
            self.rfile.read()  # Returns when the provider hangs up.
        else:
            self.forward(body)

    do_GET = do_POST = do_PUT = do_DELETE = do_LOCK = do_UNLOCK = serve

    def act_as_backend(self, body: bytes) -> None:
        match self.command:
            case "GET" if STATE.exists():
                return self.answer(200, STATE.read_bytes())
            case "GET":
                return self.answer(404, b"")
            case "LOCK" if LOCK.exists():
                return self.answer(423, LOCK.read_bytes())
            case "LOCK":
                LOCK.write_bytes(body)
                (FOLDER / "was-locked").touch()
            case "UNLOCK":
                LOCK.unlink()
            case _:
                STATE.write_bytes(body)
        self.answer(200, b"")

    def forward(self, body: bytes) -> None:
        moto = HTTPConnection("127.0.0.1", MOTO_PORT)
        moto.request(self.command, self.path, body, dict(self.headers))
        response = moto.getresponse()
        content = response.read()
        moto.close()
        if self.path.startswith("/clusters"):
            content = re.sub(rb'"status": ?"ACTIVE"', b'"status": "CREATING"', content)
        self.answer(response.status, content, response.getheader("Content-Type", "text/xml"))

    def answer(self, status: int, content: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
    (FOLDER / "port").write_text(str(server.server_port))
    server.serve_forever()
