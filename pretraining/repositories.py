"""The lists beside this file, and the git repositories that they name."""

import csv
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path


def table(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def cloned(clones: Path, repository: str) -> Path:
    """The git folder of a repository on GitHub, which is cloned unless `clones` has it."""
    clone = clones / repository
    if not clone.exists():
        address = f"https://github.com/{repository}"
        subprocess.run(["git", "clone", "--bare", address, clone], check=True)
    return clone


def paths(clone: Path, commit: str, pattern: str) -> list[str]:
    """The files of a commit that match a pattern, in which `*` may cross folders."""
    listing = _git(clone, "ls-tree", "-r", "-z", "--name-only", commit).decode()
    return [path for path in listing.split("\0") if fnmatchcase(path, pattern)]


def show(clone: Path, commit: str, path: str) -> bytes:
    return _git(clone, "show", f"{commit}:{path}")


def _git(clone: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", clone, *arguments])
