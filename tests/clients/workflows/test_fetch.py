"""IIIF volumes, from a server that the test starts."""

import io
import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import product

import numpy as np
import pytest
from PIL import Image

from copista.clients.cli.paths import on_disk
from copista.clients.formats.errors import BadFile
from copista.clients.formats.iiif import Canvas, offers, read_manifest
from copista.clients.inputs.finding import find_pages
from copista.clients.workflows import download, fetch
from copista.clients.workflows.report import Report

SECOND = {"@context": "http://iiif.io/api/image/2/context.json", "width": 4000, "height": 6000}
THIRD = SECOND | {"@context": "http://iiif.io/api/image/3/context.json"}


class Heard(Report):
    def __init__(self):
        self.problems, self.remarks = [], []

    def add(self, problem):
        self.problems.append(str(problem))

    def remark(self, message):
        self.remarks.append(message)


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

    def handle(self):
        """It is a SOCKS proxy too, which leads only to itself."""
        if self.rfile.peek(1)[:1] == b"\x05":
            self.rfile.read(3)
            self.wfile.write(b"\x05\x00")
            self.rfile.read(10)
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            self.server.asked.append("socks")
        super().handle()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Library) as started:
        started.asked, started.answers, started.pauses = [], {}, []
        started.address = f"http://127.0.0.1:{started.server_port}"
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "sleep", started.pauses.append)
        threading.Thread(target=started.serve_forever, args=(0.01,)).start()
        yield started
        started.shutdown()


def jpeg(width):
    return saved(Image.effect_noise((width, 64), 40))


def saved(image):
    image.save(file := io.BytesIO(), "JPEG", quality=95)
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
    server.folder, server.remarks = folder, report.remarks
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
        (SECOND | {"profile": ["level1", {"maxWidth": 3000}]}, ["2000,", "full", "max", "1000,"]),
        (THIRD | {"maxArea": 6_000_000}, ["2000,3000", "max", "1000,1500"]),
        (THIRD | {"width": 20_000, "height": 10_000}, ["10000,5000", "max"]),
        (
            SECOND | {"sizes": [{"width": w, "height": w} for w in (90, 2900)]},
            ["full", "max", "2900,"],
        ),
    ],
)
def test_the_size_asked_for_is_within_the_servers_limits_and_ours(info, sizes):
    ways = offers(Canvas("", "", "s"), json.dumps(info).encode()).ways[: len(sizes)]
    assert [way.tiles[0, 0] for way in ways] == [f"s/full/{size}/0/default.jpg" for size in sizes]


SHADES = Image.radial_gradient("L").crop((0, 0, 200, 150))
SMALL = THIRD | {"width": 200, "height": 150}


def served(server, info, answers, selector=None):
    """A manifest of one page, whose image has a service and whose own address is a thumbnail's."""
    server.answers |= {"/a/info.json": [info], "/thumbnail": [jpeg(20)]}
    server.answers |= {f"{path}/0/default.jpg": [answer] for path, answer in answers.items()}
    service = [{"id": f"{server.address}/a", "type": "ImageService3"}]
    image = {"id": f"{server.address}/thumbnail", "service": service}
    body = {"source": image, "selector": selector} if selector else {"items": [image]}
    return third(("1r", body))


def assert_shows(server, expected):
    (file,) = server.folder.iterdir()
    with Image.open(file) as image:
        assert np.abs(np.asarray(image.convert("L"), int) - np.asarray(expected)).max() < 8


@pytest.mark.parametrize("refusal", [403, 500, jpeg(30)], ids=range(3))
def test_the_largest_size_that_is_given_is_taken_and_each_run_reports_it(server, refusal):
    info = SMALL | {"sizes": [{"width": 160, "height": 120}, {"width": 120, "height": 90}]}
    manifest = served(server, info, {"/a/full/max": refusal, "/a/full/120,90": jpeg(120)})
    for _ in range(2):
        assert fetched(server, manifest) == ([("0001 1r", 120)], [])
        assert "120 × 64 of 200 × 150" in server.remarks[-1]


def test_the_manifests_own_image_is_the_last_resort(server):
    assert fetched(server, served(server, SMALL, {})) == ([("0001 1r", 20)], [])
    assert "20 × 64 of 200 × 150" in server.remarks[-1]


def test_a_busy_server_is_not_asked_for_less(server):
    with pytest.raises(BadFile, match="none of its pages"):
        fetched(server, served(server, SMALL, {"/a/full/max": 503}))
    assert "/thumbnail" not in server.asked


