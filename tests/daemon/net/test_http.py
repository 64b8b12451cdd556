import asyncio
import base64
import json
import os
import re
import secrets
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import get_args

import httpx
import msgpack
import pytest
import trustme
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from copista.daemon import server
from copista.daemon.net import control, http, http_server
from copista.daemon.net.access import Access
from copista.proto import json_wire, limits, openapi
from copista.proto.errors import Code, Unavailable
from copista.proto.folder import Folder
from copista.proto.keys import Keyring

MANUAL = (Path(__file__).parents[3] / "docs" / "http.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def daemon(own_daemon, free_ports):
    opened = own_daemon(config=f"http.port = {(port := free_ports(1))}")
    opened.port, opened.keys = port, Keyring(opened.folder)
    return opened


@pytest.fixture
def bearer(daemon):
    with ExitStack() as clients:

        def admitted(right="administer", token=None):
            name = secrets.token_hex(4)
            web = httpx.Client(
                base_url=f"http://127.0.0.1:{daemon.port}",
                headers={"Authorization": f"Bearer {token or daemon.keys.add_token(name, right)}"},
                timeout=60,
                trust_env=False,
                verify=False,
            )
            web.name = name
            return clients.enter_context(web)

        yield admitted


def text(image):
    return base64.b64encode(image).decode()


def refused(response):
    return response.status_code, response.json()["error"]["code"]


def events(lines):
    return (json.loads(line[5:]) for line in lines if line.startswith("data:"))


def test_the_manuals_lines_read_correct_and_follow_accuracy(daemon, bearer, draw, tmp_path):
    _, *steps, follow = re.findall(r"^```sh\n(.*?)^```", MANUAL, re.M | re.S)
    (tmp_path / "word.png").write_bytes(draw("Orders"))
    script = f'copista() {{ "{sys.executable}" -m copista.clients.cli "$@"; }}\n'
    script += "echo\n".join([*steps, follow]).replace(":7480", f":{daemon.port}")
    environment = os.environ | {"COPISTA_STATE": str(daemon.state), "no_proxy": "*"}
    options = {"cwd": tmp_path, "env": environment, "text": True, "start_new_session": True}
    with subprocess.Popen(["sh", "-ec", script], stdout=subprocess.PIPE, **options) as shell:
        try:
            lines = filter(str.strip, shell.stdout)
            reading, receipt, status = (json.loads(next(lines)) for _ in range(3))
            assert next(lines) == ":\n"
            label = {"hand": "clerk", "image": text(draw("Orders", 1)), "text": "Orders"}
            bearer().post("/v1/teach", json=label)
            metrics = next(each for each in events(lines) if each["labels"] == 2)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
    assert set(reading["text"]) == {"?"} and receipt["changed"]
    assert status["hands"]["clerk"]["labels"] == 1
    assert metrics["rolling"]["checked"] == 2


def test_the_manual_lists_the_status_of_every_code():
    listed = {(code, int(status)) for status, code in re.findall(r"\| (\d+) \| `(\w+)`", MANUAL)}
    expected = {(code, json_wire.STATUS[code]) for code in get_args(Code)}
    assert listed == expected | {("forbidden", 401)}


def test_replies_are_those_of_the_socket_and_fit_the_openapi_page(bearer, ask, draw, hand):
    web, image = bearer(), draw("on")
    validate(page := web.get("/openapi.json").json())
    assert page["paths"].keys() == {f"/v1/{name}" for name in (*json_wire.KINDS, "events")}

    def post(kind, **fields):
        reply = web.post(f"/v1/{kind}", json=(fields := fields | {"hand": hand})).json()
        operation = page["paths"][f"/v1/{kind}"]["post"]
        for value, part in (
            (fields, operation["requestBody"]),
            (reply, operation["responses"]["200"]),
        ):
            Draft202012Validator(page | part["content"]["application/json"]["schema"]).validate(
                value
            )
        return reply

    taught = post("teach", image=text(image), text="on", id="first", target=None)
    assert post("teach", image=text(image), text="on", id="first") == taught
    post("wait", settled=True)
    reading = post("read", image=text(draw("no")))
    assert reading == ask("read", image=draw("no"), id=reading["id"])
    assert post("get", target="first")["image"] == text(ask("get", target="first")["image"])
    document = post("document", image=text(image), blocks=[])["document"]
    assert post("scan", target=document)["data"] == text(image)
    for kind in ("status", "labels", "documents", "settings", "checkpoint", "transcriptions"):
        post(kind)


def test_the_openapi_page_has_every_field_that_the_protocol_gives_a_reply():
    protocol = (Path(__file__).parents[3] / "docs" / "protocol.md").read_text(encoding="utf-8")
    table = protocol[protocol.index("| type | fields") :].split("\n\n")[0]
    page = openapi.document()
    for row in table.splitlines()[2:]:
        kind, held = (re.findall(r"`(\w+)`", row.split("|")[cell]) for cell in (1, 4))
        reply = json.dumps(page["paths"][f"/v1/{kind[0]}"]["post"]["responses"]["200"])
        schemas = map(page["components"]["schemas"].get, re.findall(r"schemas/([\w.]+)", reply))
        assert set(held) <= {field for each in schemas for field in each["properties"]}, kind


def test_nothing_is_answered_without_a_valid_token(daemon, bearer, tmp_path):
    daemon.keys.add("over-tcp", "administer", tmp_path / "key")
    revoked, anonymous = bearer(), bearer()
    del anonymous.headers["Authorization"]
    stored = [grant.public for grant in daemon.keys.grants().values()][-2:]
    daemon.keys.revoke(revoked.name)
    for web in (revoked, anonymous, *(bearer(token=each) for each in stored)):
        for response in (web.post("/v1/status"), *map(web.get, ("/v1/events", "/openapi.json"))):
            assert refused(response) == (401, "forbidden")
            assert response.headers["www-authenticate"] == "Bearer"


def test_a_token_is_not_stored_and_has_the_rights_of_a_key(daemon, bearer, client, hand, draw):
    label = {"hand": hand, "image": text(draw("on")), "text": "on"}
    assert refused(bearer("read").post("/v1/teach", json=label)) == (403, "forbidden")
    teacher = bearer("teach")
    assert teacher.post("/v1/teach", json=label).json()["ok"]
    assert [each.author for each in client.labels()] == [teacher.name]
    other = bearer("teach").post("/v1/teach", json=label | {"text": "no"})
    assert refused(other) == refused(teacher.post("/v1/retract")) == (403, "forbidden")
    token = teacher.headers["Authorization"].split()[1]
    assert token not in (daemon.state / "keys.json").read_text()


def test_events_are_chosen_by_hand_and_end_when_the_token_is_revoked(
    daemon, bearer, ask, hand, draw
):
    web = bearer("read")
    with web.stream("GET", "/v1/events", params={"hand": hand}) as response:
        assert response.headers["content-type"] == "text/event-stream"
        heard = (each for each in events(response.iter_lines()) if each["type"] != "heartbeat")
        ask("read", image=draw("on"), hand=f"{hand}-other")
        ask("read", image=draw("on"), id="mine", meta={"odd": msgpack.ExtType(5, b""), "raw": b"a"})
        event = next(each for each in heard if each["type"] == "transcription")
        assert (event["id"], event["meta"]) == ("mine", {"odd": None, "raw": "YQ=="})
        assert web.post("/v1/transcriptions", json={"hand": hand}).json()["transcriptions"]
        daemon.keys.revoke(web.name)
        ask("read", image=draw("no"))
        assert "transcription" not in {each["type"] for each in heard}


BAD = {
    "not JSON": ("status", b"{", 400),
    "a list": ("status", b"[]", 400),
    "not UTF-8": ("get", b'{"target": "\xff"}', 400),
    "half a character": ("get", rb'{"target": "\ud800"}', 400),
    "an unknown field": ("status", b'{"colour": 1}', 400),
    "another type": ("status", b'{"type": "remove"}', 400),
    "a field in the address": ("status?hand=a", b"", 400),
    "not base64": ("read", b'{"image": "word.png"}', 400),
    "a huge number": ("wait", b'{"seq": %d}' % 2**64, 400),
    "deep lists": ("read", b'{"meta": %s}' % (b"[" * 20_000 + b"]" * 20_000), 400),
    "an unknown type": ("dance", b"", 404),
    "an unknown target": ("get", b'\xef\xbb\xbf{"target": "none"}', 404),
    "another version": ("status", b'{"v": 2}', 422),
    "a long text": ("correct", b'{"target": "a", "text": "%s"}' % (b"a" * 1001), 413),
    "long fields": ("read", b'{"meta": [%s0]}' % (b"0," * limits.FIELD_BYTES), 413),
    "many words": ("text", b'{"name": "a", "words": [%s""]}' % (b'"",' * 10**6), 413),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_request_is_refused_with_its_status(bearer, fault):
    kind, body, status = BAD[fault]
    found, code = refused(bearer().post(f"/v1/{kind}", content=body))
    assert found == json_wire.STATUS[code] == status


def test_a_body_past_the_limit_is_refused_whether_or_not_it_is_declared(daemon, bearer):
    web = bearer()
    pieces = (b" " * 2**20 for _ in range(json_wire.BODY_BYTES // 2**20 + 1))
    assert refused(web.post("/v1/read", content=pieces)) == (413, "too_large")
    with socket.create_connection(("127.0.0.1", daemon.port), 60) as peer:
        head = (
            f"Host: a\r\nAuthorization: {web.headers['Authorization']}\r\nContent-Length: {10**9}"
        )
        peer.sendall(f"POST /v1/read HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert peer.recv(12) == b"HTTP/1.1 413"


def test_silent_and_surplus_connections_are_dropped_and_free_their_room(tmp_path, monkeypatch):
    monkeypatch.setattr(http, "STALL_SECONDS", 0.2)
    keyring, weights = Keyring(Folder(tmp_path)), control.Control(None)
    token = keyring.add_token("slow", "read")
    gateway = http.Gateway(weights, None, Access(keyring, "token"))

    async def heard_after(address, sent):
        reader, writer = await asyncio.open_connection(*address)
        writer.write(sent.encode())
        with suppress(ConnectionError):
            return await asyncio.wait_for(reader.read(), 60)
        return b""

    async def main(port):
        serving = asyncio.create_task(http_server.HttpServer(gateway, None, None).serve_on(port))
        head = f"POST /v1/get HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n"
        assert await heard_after(port.getsockname(), f"{head}Content-Length: 9\r\n\r\n{{")
        monkeypatch.setattr(http_server, "IDLE_SECONDS", 0.05)
        assert not await heard_after(port.getsockname(), head)
        endless = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n"
        monkeypatch.setattr(http_server._Connection, "timeout_keep_alive_handler", lambda _: None)
        assert b"401" in await heard_after(port.getsockname(), endless)
        monkeypatch.setattr(http_server, "CONNECTIONS", 0)
        assert not await heard_after(port.getsockname(), f"{head}\r\n")
        serving.cancel()

    with http_server.listen("localhost", 0, encrypted=False) as port:
        asyncio.run(main(port))
    monkeypatch.setattr(control, "CONTROL_BYTES", 0)
    weights.check_room()


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_only_loopback_is_served_in_plain(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda address, family: address[0])
    with pytest.raises(Unavailable, match="--behind-tls-proxy"):
        http_server.listen(host, 7480, encrypted=False)
    assert http_server.listen(host, 7480, encrypted=True) == host.strip("[]")


def test_a_bad_certificate_is_named(tmp_path):
    with pytest.raises(Unavailable, match="needs its certificate"):
        server.serve(tmp_path, http={"port": 7480, "tls_key": "key.pem"})
    with pytest.raises(Unavailable, match=r"lost\.pem"):
        http_server.HttpServer(None, str(tmp_path / "lost.pem"), None)


def test_serve_offers_tls_and_stops_quietly_under_a_follower(all_traps, free_ports, tmp_path):
    authority, state, port = trustme.CA(), tmp_path / "state", free_ports(1)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    authority.configure_trust(trust := ssl.create_default_context())
    command = [sys.executable, "-m", "copista.clients.cli", "serve", "--state", state]
    command += ["--http", f"127.0.0.1:{port}", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]
    options = {"cwd": tmp_path, "env": os.environ | all_traps.environment, "text": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as serve:
        try:
            assert any("Serving" in line for line in serve.stderr)
            token = {"Authorization": f"Bearer {Keyring(Folder(state)).add_token('a', 'read')}"}
            with httpx.Client(verify=trust, headers=token, trust_env=False, timeout=60) as web:
                with pytest.raises(httpx.TransportError):
                    web.post(f"http://127.0.0.1:{port}/v1/status")
                with web.stream("GET", f"https://127.0.0.1:{port}/v1/events") as response:
                    heard = events(response.iter_lines())
                    assert next(heard)["type"] == "heartbeat"
                    serve.terminate()
                    assert (serve.wait(60), serve.stderr.read()) == (0, "")
        finally:
            serve.kill()
