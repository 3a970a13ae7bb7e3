import csv
import io
import json
from datetime import datetime

import openpyxl
import polars
import pytest
import xlsxwriter
from hypothesis import assume, given
from hypothesis import strategies as st

from exarch import ConfigError, InputError
from exarch.batch.inputs.files import InputFile
from tests.support.batches import prompts_from

CLEAN = 'id,text\n007,"Café, ""naïve"" €5"\n8,"1,50\nand more"\n'
PROMPTS = ['007|Café, "naïve" €5', "8|1,50\nand more"]
WESTERN = "Très bon produit et livré à temps"


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv", template="{id}|{text}", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return prompts_from(InputFile(path, **options), template)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        *(CLEAN.replace("\n", end).replace(f"{end}and", "\nand") for end in ("\r\n", "\r")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        'id;text\n007;"Café, ""naïve"" €5"\n8;"1,50\nand more"\n',
        'sep=;\nid;text\n007;"Café, ""naïve"" €5"\n8;"1,50\nand more"\n',
        'id\ttext\n007\t"Café, ""naïve"" €5"\n8\t"1,50\nand more"\n',
        'id, text\n007, "Café, ""naïve"" €5"\n8, "1,50\nand more"\n',
        CLEAN.replace("id,text", " ID ,Text,,"),
        CLEAN.replace("8,", "\n,\n8,") + ",,\n\n",
        CLEAN.replace("8,", "id,text\n8,"),
        CLEAN.replace("8,", " ID,Text\n8,"),
        CLEAN.replace('"\n', '",\n'),
        f"Reviews\n{CLEAN}",
        f"Reviews,\nExported,2024-01-02\n\n{CLEAN}",
    ],
)
@pytest.mark.parametrize("name", ["rows.csv", "rows.txt"])
def test_a_table_however_it_was_saved(read, content, name):
    assert read(content, name) == PROMPTS


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("Title\nid,body\n1,a\n", "line 2: there is no column 'text'. The columns are 'id', 'body'"),
        ("id,text\n1,a\n2,b,c\n", "line 3 has 3 cells, but the header on line 1 names 2"),
        ("id,text\n1,a\nbroken\n", "line 3 has 1 cell"),
        ('id,text\n1,a\n2,"b\n3,c\n', "line 3 has a quoted cell"),
        ("id,text,text\n1,a,b\n", "line 1: 2 columns are called 'text'"),
        ("key,kind\n1,a\nid,text\n2,b\n", "line 3 names the columns.*line 1 could be the header"),
        ("id,text\n1,café\n".encode() + b"2,caf\xe9\n", "not UTF-8.*--encoding"),
        ("id,text\n1,a\0\n", "may be binary data"),
        ("id,text\n1,a\n".encode("utf-8-sig") + b"2,\xe9", "line 3 is not valid UTF-8"),
        ("id,text,note\n1,a,\n2,hello, world,\n", "line 3 has 4 cells"),
        ("id,text,note\n1,hello, world,\n2,a,\n", "line 2 has 4 cells"),
        ("id,text\n1,a\ntext,id\nb,2\n", "line 3 repeats the header in another order"),
        ('id\ttext\n1\t"open\n2\tb\n3\tsize 5"\n', "line 2 opens a quote that takes in the next lines"),
        ('id,text\r\n1,"open\r\n2,b\r\n\r\n3,size 5"\r\n', "line 2 opens a quote that takes in the next lines"),
        ('text;id;n\na;1;x\n"b;2;y\nc";3;z\n', "line 3 opens a quote.*--header-line"),
        (b"PAR1 torn", "cannot be read as Parquet"),
        ("id,text,price\n1,a,2.50\nTotal,,2.50\n", "line 3 looks like a row of totals.*--header-line 1"),
        (b"\xd0\xcf\x11\xe0rest", "old or password-protected Excel"),
        (b"PK\x03\x04 torn", "cannot be read as a workbook"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


def test_doubts_can_be_settled(read):
    assert read("id,text\n1,Привет\n".encode("cp1251"), encoding="cp1251") == ["1|Привет"]
    assert read("key,kind\nid,text\n2,b\n", header_line=2) == ["2|b"]
    assert read("a\ntext\nb\n", "rows.txt", "{text}", format="lines") == ["a", "text", "b"]
    with pytest.raises(InputError, match="--format"):
        read("a\ntext\nb\n", "rows.txt", "{text}")
    with pytest.raises(InputError, match="not an encoding"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "€5"),
        ("utf-16", "™"),
        ("cp1252", WESTERN),
        ("cp1252", "I didn’t like the waiting times"),
        ("cp1251", "Чайник отличный, но крышка сломалась."),
        ("cp1253", "Ο βραστήρας είναι πολύ καλός"),
        ("cp932", "このケトルはとても良いです。"),
        ("gbk", "这个水壶很好用，但是盖子坏了。"),
    ],
)
def test_an_evident_encoding_is_read(read, encoding, text):
    assert read(f"id;text\r\n1;Fine\r\n2;{text}\r\n".encode(encoding))[1] == f"2|{text}"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "5 m³"),
        ("cp1250", "Konvice je výborná, ale víko se po měsíci rozbilo."),
        ("cp1254", "Su ısıtıcısı çok güzel ama kapağı bir ay sonra kırıldı."),
        ("mac_roman", "La bouilloire est très bien, mais le couvercle a cassé après un mois."),
        ("mac_roman", "I didn’t like the waiting times"),
        ("cp850", "Der Wasserkocher ist schön, aber für die Größe zu teuer."),
    ],
)
def test_a_doubtful_encoding_is_refused_until_it_is_named(read, encoding, text):
    content = f"id;text\r\n1;Fine\r\n2;{text}\r\n".encode(encoding)
    with pytest.raises(InputError, match=r"It may be \S+, but that is only a guess.*--encoding"):
        read(content)
    assert read(content, encoding=encoding)[1] == f"2|{text}"


