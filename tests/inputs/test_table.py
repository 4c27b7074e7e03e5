import datetime
import io
from functools import cache

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from myocohort.errors import InputError
from myocohort.inputs.problems import faults_of
from myocohort.inputs.subject import CineChoices, Subject, Timing
from myocohort.inputs.table.subjects import read_subjects
from myocohort.inputs.table.workbook import text_workbook

CLEAN = """\
subject,site,age,bmi,rv
007,Lyon,41.5,22.25,a/007
1e5,NA,63,,a/1e5/rv_*.vtk
NA,Lyon,,30,NA
Zoë,Lyon,20,19.5,
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def expected(folder):
    return (
        Subject("007", "Lyon", age=41.5, rv=f"{folder}/a/007", covariates={"bmi": 22.25}),
        Subject("1e5", "NA", age=63, rv=f"{folder}/a/1e5/rv_*.vtk", covariates={"bmi": None}),
        Subject("NA", "Lyon", rv=f"{folder}/NA", covariates={"bmi": 30}),
        Subject("Zoë", "Lyon", age=20, covariates={"bmi": 19.5}),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def read(folder, content, name="subjects.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_subjects(str(folder / name))


def problems(folder, content, name="subjects.csv"):
    with pytest.raises(InputError) as raised:
        read(folder, content, name)
    return faults_of(raised.value)


def workbook(rows, edit=lambda sheet: None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(content)
    return content.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "quoted decimal commas": CLEAN.replace("41.5", '"41,5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "cp1252": CLEAN.replace(",", ";").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "headers": CLEAN.replace("subject,site,age,bmi,rv", " Subject ,SITE,Age (years),BMI, RV"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": "\n".join(", ".join(f'"{cell}"' for cell in row) for row in ROWS),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": "Cohort 2021; one subject, one row\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comment": CLEAN + "# checked twice\n",
    "header again": CLEAN.replace("NA,Lyon", "subject,site,age,bmi,rv\nNA,Lyon"),
    "backslashes": CLEAN.replace("/", "\\"),
    "R's missing values": CLEAN.replace(",,", ",NA,"),
    "site with a full stop": CLEAN.replace("Zoë,Lyon", "Zoë,Lyon."),
    "site in another case": CLEAN.replace("Zoë,Lyon", "Zoë,LYON "),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_it_is_saved_gives_the_same_subjects(folder, form):
    assert read(folder, SAVED[form]) == expected(folder)


def test_a_workbook_gives_what_its_author_sees(folder):
    def edit(sheet):
        sheet["A4"].number_format = "000"
        sheet["XFD1048576"].number_format = "0.00"
        sheet.merge_cells("A1:E1")
        sheet.merge_cells("B6:B7")
        sheet.parent.create_sheet("Notes", 0)["A1"] = "Read me"

    rows = [
        ["Cohort"],
        [],
        ROWS[0],
        [7, "Lyon", 41.5, 22.25, "a\\007"],
        ["1e5", "NA", 63.0, None, "a/1e5/rv_*.vtk"],
        ["NA", "Lyon", None, "30", "NA"],
        ["Zoë", None, "20", 19.5],
    ]
    assert read(folder, workbook(rows, edit), "subjects.XLSX") == expected(folder)


def test_a_workbooks_numbers_dates_and_truth_values(folder):
    rows = [
        ["subject", "ratio", "scanned", "exclude", "vendor_rv_ef"],
        [1234, 1.234, datetime.datetime(2021, 3, 17), True, 0.55],
    ]
    (subject,) = read(folder, workbook(rows), "a.xlsx")
    assert (subject.name, subject.exclude) == ("1234", True)
    assert subject.covariates == {"ratio": 1.234, "scanned": "2021-03-17"}
    assert subject.vendor == {"rv_ef": pytest.approx(55)}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda sheet: sheet.cell(2, 3, "=40+1"), "formula without a value"),
        (lambda sheet: sheet.cell(2, 3, datetime.datetime(1980, 5, 1)), "wrong age"),
        (lambda sheet: sheet.cell(2, 3, "#VALUE!"), "wrong age"),
        (lambda sheet: sheet.parent.copy_worksheet(sheet), "several sheets"),
        (lambda sheet: sheet.cell(10**6, 10**4, "x"), "past a limit"),
    ],
)
def test_a_workbook_that_cannot_be_trusted_is_refused(folder, edit, cause):
    assert [each.cause for each in problems(folder, workbook(ROWS, edit), "a.xlsx")] == [cause]


def test_the_optional_columns(folder):
    cells = {
        "subject": "b",
        "LV endo": "s3://bucket/b/",
        "bsa": "1,734",
        "units": "Centimetres",
        "septum": "(0,5 -1 0)",
        "rv_ed_frame": "3.0",
        "lv_es_frame": "9",
        "lv_frame_ms": "33,333",
        "exclude": "No",
        "repeat_of": "=a",
        "vendor_lv_edv": "150",
        "vendor_lv_ef": "61 %",
        "wall_label": "0",
        "apex_slice": "Last",
        "cine_series": "7-18",
        "accept_tracking": "yes",
    }
    first, second = read(folder, ";".join(cells) + "\n'=a" + ";" * 15 + "\n" + ";".join(cells.values()))
    assert first == Subject("=a")
    assert second == Subject(
        "b",
        bsa=1.734,
        units="cm",
        septum=(0.5, -1, 0),
        lv_endo="s3://bucket/b",
        rv_timing=Timing(ed_frame=3),
        lv_timing=Timing(es_frame=9, frame_ms=33.333),
        cine_choices=CineChoices(wall_label=0, apex_slice="last", series="7-18", accept_tracking=True),
        repeat_of="=a",
        vendor={"lv_edv": 150, "lv_ef": 61},
    )


@pytest.mark.parametrize("septum", ["1,0,-0.5", "1, 0, -0.5", "[1 0 -0.5]", "1; 0; -0,5"])
def test_a_direction_however_it_is_written(folder, septum):
    assert read(folder, f'subject,septum\na,"{septum}"')[0].septum == (1, 0, -0.5)


def test_one_sex_has_one_spelling(folder):
    subjects = read(folder, "subject,sex\na,F\nb,female\nc,f\nd,Male\ne,m\nf,F\ng,NA")
    assert [each.sex for each in subjects] == ["F", "F", "F", "Male", "Male", "F", None]


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1.234", "2"], [1.234, 2]),
        (";", ["1,234", "2,5"], [1.234, 2.5]),
        (";", ["1.234", "0.125"], [1.234, 0.125]),
        (";", ["1.234,5", "1 234"], [1234.5, 1234]),
        (",", ['"1,234.5"', '"1,234,567"'], [1234.5, 1234567]),
        (",", ['"1,234"', "2"], None),
        (";", ["1.234", "2"], None),
        ("\t", ["1.234", "2"], None),
        (";", ["1.234", "2,5"], None),
    ],
)
def test_a_mark_that_could_separate_thousands_is_never_guessed(folder, separator, cells, values):
    table = f"subject{separator}bnp\na{separator}{cells[0]}\nb{separator}{cells[1]}\n"
    if values:
        assert [each.covariates["bnp"] for each in read(folder, table)] == values
    else:
        (fault,) = problems(folder, table)
        assert "row 2 (subject a)" in fault.problem
        assert "could be 1234 or 1.234" in fault.problem


def test_all_problems_are_listed_at_once_with_their_rows(folder):
    faults = problems(
        folder,
        "subject,age,grup,rv_ed_frame,exclude,repeat_of,units\n"
        "a,forty,x,0,,,\n"
        "a,40,x,-1,maybe,,\n"
        ",40,x,1.5,,c,inch\n"
        "b,40,5,x,0,,,mm\n",
    )
    assert sorted((each.cause, each.problem.partition(", row ")[2][:1]) for each in faults) == [
        ("duplicate subject", "3"),
        ("misspelt column", ""),
        ("row does not fit the header", "5"),
        ("subject without a name", "4"),
        ("wrong age", "2"),
        ("wrong exclude", "3"),
        ("wrong repeat_of", "4"),
        ("wrong rv_ed_frame", "3"),
        ("wrong rv_ed_frame", "4"),
        ("wrong rv_ed_frame", "5"),
        ("wrong units", "4"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no subject column"),
        ("id,rv\na,b\n", "no subject column"),
        ("subject,rv\n", "no subjects"),
        ("subject,age,AGE\na,1,2\n", "column given twice"),
        ("subject,age\na,inf\n", "wrong age"),
        ("subject,age\na,-1\n", "wrong age"),
        ("subject,septum\na,0 0 0\n", "wrong septum"),
        ("subject,rv\na,ftp://host/a\n", "malformed address"),
        ("subject,repeat_of\na,a\n", "wrong repeat_of"),
        ("subject,site,group\na,patient\n", "row does not fit the header"),
        ('subject,site\na,"Lyon\nb,Oslo\n', "damaged table"),
        ('subject,site\na,"Lyon\nb,Oslo"\n', "wrong site"),
        ("subject\nZo\u00eb\nZoe\u0308\n", "duplicate subject"),
        (b"subject\n\x81\n", "unknown encoding"),
        ("subject\n2.02103E+17\n", "rounded name"),
        *(
            (f"subject,cine_series\na,{day}\n", "wrong cine_series")
            for day in ("18-Jul", "Jul-18", "7/18/2027", "2027-07-18")
        ),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(folder, content, cause):
    assert [each.cause for each in problems(folder, content)] == [cause]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Centre", "site"),
        ("stie", "site"),
        ("groups", "group"),
        ("exlude", "exclude"),
        ("excluded", "exclude"),
        ("Excl.", "exclude"),
        ("RV ED", "rv_ed_frame"),
        ("lvendo", "lv_endo"),
        ("rv_ed_fram", "rv_ed_frame"),
        ("ed_frame", "rv_ed_frame or lv_ed_frame"),
        ("unit", "units"),
    ],
)
def test_a_slip_in_a_heading_is_not_taken_for_a_covariate(folder, typed, meant):
    (fault,) = problems(folder, f"subject,{typed}\na,1\n")
    assert f"Did you mean `{meant}`?" in fault.problem


def test_usual_covariates_are_not_taken_for_slips(folder):
    names = ["bmi", "size", "stage", "rvsp", "lv_ef", "rv_edv", "lv_mass", "label", "group2", "sbp", "vr"]
    (subject,) = read(folder, ",".join(["subject", *names]) + "\na" + ",1" * len(names))
    assert list(subject.covariates) == names


@given(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1).filter(lambda s: s[0] not in "'#"))
def test_any_name_comes_back_unchanged(folder, name):
    quoted = name.replace('"', '""')
    assert read(folder, f'subject,age\n"{quoted}",5\n')[0].name == name


def test_a_table_cut_at_any_byte_changes_only_its_last_row(folder):
    content, whole, kept = CLEAN.encode(), expected(folder), 0
    for length in range(len(content)):
        try:
            subjects = read(folder, content[:length])
        except InputError:
            continue
        assert subjects[:-1] == whole[: len(subjects) - 1]
        kept += 1
    assert kept


@cache
def clean_workbook():
    return workbook(ROWS)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@settings(max_examples=60)
@given(st.floats(0, 1), st.integers(0, 9) | st.just(10**6), st.binary(max_size=3))
def test_an_altered_table_gives_subjects_or_a_message(folder, name, where, removed, added):
    content = CLEAN.encode() if name == "a.csv" else clean_workbook()
    at = int(where * len(content))
    try:
        subjects = read(folder, content[:at] + added + content[at + removed :], name)
    except InputError:
        return
    assert subjects == expected(folder) if name == "a.xlsx" else all(each.name for each in subjects)


def test_the_columns_of_visits_and_further_images(folder):
    first, second = read(
        folder,
        "subject,Participant,visit,accept,cine,ES labels,long_axis,long_axis_labels\n"
        "a0,007,0,yes,c.nii,es.nii,lax_*.nii,lax\\labels\n"
        "a1,007,12,,,,,\n",
    )
    assert [(each.participant, each.visit, each.accept) for each in (first, second)] == [
        ("007", "0", True),
        ("007", "12", False),
    ]
    assert (first.es_labels, first.long_axis) == (f"{folder}/es.nii", f"{folder}/lax_*.nii")
    assert first.long_axis_labels == f"{folder}/lax/labels"
    assert second.covariates["visit"] == 12


def test_a_column_without_its_partner_is_a_covariate(folder):
    (subject,) = read(folder, "subject,visit,long_axis,accepts,participants\na,2,85.5,1,1")
    assert subject == Subject(
        "a", covariates={"visit": 2, "long_axis": 85.5, "accepts": 1, "participants": 1}
    )


@pytest.mark.parametrize("header", ["height,weight", "Height (cm),Weight (kg)"])
def test_height_and_weight_give_the_missing_surface_areas(folder, header):
    rows = ["a,,180,80", "b,1.5,180,80", "c,,50,2.88", "d,,,80"]
    slips = ["metres,,1.8,80", "inches,,70,80", "swapped,,80,180", "zero,,0,80", "text,,180,heavy"]
    subjects = read(folder, "\n".join([f"subject,bsa,{header}", *rows, *slips]))
    assert [each.bsa for each in subjects] == pytest.approx([2, 1.5, 0.2] + [None] * 6)
    assert [len(each.remarks) for each in subjects] == [0] * 4 + [1] * 5
    assert next(iter(subjects[0].covariates.values())) == 180


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["Nuñez", "Zoë", "Œuvre", "ÅSE", "Straße", "m²", "µg", "€5", "½"]), min_size=1)
)
def test_accents_are_read_as_they_were_saved(folder, sites):
    rows = "".join(f"{row:04d};{site};./{row:04d}/rv_*.vtk\r\n" for row, site in enumerate(sites))
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        subjects = read(folder, f"Étude\r\nsubject;site;rv\r\n{rows}".encode(encoding))
        assert [each.site for each in subjects] == sites


@pytest.mark.parametrize("nothing", ["NA", "n/a", "-"])
def test_no_value_is_no_category(folder, nothing):
    _, subject = read(folder, f"subject,group,smoker\na,control,never\nb,{nothing},{nothing}\n")
    assert subject == Subject("b", covariates={"smoker": None})


def test_a_dash_beside_a_plus_is_a_finding(folder):
    subjects = read(folder, "subject,group,lge\na,+,+\nb,-,-\nc,NA,NA\n")
    assert [(each.group, each.covariates["lge"]) for each in subjects] == [
        ("+", "+"),
        ("-", "-"),
        (None, None),
    ]


@pytest.mark.parametrize("record", ["001234500", "202103010000000017"])
def test_record_numbers_stay_text(folder, record):
    subjects = read(folder, f"subject,mrn,month\na,{record},01\nb,1234501,12\nc,NA,0\n")
    assert [each.covariates["mrn"] for each in subjects] == [record, "1234501", None]
    assert [each.covariates["month"] for each in subjects] == [1, 12, 0]


def test_a_workbook_to_fill_in_holds_only_text(folder):
    content = text_workbook([["subject", "cine_series", "age"], ["0042", "7-18", ""], ["=1+1", "", "63"]])
    assert read(folder, content, "a.xlsx") == (
        Subject("0042", cine_choices=CineChoices(series="7-18")),
        Subject("=1+1", age=63),
    )
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert {cell.number_format for row in sheet.iter_rows() for cell in row} == {"@"}


def test_a_reading_has_a_reader_and_a_cine_may_be_mirrored(folder):
    rows = read(folder, "subject,cine,Reader,mirrored,leader\na,a,AB,yes,\nb,b,ab,No,\nc,c,,,\n")
    assert [(each.reader, each.cine_choices.mirrored) for each in rows] == [
        ("AB", True),
        ("AB", False),
        (None, None),
    ]
    assert rows[0].covariates == {"reader": "AB", "leader": None}


def test_visits_need_their_participant(folder):
    table = "subject,bnp,patient_id,visit,rv\na1,7,a,1,x\na2,8,a,2,x\nb1,8,b,1,x\nb2,6,b,2,x\n"
    (fault,) = problems(folder, table)
    assert fault.cause == "visits without participant"
    assert "patient_id" in fault.remedy
    assert len(read_subjects(str(folder / "subjects.csv"), ["visit"])) == 4
    assert len(read(folder, table.replace(",2,", ",1,"))) == 4


def test_what_stands_only_in_a_persons_first_row_holds_for_their_others(folder):
    table = (
        "subject,participant,visit,site,group,sex,age\n"
        "a1,a,1,Lyon,DCM,F,50\nb1,b,1,Oslo,,M,60\na2,a,2,,,,\nb2,b,2,Rome,,,\nb3,b,3,,,,\nc,,,,,,\n"
    )
    found = [(each.site, each.group, each.sex, each.age) for each in read(folder, table)[2:]]
    assert found == [
        ("Lyon", "DCM", "F", None),
        ("Rome", None, "M", None),
        (None, None, "M", None),
        (None, None, None, None),
    ]
