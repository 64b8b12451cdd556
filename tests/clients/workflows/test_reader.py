from copista.clients.workflows.transcribe.reader import load_learner, load_search
from copista.learner.language import beam


def test_the_search_that_is_compiled_ahead_is_the_one_that_reading_uses(monkeypatch):
    kernel, kinds = beam._search, []

    def noted(*arguments):
        kinds.append(tuple(map(kernel.typeof_pyval, arguments)))
        return kernel(*arguments)

    monkeypatch.setattr(beam, "_search", noted)
    load_search()
    [ahead] = kinds
    load_learner()
    assert set(kinds[1:]) == {ahead}
