"""Any sequence of work on a page agrees with a plain model of who typed what last."""

import itertools
import random
from dataclasses import dataclass

from copista.clients.client import Client
from copista.proto.messages import Block, Teach

FILED, ROWS = 3, 4
"""The file has the first lines of the page, and the last is only ever drawn."""
STEPS = 200
SEED = 3


@dataclass(eq=False)
class Typed:
    id: str
    text: str | None
    """None for a line's removal."""
    by_person: bool = True
    in_a_file: bool = False


class Work:
    """Does each thing both to a daemon and to the model: a stack of what was typed on each line."""

    def __init__(self, client, scan, shapes, chance):
        self.client, self.scan, self.shapes, self.chance = client, scan, shapes, chance
        self.texts = (f"text {number}" for number in itertools.count())
        self.ids = client.document(scan, [Block(shapes)]).given
        self.document = client.document(scan, [Block(shapes[:FILED])]).document
        self.stacks = [[] for _ in range(ROWS)]
        self.removals = {}
        self.is_drawn = False
        self.files = [{row: (next(self.texts), None) for row in range(FILED)}]
        """Each has a text for each line, and the label from which that was edited."""
        self.done, self.checkpoints = [], []

    @property
    def rows(self):
        return [row for row in range(FILED + self.is_drawn) if row not in self.removals]

    def label(self, row):
        return self.stacks[row][-1].text if self.stacks[row] else None

    def teach(self):
        file = self.chance.choice(self.files)
        blocks = [Block(self.shapes[:FILED])]
        layout = self.client.document(self.scan, blocks, replace=True, merge=True)
        assert {each.line for each in layout.kept} == file.keys() & self.removals
        for row in file.keys() - self.removals:
            (text, seen), stack = file[row], self.stacks[row]
            head = self.client.head()
            message = Teach(text=text, target=self.ids[row], merge=True, seen=seen, **head)
            (receipt,) = self.client.teach_many([message])
            since = itertools.takewhile(lambda each, text=text: each.text != text, reversed(stack))
            is_older = text in [each.text for each in stack] and any(e.by_person for e in since)
            is_correction = self.label(row) and stack[-1].by_person and not stack[-1].in_a_file
            if text == self.label(row):
                stack[-1].in_a_file = True
            elif is_older or (is_correction and seen != self.label(row)):
                assert [(k.text, k.clash) for k in receipt.kept] == [
                    (self.label(row), not is_older)
                ]
            else:
                self._note(row, Typed(receipt.id, text, by_person=False))

    def edit_the_file(self):
        row = self.chance.randrange(FILED)
        file = self.chance.choice(self.files)
        self.files.append(file | {row: (next(self.texts), file[row][1])})

    def export(self):
        labelled = [row for row in self.rows if row < FILED and self.label(row)]
        self.files.append(self.files[0] | {row: (self.label(row),) * 2 for row in labelled})

    def correct(self):
        for row in self._pick(self.rows):
            text = next(self.texts)
            self._note(row, Typed(self.client.correct(self.ids[row], text).id, text))

    def draw(self):
        if not self.is_drawn:
            assert self.client.draw(self.document, self.shapes[-1]).name == self.ids[-1]
            self.is_drawn = True

    def remove(self):
        for row in self._pick(self.rows):
            self.removals[row] = Typed(self.client.discard(self.ids[row]).id, None)
            self._note(row, self.removals[row])

    def undo(self):
        for row, typed in self._pick([*self.done[-6:], *self.removals.items()]):
            before = self.rows, self.label(row)
            self.stacks[row] = [each for each in self.stacks[row] if each is not typed]
            if self.removals.get(row) is typed:
                del self.removals[row]
            assert self.client.undo(typed.id).changed == (before != (self.rows, self.label(row)))

    def checkpoint(self):
        state = [*map(list, self.stacks)], dict(self.removals), self.is_drawn
        self.checkpoints.append((self.client.checkpoint().name, *state))

    def restore(self):
        for name, stacks, removals, was_drawn in self._pick(self.checkpoints):
            self.client.restore(name)
            self.stacks, self.removals = [*map(list, stacks)], dict(removals)
            self.is_drawn = was_drawn

    def check(self):
        lines = [line for block in self.client.layout(self.document).blocks for line in block.lines]
        expected = {self.ids[row]: self.label(row) for row in self.rows}
        assert {line.id: line.label for line in lines} == expected
        assert len(lines) == len(expected)
        in_force = sorted(label.text for label in self.client.labels())
        assert in_force == sorted(filter(None, expected.values()))

    def _note(self, row, typed):
        self.stacks[row].append(typed)
        self.done.append((row, typed))

    def _pick(self, choices):
        return self.chance.sample(choices, min(1, len(choices)))


WEIGHTS = {
    Work.teach: 2,
    Work.edit_the_file: 2,
    Work.export: 1,
    Work.correct: 4,
    Work.draw: 0.3,
    Work.remove: 1.5,
    Work.undo: 5,
    Work.checkpoint: 1,
    Work.restore: 1,
}


def test_the_daemon_agrees_with_the_model(start_daemon, print_page, answers, tmp_path):
    chance, daemon = random.Random(SEED), start_daemon(tmp_path / "state")
    restart = chance.randrange(STEPS // 2, STEPS)
    with Client(daemon.state, timeout=60) as client:
        work = Work(client, *print_page("one", "two", "ten", "men"), chance)
        for step, act in enumerate(chance.choices(list(WEIGHTS), WEIGHTS.values(), k=STEPS)):
            print(step, act.__name__)
            act(work)
            if step == restart:
                before = answers(client)
                daemon.kill()
                start_daemon(daemon.state)
                assert answers(client) == before
            work.check()
        client.settle()
        assert client.status().hands["default"].warnings == []
