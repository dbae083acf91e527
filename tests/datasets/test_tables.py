import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.photos import touch
from support.stored import SAMPLES

from steadface.base.errors import InputError
from steadface.datasets.tables.cells import read_cells
from steadface.datasets.tables.matrix import read_matrix
from steadface.datasets.tables.pictures import is_picture_header
from steadface.datasets.tables.reading import read_table
from steadface.datasets.tables.vectors import read_vectors


@pytest.fixture
def scores_of(tmp_path):
    def read(text):
        (tmp_path / "s.csv").write_bytes(text.encode())
        return read_table(tmp_path / "s.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "score,same\n0.5,1\n-0.25,0\n,0\n",
        "\ufeffSame;SCORE\r\nTRUE;0,5\r\n;\r\nFALSE;−0,25\r\nFALSE;#N/A\r\n",
        "sep=,\nThe same scores, again\n\n,score,is_same,\n0,5e-1,1.0,\n1,-.25,0.0\n2,nan,0.0\n",
        "score\tlabel\n0.5\tgenuine\nscore\tlabel\n-0.25\timpostor\nNA\timpostor\n",
        'Cosine similarity, Match \n"0,5", yes\n"-0,25", no\n, no\n',
        "same  score\n1  0.5\n-1  -0.25\n-1 nan\n",
        "score,same\n-,-\n０．５,1\n－０．２５,0\n,0\n",  # noqa: RUF001
        "fold,same,L2\n1,1,0.5\n2,0,-0.25\n3,0,\n",
        "personA,personB,score\nAnn,ann,0.5\nAnn,Bob,-0.25\nBob,Cy,\n",
    ],
)
def test_scores_as_people_save_them(scores_of, text):
    table = scores_of(text)
    np.testing.assert_equal(list(table.scores.values()), [[0.5, -0.25, np.nan]])
    assert table.pairs.same.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("0.5,1\n0.2,0\n", "--columns same=NUMBER"),
        ("score,same\n", "no rows"),
        ("score,same\n0,5,1\n", "line 2: expected 2 cells"),
        ("score,same\n0.5,1\nhigh,0\n", "line 3: expected a number"),
        ("score,same\ninf,1\n", "line 2: expected a number"),
        ("score;same\n0.5;1\n0,25;0\n", "line 3: expected a decimal point"),
        ("score,same\n0.5,1\n0.4,0\n0.3,-1\n", "line 4: expected 1 or 0"),
        ("score,same\n0.5,1\n0,5,1,2,3\n", "line 3: expected 2 cells"),
        ('score,same,note\n0.5,1,"a\nb"\n\nhigh,0\n', "line 5: expected a number"),
        ('score,same\n"0.5,1\n0.2,0\n', "a quoted cell does not end"),
        ("person_a,person_b,score\nAnn,Bob,0.1\n# Ann,Ann,0.9\n", "line 3: .*is a comment"),
        ("first,second,same\n1.jpg,2.jpg,1\n", "goes after --pairs"),
        ("score,same\n0.5,2\n", "line 2: expected a label"),
        ("score,Score,same\n0.5,0.1,1\n", "'score' and 'Score' could each be"),
        ("x,y,same\n0.5,0.1,1\n", "cannot tell which of the columns x, y, same"),
        ("score,same,person1,person2\n0.5,1,Ann,Bob\n", "line 2: .* fits Ann and Bob"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(scores_of, text, said):
    with pytest.raises(InputError, match=said):
        scores_of(text)


def test_the_two_ends_are_people_or_pictures_as_the_labels_show(scores_of):
    people = scores_of("a,b,same,score\nx,x,1,1\nx,y,0,0\n")
    assert people.people == people.names == ["x", "x", "x", "y"]
    filed = scores_of("first,second,same,score\nx/1.jpg,x/2.jpg,1,1\nx/1.jpg,y/1.jpg,0,0\n")
    assert (filed.people, filed.names[3]) == (["x", "x", "x", "y"], "y/1.jpg")
    loose = scores_of("img1,img2,same,score\n1.jpg,2.jpg,1,1\n1.jpg,3.jpg,0,0\n")
    assert (loose.people, loose.names[3]) == (None, "3.jpg")


def test_models_and_columns(scores_of):
    table = scores_of(
        "same,score_a,score_b,quality score,mask 1,mask 2,site\n1,.1,.2,.3,on,off,N\n"
    )
    assert list(table.scores) == ["score_a", "score_b"]
    assert table.columns == {
        "quality score": [".3", ".3"],
        "site": ["N", "N"],
        "mask": ["on", "off"],
    }


@given(
    st.lists(
        st.tuples(*[st.text("aZé ,;|'\"", max_size=6).map(lambda t: f"x{t}x")] * 2), min_size=1
    ),
    st.sampled_from(",;\t|"),
)
def test_any_cells_come_back(tmp_path, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("path", "person"), *rows])
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    assert list(read_cells(tmp_path / "t.csv", is_picture_header).itertuples(False, None)) == rows


