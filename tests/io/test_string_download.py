import gzip
import shutil
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from netpen import InputError, read_network
from netpen.io import string_download
from tests.io import samples

FILES = {
    f"/protein.{kind}.v12.0/9606.protein.{kind}.v12.0.txt.gz": gzip.compress(
        text.replace("|", "\t").encode()
    )
    for kind, text in (("links", samples.STRING_LINKS), ("info", samples.STRING_INFO))
}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.fault
        if fault == "busy once" and len(self.server.requests) == 1:
            return self.send_error(503)
        if fault == "error" or self.path not in FILES:
            return self.send_error(503 if fault else 404)
        body = b"<html>Please sign in</html>" if fault == "page" else FILES[self.path]
        self.send_response(200)
        if fault != "cut, with no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:-10] if fault.startswith("cut") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.fault = [], ""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NETPEN_STRING_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NETPEN_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(string_download, "_PAUSE_SECONDS", 0)
        yield server
        server.shutdown()


def test_string_is_downloaded_once(mirror):
    assert samples.edges_of(read_network("string")) == {"MDM2-TP53": 0.9, "MDM2-MYC": 0.7}
    assert read_network("string", min_score=0).n_edges == 3
    assert mirror.requests == list(FILES)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut", "transfer broke off"),
        ("cut, with no length", "transfer broke off"),
        ("error", "HTTP 503"),
        ("page", "not a whole gzip file"),
    ],
)
def test_a_failed_download_leaves_nothing_in_the_cache(mirror, tmp_path, fault, message):
    mirror.fault = fault
    with pytest.raises(InputError, match=message):
        read_network("string")
    assert not list(tmp_path.iterdir())
    mirror.fault = ""
    assert read_network("string").n_edges == 2


def test_a_busy_server_is_asked_again(mirror):
    mirror.fault = "busy once"
    assert read_network("string").n_edges == 2
    assert len(mirror.requests) == 3


def test_the_cache_has_the_users_usual_permissions(mirror, tmp_path):
    read_network("string")
    (tmp_path / "usual").touch()
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_an_untrusted_certificate_is_named_as_such(mirror, tmp_path, monkeypatch):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mirror"
    files = "-keyout key.pem -out certificate.pem"
    subprocess.run(["openssl", *f"{request} {files}".split()], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("NETPEN_STRING_URL", f"https://127.0.0.1:{server.server_port}")
        with pytest.raises(InputError, match="certificate could not be verified"):
            read_network("string")


def test_an_unknown_species(mirror):
    with pytest.raises(InputError, match=r"/1\.protein\.links.*404.*`species`"):
        read_network("string", species=1)


def test_no_connection(mirror, tmp_path, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        monkeypatch.setenv("NETPEN_STRING_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(InputError, match="no connection"):
            read_network("string")
    assert not list(tmp_path.iterdir())
