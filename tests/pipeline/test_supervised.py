from itertools import repeat

import pytest

from probner import Document, Entity, ProbnerError, Recognizer


def test_endless_labelled_text_is_refused_at_the_limit():
    document = Document("Ann left " * 5000, [Entity(0, 3, "Ann", "PER")])
    with pytest.raises(ProbnerError, match=r"limit of 2,000,000 words.*--tagger fast"):
        Recognizer().train(repeat(document))