def test_a_first_row_of_missing_values_is_data(read):
    assert read("id,text,note\nNA,NA,\n3,1.5,late\n") == ["NA|NA", "3|1.5"]


@pytest.mark.parametrize("cell", ["Knock\r\nthen wait", "Fine.\nThanks, Bob", "12 High St\nLondon,UK", "a\n\nb"])
def test_a_cell_of_several_lines_stays_as_typed(read, cell):
    assert read(f'id,text\r\n1,"{cell}"\r\n2,b\r\n') == [f"1|{cell}", "2|b"]


def test_a_header_line_lets_a_cell_hold_what_looks_like_rows(read):
    assert read('id,text\n1,"a\n2,b"\n', header_line=1) == ["1|a\n2,b"]


def test_a_header_line_makes_every_row_below_it_data(read):
    assert read("id,text,n\n,,EUR\n1,a,2\nTotal,,2\n", header_line=1) == ["|", "1|a", "Total|"]
    assert read("id,text,n\n1,a,2\nTotal,An oil company,2\n") == ["1|a", "Total|An oil company"]


def test_the_first_of_a_column_of_prompts_is_not_dropped_as_a_header(read):
    with pytest.raises(InputError, match="line 1 could be a header, or the first row"):
        read("Why?\nHow?\n", template=None)
    assert read("question\nHow?\n", template=None, header_line=1) == ["How?"]
    assert read("Prompt\nHow?\n", template=None) == read("text\nHow?\n", template=None) == ["How?"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_encoding_that_shows_only_late_in_a_large_file(read, encoding):
    content = "id,text\n" + f"1,{'a' * 1000}\n" * 300 + f"2,{WESTERN}\n"
    assert read(content.encode(encoding))[-1] == f"2|{WESTERN}"


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(("bad", "complaint"), [(b"\0", "holds a NUL"), (b"\xff", "is not valid UTF-8")])
def test_a_bad_byte_far_into_a_file_is_named_by_its_line(read, end, bad, complaint):
    with pytest.raises(InputError, match=f"line 5002 {complaint}"):
        read(end.join([b"id,text", *[b"1,ab"] * 5000, b"2,c" + bad, b"3,d"]), encoding="utf-8")


def test_one_column_keeps_its_commas(read):
    assert read('text\n1,50\n"a, b"\nc; d\n', template="{text}") == ["1,50", "a, b", "c; d"]


def test_a_quote_is_text_in_a_tsv_that_has_no_quoting(read):
    assert read('id\ttext\n1\t"Hi" she said\n2\t"open\n', "rows.tsv") == ['1|"Hi" she said', '2|"open']


def test_an_unnamed_index_column_and_a_cell_of_a_megabyte(read):
    assert read(f",id,text\n0,1,{'a' * 2**20}\n") == [f"1|{'a' * 2**20}"]


@given(
    st.lists(
        st.lists(st.text(st.sampled_from('ab ,;"\t\r\n|é{'), min_size=1).filter(str.strip), min_size=2, max_size=2)
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_survives(rows, delimiter, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", "text"], *rows])
    piped = InputFile(io.BytesIO(text.getvalue().encode(encoding)))
    try:
        assert prompts_from(piped, "{id}|{text}") == ["|".join(row) for row in rows]
    except InputError as error:
        assume("could be rows" not in str(error))
        raise


def test_plain_lines(read):
    content = "one, two\r\n\r\n  three\u2028four {x} \r\n"
    assert read(content, "rows.txt", "<{text}>") == ["<one, two>", "<  three\u2028four {x}>"]
    assert read("one\ntwo", "rows.txt", None) == ["one", "two"]


def test_a_table_is_not_taken_for_plain_lines_nor_prose_for_a_table(read):
    assert read("Good, thanks\nBad, sorry\n", "rows", "{text}") == ["Good, thanks", "Bad, sorry"]
    for content, template, complaint in [
        ("id,review\n1,a\n", "{text}", "line 1 could be a table's header"),
        ("id,review\n1,a\n", "{reveiw}", "Did you mean 'review'"),
        ("one\ntwo\n", "{line}", "The columns are 'text'"),
    ]:
        with pytest.raises(InputError, match=complaint):
            read(content, "rows", template)


ROWS = [{"id": 1, "text": "é\u2028"}, {"ID": [1, True], "text": None}]


@pytest.mark.parametrize(
    "content",
    [
        "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
        "\r\n".join(map(json.dumps, ROWS)).encode("utf-16"),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
    ],
)
@pytest.mark.parametrize("name", ["rows.jsonl", "rows"])
def test_json_however_it_was_saved(read, content, name):
    assert read(content, name) == ["1|é\u2028", "[1,true]|"]


def test_json_numbers_stay_as_typed(read):
    assert read('{"id": 1.50, "text": 12345678901234567890123}', "a.jsonl") == ["1.50|12345678901234567890123"]
    assert read('{"id": -Infinity, "text": NaN}', "a.jsonl") == ["-Infinity|"]


@pytest.mark.parametrize(
    ("third", "complaint"),
    [
        ('{"id": 3}', "line 3: there is no column 'text'"),
        ('{"id": 3, "text": "a', "line 3 starts a row that is not valid JSON"),
        ('{"id": 3,\n{"id": 4}', "line 3 starts a row that is not valid JSON"),
        ('{"id": 3, "text": "a", "text": "b"}', "line 3.*same key twice"),
        ('["a", "b"]', "line 3 holds a JSON array"),
        ('{"id": 3, "text": ' + "[" * 150 + "]" * 150 + "}", "line 3 is nested more than 100"),
        ('{"id": 3, "text": ' + "[" * 100_000, "line 3 is nested more than 100"),
    ],
    ids=range(7),
)
def test_bad_json_is_refused_with_its_line(read, third, complaint):
    with pytest.raises(InputError, match=complaint):
        read(f'{{"id": 1, "text": "a"}}\n\n{third}\n', "rows.jsonl")


def test_a_torn_json_array(read):
    with pytest.raises(InputError, match="ends inside"):
        read('[{"id": 1, "text": "a"},', "rows.json")


def workbook(formats=(), merged=(), **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    for cell, number_format in dict(formats).items():
        page[cell].number_format = number_format
    for cells in merged:
        page.merge_cells(cells)
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_reads_as_it_shows(read):
    rows = [["Title"], [], ["ID", "Text"], [7, 1.5], [], [0.125, datetime(2024, 1, 2)], [True, 0.1 + 0.2], [3.0]]
    rows.append([123456789012345, 0.00001])
    content = workbook({"A4": "000", "B4": "0.00", "A6": "0%"}, Notes=[["Read me"]], Data=rows)
    assert read(content, "rows.xlsx") == ["007|1.50", "12.5%|2024-01-02", "TRUE|0.3", "3|", "123456789012345|0.00001"]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.125, "0.0\\ %", "12.5%"),
        (0.125, "#,##0.00%;[Red]-0.00%", "12.50%"),
        (12, '0"%"', "12"),
        (1234.5, "#,##0.00\\ [$€-407]", "1234.50 €"),
        (-5, '"$"#,##0.00_);\\("$"#,##0.00\\)', "-$5.00"),
        (5, "_-[$£-809]* #,##0.00_-;\\-[$£-809]* #,##0.00_-", "£5.00"),
        (5, "$0", "$5"),
        (5, "[$CHF]\\ 0.00", "CHF 5.00"),
        (5, '0\\ "zł"', "5 zł"),
        (5, "[$-409]0.0", "5.0"),
        (5000000, '0.0,,"M"', "5000000"),
        (2134, "00000;@", "02134"),
        (-7, "000", "-007"),
        (1500, "0.00E+00", "1500"),
        ("a_x000D_\nFirst_x0020_Name", "General", "a\nFirst_x0020_Name"),
    ],
)
def test_a_cell_keeps_its_meaning_in_any_format(read, value, number_format, shown):
    assert read(workbook({"A2": number_format}, A=[["text"], [value]]), "rows.xlsx", "{text}") == [shown]


def test_a_workbooks_shared_strings_are_read_whole_and_unescaped_once(read):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "_x000D_ max005F_", "a\ab"])
        sheet.write_rich_string(3, 0, "some ", book.add_format({"bold": True}), "bold", " text")
    assert read(file.getvalue(), "rows.xlsx", "{text}") == ["_x000D_ max005F_", "a\ab", "some bold text"]


