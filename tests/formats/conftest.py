import pytest

from probner import read_documents


@pytest.fixture
def saved(tmp_path):
    """Writes a file of text or bytes, and gives its path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def texts_of():
    return lambda path, **options: [each.text for each in read_documents(path, **options)]