@pytest.mark.parametrize("factor", [1, 2])
def test_tiles_are_pieced_together(server, factor):
    side, answers = 64 * factor, {}
    for x, y in product(range(0, 200, side), range(0, 150, side)):
        w, h = min(side, 200 - x), min(side, 150 - y)
        tile = SHADES.crop((x, y, x + w, y + h)).reduce(factor)
        answers[f"/a/{x},{y},{w},{h}/{tile.width},{tile.height}"] = saved(tile)
    fetched(
        server, served(server, SMALL | {"tiles": [{"width": 64, "scaleFactors": [1, 2]}]}, answers)
    )
    assert_shows(server, SHADES.reduce(factor))
    assert len(server.remarks) == factor


@pytest.mark.parametrize("place", ["/moved", "/a"])
def test_images_are_sought_at_the_id_in_info_json_and_then_at_the_service(server, place):
    info = SMALL | {"id": f"{server.address}/moved"}
    manifest = served(server, info, {f"{place}/full/max": jpeg(200)})
    assert fetched(server, manifest) == ([("0001 1r", 200)], [])
    assert server.asked[2].startswith("/moved")


@pytest.mark.parametrize(
    ("selector", "turns"),
    [
        ({"type": "ImageApiSelector", "region": "100,30,100,120"}, 0),
        ({"type": "ImageApiSelector", "region": "pct:50,20,50,80", "rotation": "90"}, 1),
        ({"type": "FragmentSelector", "value": "xywh=100,30,900,900"}, 0),
    ],
)
def test_a_selector_gives_its_part_of_an_image_at_any_size(server, selector, turns):
    half = SHADES.reduce(2)
    fetched(server, served(server, SMALL, {"/a/full/100,75": saved(half)}, selector))
    assert_shows(server, np.rot90(half.crop((50, 15, 100, 75)), -turns))


def test_a_quota_of_five_images_a_minute_leaves_no_holes(server):
    given, names = [], [f"p{k}" for k in range(30)]

    class Quota(dict):
        def get(self, path, default):
            now = sum(server.pauses)
            if path in self:
                return self[path]
            if sum(now - then < 60 for then in given) >= 5:
                return [429]
            given.append(now)
            return [jpeg(70)]

    server.answers = Quota()
    pages, problems = fetched(server, plain(server, *names))
    assert (len(pages), problems) == (30, [])
    assert len(server.asked) < 40
    assert sum(server.pauses) < 30 * 20


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_socks_proxy_is_used(server, monkeypatch, scheme):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", server.address.replace("http", scheme))
    server.answers["/a"] = [jpeg(90)]
    assert fetched(server, plain(server, "a")) == ([("0001 a", 90)], [])
    assert server.asked == ["socks", "/manifest", "socks", "/a"]


def test_only_the_chosen_pages_are_fetched(server):
    server.answers |= {"/manifest": [plain(server, *"abc")], "/b": [jpeg(90)]}
    folder = fetch.fetch_manifest(f"{server.address}/manifest", Heard(), {2})
    assert [file.name for file in folder.iterdir()] == ["0002 b.jpg"]
    assert server.asked == ["/manifest", "/b"]


def test_a_busy_server_is_given_the_time_that_it_asks_for(server):
    server.answers["/a"] = [(429, {"Retry-After": "20"}), 503, jpeg(90)]
    assert fetched(server, plain(server, "a")) == ([("0001 a", 90)], [])
    assert server.pauses == [20, download.PAUSES[1]]


@pytest.mark.parametrize("fault", [404, b"<html>Log in", jpeg(80)[:-900]])
def test_a_failed_page_is_named_and_alone_is_asked_for_again(server, fault):
    server.answers |= {"/a": [fault, jpeg(80)], "/b": [jpeg(90)]}
    pages, (problem,) = fetched(server, plain(server, "a", "b"))
    assert pages == [("0002 b", 90)] and "page 1" in problem
    server.asked.clear()
    assert fetched(server) == ([("0001 a", 80), ("0002 b", 90)], [])
    assert server.asked == ["/manifest", "/a"]
    assert fetched(server, plain(server, "b")) == ([("0001 b", 90)], [])


@pytest.mark.parametrize(
    ("status", "advice"), [(503, "resume"), (500, "resume"), (401, "login"), (403, "login")]
)
def test_a_server_that_stays_down_or_refuses_is_left_in_peace(server, status, advice):
    server.answers |= {"/a": [jpeg(90)]} | {f"/{name}": [status] for name in "bcde"}
    pages, problems = fetched(server, plain(server, *"abcde"))
    assert len(pages) == 1 and advice in problems[-1]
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