def test_two_sheets_that_would_both_do(read):
    content = workbook(A=[["id", "text"], [1, "a"]], B=[["id", "text"], [2, "b"]])
    with pytest.raises(InputError, match=r"'A', 'B'. Choose one with --sheet"):
        read(content, "rows.xlsx")
    assert read(content, "rows.xlsx", sheet="b") == ["2|b"]
    with pytest.raises(InputError, match="has no sheet 'C'"):
        read(content, "rows.xlsx", sheet="C")


def test_a_formula_with_no_saved_result_is_not_taken_for_an_empty_cell(read):
    with pytest.raises(InputError, match="sheet 'A', line 3 has a formula"):
        read(workbook(A=[["id", "text", "x"], [1, None, 1], [2, "=A2"]]), "rows.xlsx")


def test_a_missing_file(tmp_path):
    with pytest.raises(ConfigError, match=r"Cannot read .*absent.csv: No such file"):
        prompts_from(tmp_path / "absent.csv")


def test_a_merged_cell_reaches_each_row_that_it_covers(read):
    rows = [
        ["Title"],
        ["id", "text"],
        [None, None],
        ["north", "a"],
        [None, "b"],
        [None, None],
        ["south", "d"],
        [None, "e"],
    ]
    content = workbook(merged=["A1:B1", "A2:A3", "A4:A6", "B5:B6"], A=rows)
    assert read(content, "rows.xlsx") == ["north|a", "north|b", "north|b", "south|d", "|e"]


def test_parquet(read):
    saved = io.BytesIO()
    polars.DataFrame(
        {"ID": [7.0, None, 1.5], "text": ["a", "b", None], "day": [datetime(2024, 1, 2)] * 3}
    ).write_parquet(saved)
    assert read(saved.getvalue(), "rows.parquet") == read(saved.getvalue(), "rows") == ["7|a", "|b", "1.5|"]
    with pytest.raises(InputError, match="row 1: there is no column 'body'"):
        read(saved.getvalue(), "rows.parquet", "{body}")


def test_a_parquet_float_of_32_bits_is_sent_as_it_is_shown(tmp_path):
    import pyarrow.parquet

    scores = pyarrow.array([0.1, 34, None], pyarrow.float32())
    pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2, 3], "score": scores}), tmp_path / "rows.parquet")
    assert prompts_from(tmp_path / "rows.parquet", "{id}: {score}") == ["1: 0.1", "2: 34", "3: "]
