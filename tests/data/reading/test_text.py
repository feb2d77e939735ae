import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import harness
from files import triples, written
from harness.data.mapped import fingerprint
from harness.data.reading import ReadOptions, read
from harness.data.reading.limits import LONGEST_ID, LONGEST_LINE, MOST_COLUMNS

ROWS = [("1", "10", 4.5), ("2", "10", 3), ("1", "11", 2.5), ("3", "12", 5)]
BODY = "1,10,4.5\n2,10,3\n1,11,2.5\n3,12,5\n"
PLAIN = "user,item,rating\n" + BODY
QUICK = settings(
    max_examples=80,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

SPELLINGS = {
    "plain": PLAIN,
    "tab": PLAIN.replace(",", "\t"),
    "decimal comma": PLAIN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": PLAIN.replace("4.5", '"4,5"').replace("2.5", '"2,5"'),
    "colons": PLAIN.replace(",", "::"),
    "pipe": PLAIN.replace(",", "|"),
    "spaces": " " + PLAIN.replace(",", "   ").replace("\n", " \n  "),
    "space after comma": PLAIN.replace(",", ", "),
    "space before quote": PLAIN.replace(",10,", ', "10", '),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "empty rows": PLAIN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "one trailing separator": PLAIN.replace("2,10,3", "2,10,3,"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.splitlines()),
    "comments": PLAIN.replace("2,10,3\n", "# checked\n2,10,3\n"),
    "total": PLAIN + "Total,43,15\n",
}
TOPS = ["", "\ufeff", "Ratings export\n", "Ratings export\n\n# version 2\n"]


@pytest.mark.parametrize("headed", [True, False])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_ratings(load, spelling, headed):
    text = SPELLINGS[spelling]
    text = text if headed else text.split("\r" if spelling == "cr" else "\n", 1)[1]
    for top in TOPS:
        assert triples(load(top + text)) == ROWS, top


@pytest.mark.parametrize("top", ["sep=,\n", "My ratings,,\n,,\n", "Exported,2024-01-31\nRows,4\n"])
def test_rows_above_the_header_are_passed_over(load, top):
    assert triples(load(top + PLAIN)) == ROWS


def zipped(content, names=("ratings.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        (".gz", gzip.compress),
        (".bz2", bz2.compress),
        (".xz", lzma.compress),
        (".zip", zipped),
        (".zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
    ],
)
def test_compressed_files(load, suffix, compress):
    packed = compress(PLAIN.encode())
    assert triples(load(packed, "ratings.csv" + suffix)) == ROWS
    with pytest.raises(harness.InputError, match="cannot be read"):
        load(packed[:-12], "cut.csv" + suffix)


def test_a_zip_of_several_files_names_them(load):
    with pytest.raises(harness.InputError, match=r"'a\.csv', 'b\.csv'"):
        load(zipped(PLAIN, ["a.csv", "b.csv"]), "all.zip")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_other_encodings_must_be_named(load, encoding):
    content = "user,item,rating\nAnn,Up,4\nZoë,Amélie,5\n".encode(encoding)
    with pytest.raises(harness.InputError, match=r"ratings\.csv, line \d.*`encoding`"):
        load(content)
    assert triples(load(content, encoding=encoding))[1] == ("Zoë", "Amélie", 5)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("4,10,—", "'—' in column 'rating' is not a number"),
        ("4,10,inf", "'inf' in column 'rating' is not a"),
        ("4,10,1e39", "'1e39' in column 'rating' is not a finite number"),
        ("4,10", "'4,10' has 2 fields"),
        ("4,10,3,5", "'4,10,3,5' has 4 fields"),
        ('4,"10,3', "a field opens with a quote"),
        ('4,"10,3\n5,"11",2', "a field opens with a quote"),
    ],
)
def test_a_bad_row_is_reported_with_file_line_and_value(load, row, message):
    above = 'Title\n\nuser,item,rating\n\n"a\nb",10,\n' + BODY
    with pytest.raises(harness.InputError, match=rf"ratings\.csv, line 11: {message}"):
        load(f"{above}{row}\n6,10,1\n")


def test_a_bad_first_row_is_not_taken_for_a_header_or_a_title(load):
    for first in ("9,9,—", "9,9,inf", "9,9", "9,9,good"):
        with pytest.raises(harness.InputError, match="line 1"):
            load(f"{first}\n{BODY}")


