from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.sources.parsing.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@settings(max_examples=100)
@given(st.text("éñ€中文診Лаби😀± ab,1\n"), st.sampled_from([1, 200]))
def test_unicode_is_never_taken_for_another_encoding(encoding, ending, lines):
    text = "id,code\n" * lines + ending
    assert decode(text.encode(encoding), Path("file"))[0] == text
