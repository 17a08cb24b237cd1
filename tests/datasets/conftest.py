import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import PIL.Image
import pyarrow
import pyarrow.parquet
import pytest


class Folder:
    """Writes fixtures. A picture is known by its width."""

    def __init__(self, root):
        self.root = root

    @staticmethod
    def png(width):
        file = io.BytesIO()
        PIL.Image.new("RGB", (width, 4), "red").save(file, "PNG")
        return file.getvalue()

    def embedded(self, width):
        return {"bytes": self.png(width), "path": "elsewhere.png"}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def image(self, name, width):
        return self.write(name, self.png(width))

    def rows(self, name, *rows):
        path = self.write(name, "".join(json.dumps(row) + "\n" for row in rows if "parquet" not in name))
        if path.suffix == ".parquet":
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), path)
        return path


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "set")


@pytest.fixture
def serve():
    """Starts a loopback server on `respond(path) -> (status, headers, body)`. Returns its URL and its log."""
    servers = []

    def start(respond):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                status, headers, body = respond(self.path)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            def do_HEAD(self):
                self.do_GET()

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
