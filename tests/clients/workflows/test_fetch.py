"""IIIF volumes, from a server that the test starts."""

import io
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image

from copista.clients.cli.paths import on_disk
from copista.clients.formats.errors import BadFile
from copista.clients.formats.iiif import image_addresses, read_manifest
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows import fetch
from copista.clients.workflows.report import Report

SECOND = {"@context": "http://iiif.io/api/image/2/context.json", "width": 4000, "height": 6000}
THIRD = SECOND | {"@context": "http://iiif.io/api/image/3/context.json"}


class Heard(Report):
    def __init__(self):
        self.problems = []

    def add(self, problem):
        self.problems.append(str(problem))

    def remark(self, message):
        pass


class Library(BaseHTTPRequestHandler):
    """Gives each path's answers in turn, and the last one ever after."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answers = self.server.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        body = json.dumps(answer).encode() if isinstance(answer, dict) else answer
        self.send_response(status if isinstance(status, int) else 200)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body if isinstance(body, bytes) else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Library) as started:
        started.asked, started.answers, started.pauses = [], {}, []
        started.address = f"http://127.0.0.1:{started.server_port}"
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetch, "sleep", started.pauses.append)
        threading.Thread(target=started.serve_forever, args=(0.01,)).start()
        yield started
        started.shutdown()


def jpeg(width):
    Image.effect_noise((width, 64), 40).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def third(*pages):
    """A manifest of Presentation 3, given each page's label and image."""
    canvases = [
        {"label": {"none": [label]}, "items": [{"items": [{"body": image}]}]}
        for label, image in pages
    ]
    return {"type": "Manifest", "label": {"es": ["Vol. 2"]}, "items": canvases}


def second(*pages):
    canvases = [{"label": label, "images": [{"resource": image}]} for label, image in pages]
    label = [{"@language": "es", "@value": "Vol. 2"}]
    return {"@type": "sc:Manifest", "label": label, "sequences": [{"canvases": canvases}]}


def fetched(server, manifest=None):
    """Each page's name and width, and what went wrong."""
    server.answers["/manifest"] = [manifest] if manifest else server.answers["/manifest"]
    folder = fetch.fetch_manifest(f"{server.address}/manifest", report := Heard())
    assert folder.name == "Vol. 2"
    return [(page.stem, page.size()[0]) for page in find_pages([folder])], report.problems


def plain(server, *names):
    return third(*((name, {"id": f"{server.address}/{name}"}) for name in names))


@pytest.mark.parametrize(
    ("form", "info", "size"), [(second, SECOND, "full"), (third, THIRD, "max")]
)
def test_pages_come_whole_with_their_names_in_their_order(server, form, info, size):
    service = {"@id": f"{server.address}/a/", "profile": "http://iiif.io/api/image/2/level1.json"}
    server.answers |= {"/a/info.json": [info], f"/a/full/{size}/0/default.jpg": [jpeg(90)]}
    server.answers |= {"/b": [(302, {"Location": "/c"})], "/c": [jpeg(70)]}
    sized = {"@id": f"{server.address}/small", "service": service}
    other = {"@id": f"{server.address}/b"}
    pages = [("f. 9 v.", sized), ("../1/2", other), ("f. 9 v.", other)]
    expected = [("0001 f. 9 v.", 90), ("0002 .._1_2", 70), ("0003 f. 9 v.", 70)]
    assert fetched(server, form(*pages)) == (expected, [])


@pytest.mark.parametrize(
    ("info", "sizes"),
    [
        (SECOND | {"profile": ["level1", {"maxWidth": 3000}]}, ["2000,", "full"]),
        (THIRD | {"maxArea": 6_000_000}, ["2000,3000", "max"]),
        (THIRD | {"width": 20_000, "height": 10_000}, ["10000,5000", "max"]),
        (SECOND | {"sizes": [{"width": w, "height": w} for w in (900, 90)]}, ["full", "900,"]),
    ],
)
def test_the_size_asked_for_is_within_the_servers_limits_and_ours(info, sizes):
    addresses = image_addresses("s", json.dumps(info).encode())
    assert addresses == [f"s/full/{size}/0/default.jpg" for size in sizes]


