import pytest

from finflag.documents.decoding import decode
from finflag.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["", "It’s up", "Café “Zed” – €5", "Müller;1,5\r\nSociété;2", '<meta charset="utf-16"> é’ $$ @@ ~~'],
)
def test_usual_encodings(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="not text"):
        decode(bytes(range(256)) * 9)
