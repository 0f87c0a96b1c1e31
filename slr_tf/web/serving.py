"""Trying a site on this computer."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from slr_tf.core.errors import blaming


class _Handler(SimpleHTTPRequestHandler):
    # Windows may have .js registered as plain text, which browsers refuse to run as a module.
    extensions_map = {".js": "text/javascript", ".wasm": "application/wasm"}  # noqa: RUF012

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # the next site at this address may have another model
        super().end_headers()

    def log_message(self, *arguments: Any, **keywords: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *arguments: Any, **keywords: Any) -> None:
        """A browser that reloads breaks off its downloads, which is nothing to report."""


def local_server(site: Path, port: int) -> ThreadingHTTPServer:
    """A server that only this computer can reach. Port 0 is any free one."""
    with blaming(f"cannot serve on port {port}", OverflowError):
        return _Server(("127.0.0.1", port), partial(_Handler, directory=site))
