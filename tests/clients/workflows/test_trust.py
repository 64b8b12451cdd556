import pytest

from copista.clients.workflows.trust import Evidence, Trust, assess
from copista.learner.scores import expected_errors


def page(cer, characters=1000, confirmed=0, uncovered=None):
    return Evidence(characters, confirmed, cer * (characters - confirmed), uncovered=uncovered)


def flagged(*pages):
    return {number: trust.reasons for number, trust in enumerate(assess(pages)) if trust.reasons}


def test_confirmed_text_lowers_a_pages_estimate():
    pages = [page(0.1, confirmed=1000), page(0.1, confirmed=500), page(0.1), page(0.1)]
    assert assess(pages) == [Trust(cer, ()) for cer in (0, 0.05, 0.1, 0.1)]


def test_a_word_is_expected_to_have_more_errors_the_less_sure_it_is():
    sure, likely, unlikely, lost = (expected_errors("orders", p) for p in (1, 0.9, 0.05, 0))
    assert sure == 0 and 0.05 < likely < 0.3 and 1 < unlikely < lost


@pytest.mark.parametrize(
    ("odd", "reasons"),
    [
        (page(0.06), None),
        (page(0.15), ("low confidence",)),
        (page(0.8), ("no readable writing",)),
        (page(0.8, uncovered=0.02), ("low confidence",)),
        (page(0.8, characters=20, uncovered=0.02), ("no readable writing",)),
        (page(0.05, uncovered=0.15), None),
        (page(0, confirmed=1000, uncovered=0.5), None),
        (page(0.05, uncovered=0.5), ("few lines for its ink",)),
        (page(0, characters=0), ("no readable writing",)),
        (page(0.05, characters=300, uncovered=0.05), None),
    ],
)
def test_an_odd_page_is_named_with_its_reason(odd, reasons):
    usual = [page(0.05)] * 3
    assert flagged(*usual, odd, *usual) == ({3: reasons} if reasons else {})


def test_writing_that_no_line_covers_counts_as_wrong_unless_it_is_little():
    trusts = assess([page(0.04, uncovered=share) for share in (0.1, 0.5)])
    assert [trust.cer for trust in trusts] == pytest.approx([0.04, 0.52])


def test_a_hard_volume_is_doubted_throughout():
    assert flagged(page(0.3), page(0.3)) == dict.fromkeys((0, 1), ("low confidence",))


def test_short_pages_that_read_well_give_no_cause_for_doubt():
    assert not flagged(*[page(0.1, characters=30)] * 11)
