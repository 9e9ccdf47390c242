import pytest

from calib.spec import parser


@pytest.fixture
def own(specs, tmp_path, monkeypatch):
    """A folder with a library and a cache that no other test shares."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    specs.libraries = specs.write("shipped/one.cal", "derive x = 1").parent
    return specs


def x(specs):
    return specs.value(specs.host("use one").definitions["x"].formula)


def test_a_library_is_parsed_once_and_means_the_same_afterwards(own, monkeypatch):
    first = own.host("use one")
    parsed, parse = [], parser._Parse
    monkeypatch.setattr(
        parser, "_Parse", lambda source, log: parsed.append(source.name) or parse(source, log)
    )
    assert own.host("use one") == first
    assert parsed == [str(own.folder / "spec.cal")]


def test_a_changed_library_is_parsed_again(own):
    assert x(own) == 1
    own.write("shipped/one.cal", "derive x = 2")
    assert x(own) == 2


def test_a_librarys_syntax_error_is_reported_every_time(own):
    own.write("shipped/one.cal", "derive x = = 1")
    assert ["expected a value" in own.messages("use one") for _ in range(2)] == [True, True]


def test_a_damaged_entry_is_not_believed(own):
    assert x(own) == 1
    (entry,) = (own.folder / "cache").rglob("*.tree")
    entry.write_bytes(entry.read_bytes().replace(b"\x8c\x011", b"\x8c\x017"))
    assert x(own) == 1


def test_a_cache_that_cannot_be_made_is_done_without(own):
    own.write("cache", "a file in the folder's way")
    assert x(own) == 1


def test_errors_read_the_same_from_new_saved_and_damaged_parser_tables(own):
    def messages():
        parser._grammar.cache_clear()
        return own.messages("target host = cpu()\nderive a = = 1\nderive b = c")

    new, saved = messages(), messages()
    (tables,) = (own.folder / "cache").rglob("*.tables")
    tables.write_bytes(tables.read_bytes()[:2000])
    assert new == saved == messages()
    assert new.count("error:") == 2
