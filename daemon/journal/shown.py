"""What each sender last put before a person, since that alone is what the person can confirm."""

from sqlite3 import Connection

from copista.daemon.journal import hands
from copista.proto import limits
from copista.proto.messages import Get, Shown
from copista.proto.replies import Added


def note(db: Connection, shown: Shown, policy: hands.Policy, sender: str | None) -> Added:
    hands.check_use(db, shown, policy)
    rows = [(shown.hand, sender or "", id, text) for id, text in shown.texts.items()]
    db.executemany("INSERT OR REPLACE INTO shown VALUES (NULL, ?, ?, ?, ?)", rows)
    db.execute("DELETE FROM shown WHERE age <= (SELECT max(age) FROM shown) - ?", (limits.READS,))
    return Added(len(rows))


def last(db: Connection, get: Get, sender: str | None) -> str | None:
    query = "SELECT text FROM shown WHERE hand = ? AND sender = ? AND id = ?"
    row = db.execute(query, (get.hand, sender or "", get.target)).fetchone()
    return row[0] if row else None