def test_a_refused_size_gives_way_to_the_manifests_own_image(server):
    server.answers |= {
        "/a/info.json": [THIRD],
        "/a/full/max/0/default.jpg": [403],
        "/b": [jpeg(70)],
    }
    service = [{"id": f"{server.address}/a", "type": "ImageService3"}]
    choice = {"type": "Choice", "items": [{"id": f"{server.address}/b", "service": service}]}
    assert fetched(server, third(("1r", choice))) == ([("0001 1r", 70)], [])


def test_a_busy_server_is_given_the_time_that_it_asks_for(server):
    server.answers["/a"] = [(429, {"Retry-After": "20"}), 503, jpeg(90)]
    assert fetched(server, plain(server, "a")) == ([("0001 a", 90)], [])
    assert server.pauses == [20, fetch.PAUSES[1]]


@pytest.mark.parametrize("fault", [404, b"<html>Log in", jpeg(80)[:-900]])
def test_a_failed_page_is_named_and_alone_is_asked_for_again(server, fault):
    server.answers |= {"/a": [fault, jpeg(80)], "/b": [jpeg(90)]}
    pages, (problem,) = fetched(server, plain(server, "a", "b"))
    assert pages == [("0002 b", 90)] and "page 1" in problem
    server.asked.clear()
    assert fetched(server) == ([("0001 a", 80), ("0002 b", 90)], [])
    assert server.asked == ["/manifest", "/a"]
    assert fetched(server, plain(server, "b")) == ([("0001 b", 90)], [])


def test_a_server_that_stays_down_is_left_in_peace(server):
    server.answers |= {"/a": [jpeg(90)]} | {f"/{name}": [503] for name in "bcde"}
    pages, problems = fetched(server, plain(server, *"abcde"))
    assert len(pages) == 1 and "run this again to resume" in problems[-1]
    assert "/e" not in server.asked


def test_a_manifest_cannot_name_a_local_file(server, tmp_path):
    (secret := tmp_path / "secret.jpg").write_bytes(jpeg(90))
    server.answers["/a"] = [(302, {"Location": secret.as_uri()})]
    addresses = (str(secret), secret.name, secret.as_uri(), f"{server.address}/a")
    manifest = third(*(("1r", {"id": address}) for address in addresses))
    (file := tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(BadFile, match="none of its pages"):
        fetch.fetch_manifest(str(file), report := Heard())
    assert ["not an http" in problem for problem in report.problems] == [True] * 4


def test_an_answer_past_the_limit_is_refused(server, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_TEXT_BYTES", 10)
    with pytest.raises(BadFile, match="larger than the limit"):
        fetched(server, plain(server, "a"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<html>", "viewer's page"),
        (b'{"type": "Collection", "items": [{}]}', "collection"),
        (b'{"type": "Manifest", "items": 7}', "not a IIIF manifest"),
        (b"[" * 5000, "not JSON"),
    ],
    ids=range(4),
)
def test_what_is_no_manifest_is_refused_with_the_cause(data, cause):
    with pytest.raises(BadFile, match=cause):
        read_manifest(data, "m")


def test_a_command_takes_a_manifest_by_its_address_or_its_file(server, tmp_path):
    server.answers |= {"/a": [jpeg(90)], "/iiif/12": [plain(server, "a")]}
    (file := tmp_path / "ms.JSON").write_text(json.dumps(plain(server, "a")))
    given = [f"{server.address}/iiif/12", str(file), str(tmp_path), f"{server.address}/lost"]
    by_address, by_file, folder = on_disk(given, report := Heard())
    assert (by_address / "0001 a.jpg").read_bytes() == (by_file / "0001 a.jpg").read_bytes()
    assert folder == tmp_path
    assert "lost: the server answers 404" in report.problems[0]
