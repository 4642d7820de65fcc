"""Exercises and claims on the page."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from markdown_it import MarkdownIt

from dlmlkit import losses
from dlmlkit.course import lesson, page


def shown(action):
    InteractiveShell.instance()
    with capture_output() as captured:
        result = action()
    return result, captured.outputs[0].data["text/markdown"]


@pytest.mark.parametrize(
    ("body", "is_used", "words"),
    [
        ("return (a / a.norm(dim=1)[:, None]) @ (b.T / b.norm(dim=1))", True, "passes"),
        ("return a @ b.T", False, "plain dot products"),
        ("return a.oops", False, "AttributeError"),
        ("raise NotImplementedError", False, "waiting for you"),
    ],
)
def test_the_learners_function_is_used_only_if_it_passes(body, is_used, words):
    exec(f"def cosine_similarity(a, b): {body}", names := {})
    answer = names["cosine_similarity"]
    assert words in shown(lambda: lesson.check(answer))[1]
    chosen, _ = shown(lambda: lesson.use(answer))
    assert chosen.answer is answer if is_used else chosen is losses.cosine_similarity


def test_text_on_the_page_stays_text():
    html = MarkdownIt().render(page.plain("<b>*x*</b> [a](b) `c` &amp;"))
    assert html == "<p>&lt;b&gt;*x*&lt;/b&gt; [a](b) `c` &amp;amp;</p>\n"
