"""Stands in for the npm registry: as a server during a build, and as npm's cache in a trial.

A scaffolder asks for the subject's other packages by name, with any package manager. Only a
registry can make sure that it gets the archives, and not the published releases.
"""

import base64
import hashlib
import json
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from decorbench.ecosystems.node.manifests import packed_manifest
from decorbench.ecosystems.packages import Package

#: The registry's address in a trial. It does not exist, so npm can answer only from its cache.
OFFLINE_URL = "http://registry.invalid/"
#: npm asks for a full page or an abridged one, and its cache tells them apart.
_ACCEPTS = (
    "application/json",
    "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*",
)


def integrity(content: bytes) -> str:
    return f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"


def packument(manifest: Mapping[str, Any], dist: Mapping[str, Any]) -> bytes:
    """The registry's page for a package that has only this version."""
    version = manifest["version"]
    document = {
        "name": manifest["name"],
        "dist-tags": {"latest": version},
        "versions": {version: {**manifest, "dist": dist}},
        # Package managers can be set to refuse recently published versions.
        "time": dict.fromkeys((version, "modified"), "2000-01-01T00:00:00.000Z"),
    }
    return json.dumps(document).encode()


def tarball_path(package: Package) -> str:
    return f"/{package.name}/-/{package.name.rpartition('/')[2]}-{package.version}.tgz"


@contextmanager
def serve(packages: Sequence[Package], upstream: str) -> Iterator[str]:
    """Serve these packages on loopback, and redirect other requests. Yields the address."""
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    pages: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = pages.get(unquote(self.path.partition("?")[0]))
            self.send_response(307 if page is None else 200)
            if page is None:
                self.send_header("Location", upstream.rstrip("/") + self.path)
            self.send_header("Cache-Control", "no-store")
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for package in packages:
            pages[tarball_path(package)] = content = package.file.read_bytes()
            dist = {
                "tarball": address + quote(tarball_path(package), safe="/@+"),
                "integrity": integrity(content),
                "shasum": hashlib.sha1(content).hexdigest(),
            }
            pages[f"/{package.name}"] = packument(packed_manifest(package.file), dist)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


def write_to_cache(cache: Path, name: str, page: bytes) -> None:
    """Put a package's registry page into an npm cache, in the layout of npm's `cacache`."""
    url = OFFLINE_URL + name.replace("/", "%2f")
    key = f"make-fetch-happen:request-cache:{url}"
    now, lines = int(time.time() * 1000), ""
    for accept in _ACCEPTS:
        metadata = {
            "url": url,
            "reqHeaders": {"accept": accept},
            "resHeaders": {"content-type": "application/json"},
            "options": {"compress": True},
        }
        stored = {"integrity": integrity(page), "size": len(page), "time": now}
        entry = json.dumps({"key": key, **stored, "metadata": metadata})
        lines += f"\n{hashlib.sha1(entry.encode()).hexdigest()}\t{entry}"
    for folder, hashed, content in (
        ("content-v2/sha512", hashlib.sha512(page).hexdigest(), page),
        ("index-v5", hashlib.sha256(key.encode()).hexdigest(), lines.encode()),
    ):
        file = cache / "_cacache" / folder / hashed[:2] / hashed[2:4] / hashed[4:]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