@pytest.mark.parametrize(
    "content", ["", "\n\n", "user,item,rating\n", "user,item,rating\n1,2,\n", "one\ntwo\n"]
)
def test_a_file_without_ratings_is_refused(load, content):
    with pytest.raises(harness.InputError, match=r"ratings\.csv"):
        load(content)


def test_a_missing_file_suggests_a_neighbour(tmp_path):
    written(tmp_path, "ratings.csv", PLAIN)
    with pytest.raises(harness.InputError, match=r"does not exist. Did you mean 'ratings\.csv'"):
        read(tmp_path / "rating.csv")


@pytest.mark.parametrize(("end", "note"), [("\n", "x"), ("\r\n", "x"), ("\r", "x"), ("\n", '"a,\n""b"""')])
def test_a_file_of_many_blocks(tmp_path, end, note):
    count = 60_000
    rows = [(f"user-number-{n % 7001}", str(n // 7), n % 9 / 2) for n in range(count)]
    text = f"user,item,rating,note{end}" + "".join(f"{u},{i},{r},{note}{end}" for u, i, r in rows)
    path = written(tmp_path, "big.csv", text.replace("user-", "user-" + "x" * 60))
    alone = read(path, runtime=harness.Runtime(threads=1))
    assert [(user.replace("x", ""), *rest) for user, *rest in triples(alone)] == rows
    with path.open("a", newline="") as file:
        file.write(end)
    assert fingerprint(read(path, runtime=harness.Runtime(threads=3))) == fingerprint(alone)
    with path.open("a", newline="") as file:
        file.write(f"1,2,oops,x{end}")
    with pytest.raises(harness.InputError, match=f"line {count * (1 + note.count(chr(10))) + 3}: 'oops'"):
        read(path, runtime=harness.Runtime(threads=3))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(lambda: PLAIN + "x" * (LONGEST_LINE + 1) + ",1,1\n", id="line"),
        pytest.param(lambda: PLAIN + "x" * (LONGEST_ID + 1) + ",1,1\n", id="id"),
        pytest.param(lambda: ("1," * MOST_COLUMNS + "1\n") * 2, id="columns"),
    ],
)
def test_limits(load, content):
    with pytest.raises(harness.InputError, match="limit") as refusal:
        load(content())
    assert len(str(refusal.value)) < 400


def test_more_rows_than_the_limit(load, monkeypatch):
    monkeypatch.setattr("harness.data.reading.log.MOST_ROWS", 3)
    with pytest.raises(harness.InputError, match="more than 3 ratings"):
        load(PLAIN)


NAMES = st.text(st.sampled_from('ab01 ,;|"\n\t#é用'), min_size=1, max_size=12).filter(
    lambda id: id == id.strip()
)
VALUES = st.decimals(-10, 10, places=2).map(float)


@QUICK
@given(
    st.dictionaries(st.tuples(NAMES, NAMES), VALUES, min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_is_read_back(load, ratings, separator, quoting, end):
    rows = [(*pair, value) for pair, value in ratings.items()]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([("user", "item", "rating"), *rows])
    assert triples(load(text.getvalue(), scale=(-10, 10))) == rows


@pytest.mark.parametrize("separator", ["::", " ", " \t "])
def test_a_separator_of_several_bytes_stays_inside_quotes(load, separator):
    rows = [("a::b", "x", 3), ("a  b", "x", 4), ("a b", '5"disk', 2), ("a\tb", "x", 5)]
    lines = [("user", "item", "rating"), *((f'"{user}"', item, str(value)) for user, item, value in rows)]
    assert triples(load("".join(separator.join(line) + "\n" for line in lines))) == rows


PIECES = [
    *',,,;\t "\n\n\n\r:{}[]#-.',
    "user",
    "item",
    "rating",
    "time",
    "1",
    "2",
    "3.5",
    "99",
    "1/2/2020",
    "\0",
    "é",
]


@settings(QUICK, max_examples=200)
@given(
    st.sampled_from(["", PLAIN, BODY, ",a,b\n", "1:\n", "1 2:1\n"]),
    st.lists(st.sampled_from(PIECES), max_size=30),
)
def test_any_text_is_read_or_refused(load, start, pieces):
    try:
        rows = load(start + "".join(pieces)).ratings
    except harness.InputError as error:
        assert "ratings.csv" in str(error)
    else:
        assert len(rows) and np.isfinite(rows.values).all()


def test_settings_are_checked():
    for wrong in (
        {"encoding": "rot13"},
        {"separator": '"'},
        {"scale": "5,1"},
        {"columns": "usr=1"},
        {"date_format": "iso"},
    ):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            ReadOptions(**wrong)
