"""The commands and programs in the manual work as they are printed."""

import re
import shlex
from pathlib import Path

import docx

from copista.clients.cli import demo
from copista.clients.client import Client
from copista.clients.demo.letter import PAGES

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def test_the_tutorial_leads_from_scans_to_an_edition(run, daemon, monkeypatch, tmp_path):
    monkeypatch.setenv("COPISTA_STATE", str(daemon.state))
    monkeypatch.setattr(demo, "PAGES", {name: lines[-3:] for name, lines in PAGES.items()})
    typed, printed = demo.PAGES["1r"][0] + ",", {}
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        _, command, *arguments = shlex.split(line)
        if command != "desk":
            printed[command] = run(command, *arguments).stdout
            continue
        run(command, *arguments, "--help")
        with Client(hand=arguments[-1]) as client:
            client.wait(client.correct(printed["add"].split("\t")[0], typed).seq)
    assert "letter/2r.png" in printed["search"]
    assert typed in "".join(p.text for p in docx.Document("edition/clerk.docx").paragraphs)
    named = re.findall(r"`((?:draft|edition|better)/[\w.]+)`", (DOCS / "tutorial.md").read_text())
    assert named and all((tmp_path / name).stat().st_size for name in named)


def test_the_python_examples_run(daemon, draw, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("COPISTA_STATE", str(daemon.state))
    monkeypatch.chdir(tmp_path)
    files = {"letters": "Letters,", "orders": "Orders", "line": "Letters and Orders"}
    files |= {f"characters/{letter}/{n}": letter for letter in "ox" for n in range(8)}
    for variant, (name, text) in enumerate(files.items()):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.png").write_bytes(draw(text, variant % 4))
    for example in blocks("python.md", "python"):
        exec(example, {})
        assert (printed := capsys.readouterr().out)
    assert float(re.search(r"Accuracy: ([\d.]+)%", printed)[1]) > 70
