import pytest

from decorbench.probes.app import App, AppError
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import SandboxSpec

ECHO = """
import http.server, json, os, time
class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(201)
        self.send_header("Location", "/1")
        self.end_headers()
        self.wfile.write(json.dumps([self.path, body, self.headers["X-Key"]]).encode())
    def do_PUT(self):
        time.sleep(60)
    def do_DELETE(self):
        os._exit(1)
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Echo).serve_forever()
"""


@pytest.fixture
def sandbox():
    with open_sandbox(SandboxSpec()) as sandbox:
        yield sandbox


@pytest.fixture
def app(sandbox):
    return App(sandbox, "sqlite", (), f"true && {PYTHON} {sandbox.provide('echo.py', ECHO)}")


def test_a_build_stops_at_its_first_failure_and_says_how(sandbox):
    app = App(sandbox, "sqlite", ("cd /tmp", "pwd; exit 3", "touch ~/late"), None)
    assert app.build() == "`pwd; exit 3` exited 3:\n  /decor/home"
    assert not app.run("test -e ~/late").ok
    assert App(sandbox, "sqlite", ("true",), None).build() is None


def test_a_request_reaches_the_served_app_which_ends_with_the_block(app):
    body = {"name": "it's $HOME, é"}
    with app.serving() as server:
        response = server.request("post", "/a?b=1", json=body, headers={"X-Key": "k"})
        assert (response.status, response.headers["location"]) == (201, "/1")
        assert response.json() == ["/a?b=1", body, "k"]
        unknown = server.request("GET", "/")
        assert (unknown.status, unknown.json()) == (501, None)
    with pytest.raises(AppError, match="did not answer"):
        server.request("GET", "/")


@pytest.mark.parametrize(("method", "cause"), [("PUT", "within 1 s"), ("DELETE", "Disconnected")])
def test_an_app_that_hangs_or_dies_on_a_request_is_at_fault(app, method, cause):
    with app.serving() as server, pytest.raises(AppError, match=cause):
        server.request(method, "/", seconds=1)


@pytest.mark.parametrize(
    ("serve", "cause"), [("echo oops; exit 3", "exited 3:\n  oops"), ("sleep 60", "for 0.5 s")]
)
def test_an_app_that_never_listens_is_at_fault(sandbox, serve, cause):
    app = App(sandbox, "sqlite", (), serve)
    with pytest.raises(AppError, match=cause), app.serving(seconds=0.5):
        pass