@given(
    st.lists(st.tuples(st.integers(1, 99_999), st.booleans()), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([("1", "0"), ("TRUE", "FALSE"), ("1.0", "-1.0"), ("Genuine", "imposter")]),
    st.sampled_from(".,"),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from([[], ["Door 2, March"], ["", "", ""], ["# by Ann"]]), max_size=2),
    st.sampled_from([[], [[]], [["", ""]], [["# checked"]], [["Score", "Same"]]]),
    st.integers(0, 3),
)
def test_any_way_of_saving_gives_the_same_scores(
    scores_of, rows, separator, end, quoting, labels, point, mark, titles, between, padding
):
    lines = [*titles, ["Score", "Same"]]
    for number, same in rows:
        lines += [[f"{number / 1e4:.4f}".replace(".", point), labels[not same]], *between]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows(line + [""] * padding for line in lines)
    table = scores_of(mark + text.getvalue())
    assert table.scores["Score"].tolist() == [number / 1e4 for number, _ in rows]
    assert table.pairs.same.tolist() == [same for _, same in rows]


PIECES = [*',;\t |"\n\r#01-.²\x85\x0c', "# ", "a.jpg", "9" * 30, "same", "nan", "\n\n\n"]


@pytest.mark.parametrize(
    "clean", ["person_a,person_b,score\nA,A,0.5\nA,B,0.1\n", "path id\na.jpg 1\nb.jpg 2\n"]
)
@given(
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4)
)
def test_any_damage_gives_a_data_set_or_a_refusal(scores_of, clean, edits):
    for place, length, piece in edits:
        place %= len(clean)
        clean = clean[:place] + piece + clean[place + length :]
    try:
        assert len(scores_of(clean))
    except InputError as error:
        assert "s.csv" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,0,1.5,2\nb,1.5,0,\nc,2,3,0\n",
        "Ratings\nface;c;a;b\na;2;0;1,5\nb;NA;1,5;0\nc;0;2;3\n",
    ],
)
def test_a_matrix_is_read_by_its_labels(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    labels, matrix = read_matrix(tmp_path / "m.csv")
    assert labels == ["a", "b", "c"]
    np.testing.assert_equal(matrix, [[0, 1.5, 2], [1.5, 0, np.nan], [2, 3, 0]])


@pytest.mark.parametrize(
    "labels", [["x/1.png", "x/2.png", "3.jpg"], ["a", "b", "c"], ["7", "8", "9"]]
)
@pytest.mark.parametrize("labelled", ["both", "rows", "columns", "rows, under numbers"])
@pytest.mark.parametrize("marks", [{}, {"sep": ";", "decimal": ","}])
def test_a_matrix_may_be_labelled_on_either_side(tmp_path, labels, labelled, marks):
    matrix = [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]
    frame = pd.DataFrame(matrix, labels, None if "numbers" in labelled else labels)
    frame.to_csv(
        tmp_path / "m.csv", header=labelled != "rows", index=labelled != "columns", **marks
    )
    found, cells = read_matrix(tmp_path / "m.csv")
    assert (found, cells.tolist()) == (labels, matrix)


@pytest.mark.parametrize(
    ("header", "first", "labels"),
    [
        ('"a" "b" "c"', '"a" "b" "c"', "a b c"),  # R's write.table.
        ("7 8 9", "7 8 9", "7 8 9"),
        (",X1.a.png,X2.png,x.png", "1-a.png 2.png x.png", "1-a.png 2.png x.png"),  # R's names.
        ("Row,x1_png,x2_png,b_png", "1.png 2.png b.png", "1.png 2.png b.png"),  # MATLAB's.
        ("Row,Var1,Var2,Var3", "a b c", "a b c"),
        (",a,b,c", "0 1 2", "a b c"),
        (",a,b,c", "1 2 3", "a b c"),
        (",0,1,2", "2 0 1", "2 0 1"),  # The columns are only counted.
        (",X1,X2,X3", "3 1 2", "3 1 2"),
    ],
)
def test_a_matrix_as_r_matlab_and_pandas_save_it(tmp_path, header, first, labels):
    matrix = [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]
    separator = "," if "," in header else " "
    rows = [separator.join([first.split()[n], *map(str, row)]) for n, row in enumerate(matrix)]
    (tmp_path / "m.csv").write_text("\n".join([header, *rows]))
    found, cells = read_matrix(tmp_path / "m.csv")
    assert (found, cells.tolist()) == (labels.split(), matrix)


def test_numbers_that_label_the_columns_put_them_in_order(tmp_path):
    (tmp_path / "m.csv").write_text(",0,1,2\n2,2,3,0\n0,0,1,2\n1,1,0,3\n")
    labels, cells = read_matrix(tmp_path / "m.csv")
    assert (labels, cells.tolist()) == (["2", "0", "1"], [[0, 2, 3], [2, 0, 1], [3, 1, 0]])


@pytest.mark.parametrize(
    ("text", "said"),
    [(",a,b\na,0,1\nc,1,0\n", "square matrix"), (",a,b\na,0,1\nb,x,0\n", "line 3: .*'a', not 'x'")],
)
def test_a_doubtful_matrix_is_refused(tmp_path, text, said):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        read_matrix(tmp_path / "m.csv")


def test_pictures_are_found_from_the_table_as_windows_spells_them(tmp_path):
    touch(tmp_path, "ann/1.jpg", "ann/2.jpg")
    (tmp_path / "t.csv").write_text(
        "ID;File name;Person;Mask\n1;Ann\\1.JPG;Ann;on\n2;ann/2.jpg;ANN;\n"
    )
    table = read_table(tmp_path / "t.csv")
    assert table.pictures == [tmp_path / "ann/1.jpg", tmp_path / "ann/2.jpg"]
    assert (table.people, table.columns["Mask"]) == (["Ann", "Ann"], ["on", ""])


def test_vectors_take_their_people_from_their_paths(tmp_path):
    paths = [f"C:\\data\\{who}\\{n}.jpg" for who in ("Ann", "Bob") for n in (1, 2)]
    np.savez(tmp_path / "v.npz", vectors=np.eye(4), paths=paths, Age=[1, 2, 3, 4])
    table = read_vectors(tmp_path / "v.npz")
    assert (table.people, table.columns) == (["Ann", "Ann", "Bob", "Bob"], {"Age": list("1234")})
    assert read_vectors(SAMPLES / "vectors-1.npz").made_by["model"] == "spec-v1.json"


@pytest.mark.parametrize(
    ("arrays", "said"),
    [
        ({"x": np.eye(2)}, "expected the arrays `vectors` and `people`"),
        ({"vectors": np.ones(3), "people": [1, 2, 3]}, "a row for each picture"),
        ({"vectors": np.eye(2), "people": [1, 2, 3]}, "for 2 vectors"),
        ({"vectors": np.eye(2), "people": np.array(["a", 1], object)}, "never loaded"),
        ({"vectors": np.eye(2), "version": 2, "provenance": ""}, "newer steadface"),
    ],
)
def test_bad_vectors_are_refused(tmp_path, arrays, said):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(InputError, match=said):
        read_vectors(tmp_path / "v.npz")
