"""The desk's server: its guards, its limits and its daemon."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time

import psutil
import pytest

from copista.clients.desk import guard
from copista.clients.desk.drops import FILE_BYTES
from copista.proto.folder import Folder


def fetch(desk, path, method="GET", body=None, query=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", desk.port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    query = desk.query if query is None else query
    connection.request(method, f"{path}{'&' if '?' in path else '?'}{query}", body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode(), response.headers


@pytest.mark.parametrize("path", ["/", "/api/pages", "/api/changes"])
def test_only_the_token_opens_the_desk(desk, path):
    assert fetch(desk, path)[0] == 200
    for query in ("", "token=", "token=%C3%A9", desk.query[:-1]):
        assert fetch(desk, path, query=query)[0] == 403


def test_the_public_code_leads_to_nothing_else(desk):
    assert fetch(desk, "/static/main.js", query="")[0] == 200
    assert fetch(desk, "/static/../routes.py", query="")[0] == 404


def test_another_host_or_origin_is_refused_even_with_the_token(desk):
    assert fetch(desk, "/", Host=f"localhost:{desk.port}")[0] == 200
    assert fetch(desk, "/", Origin=f"http://127.0.0.1:{desk.port}")[0] == 200
    assert fetch(desk, "/", Host=f"elsewhere.test:{desk.port}")[0] == 403
    for origin in ("null", "http://elsewhere.test", f"http://127.0.0.1:{desk.port + 1}"):
        assert fetch(desk, "/api/ask", "POST", "{}", Origin=origin)[0] == 403


def test_it_listens_on_loopback_and_confines_its_page(desk):
    listening = psutil.Process(desk.process.pid).net_connections("tcp")
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    headers = fetch(desk, "/")[2]
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "default-src 'none'" in headers["Content-Security-Policy"]


def test_bad_requests_are_refused_with_their_cause(desk):
    def refusal(*request, **headers):
        status, text, _ = fetch(desk, *request, **headers)
        assert status == 422
        return text

    upload = "/api/drop?drop=a&name="
    assert "larger than" in refusal(upload + "a.png", "PUT", Content_Length=FILE_BYTES + 1)
    assert "inside a folder" in refusal(upload + "../a.png", "PUT", b"x")
    assert "Content-Length" in refusal(upload + "a.png", "PUT", Transfer_Encoding="chunked")
    for message in ('{"type": "remove"}', "{]"):
        assert "does not understand" in refusal("/api/ask", "POST", message)
    assert "`document`" in refusal("/api/layout")


def test_a_tab_that_closes_in_the_middle_of_a_request_is_no_fault(desk_type, room):
    desk = desk_type(room.daemon.state)
    head = f"POST /api/ask?{desk.query} HTTP/1.1\r\nHost: localhost:{desk.port}\r\n"
    with socket.create_connection(("127.0.0.1", desk.port)) as tab:
        tab.sendall(f"{head}Content-Length: 9\r\n\r\n{{".encode())
        assert fetch(desk, "/")[0] == 200
    assert "Exception" not in desk.stop()


def test_a_bad_file_is_named_as_the_user_knows_it(desk):
    fetch(desk, "/api/drop?drop=b&name=letters/torn.png", "PUT", b"no image")
    (problem,) = json.loads(fetch(desk, "/api/drop?drop=b", "POST")[1])["problems"]
    assert problem.startswith("letters/torn.png: ")


def test_a_port_in_use_is_named(desk, tmp_path):
    command = ["desk", f"--port={desk.port}", "--state", tmp_path]
    ran = subprocess.run(
        [sys.executable, "-m", "copista.clients.cli", *command], capture_output=True, text=True
    )
    assert ran.returncode == 1
    assert "name another --port" in ran.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the browser has no arguments")
def test_a_browser_is_let_in_once_and_its_arguments_hold_no_token(desk_type, room, tmp_path, until):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1" > "$0.1"; mv "$0.1" "$0.2"')
    browser.chmod(0o700)
    desk = desk_type(room.daemon.state, BROWSER=str(browser), DISPLAY=":0")
    try:
        until(browser.with_suffix(".2").exists)
        address = browser.with_suffix(".2").read_text().strip()
        assert desk.query.removeprefix("token=") not in address
        path = address.removeprefix(f"http://127.0.0.1:{desk.port}")
        status, _, headers = fetch(desk, path, query="")
        assert (status, headers["Location"]) == (303, f"/?{desk.query}")
        assert fetch(desk, path, query="")[0] == 403
    finally:
        desk.stop()


def test_another_users_connection_is_told_from_ones_own(monkeypatch, tmp_path):
    row = "0: 0100007F:{:04X} 0100007F:2221 {} 0:0 0:0 0 {} 0 1"
    rows = [(1, "01", os.getuid()), (2, "01", os.getuid() + 1), (3, "06", os.getuid())]
    (table := tmp_path / "tcp").write_text("\n".join(["sl", *(row.format(*r) for r in rows)]))
    monkeypatch.setattr(guard, "CONNECTIONS", table)
    assert [guard.is_own(port, 0x2221) for port in (1, 2, 3, 4)] == [True, False, False, False]


def test_it_starts_a_daemon_revives_it_and_never_logs_the_token(desk_type, tmp_path):
    desk = desk_type(tmp_path / "state")
    try:
        (daemon,) = psutil.Process(desk.process.pid).children()
        daemon.kill()
        deadline = time.monotonic() + 120
        while fetch(desk, "/api/pages")[0] != 200:
            assert time.monotonic() < deadline
    finally:
        printed = desk.stop()
    assert desk.query.removeprefix("token=") not in printed
    assert not Folder(tmp_path / "state").is_served()
