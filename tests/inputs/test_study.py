import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from myocohort.analyses.study_file import StudyFile, load_study
from myocohort.errors import InputError
from myocohort.inputs.problems import faults_of

STUDY = """\
subjects = "tables/subjects.csv"
store = "out/r.zarr"
seed = 3
[motion]
alpha = 0.5
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "tables").mkdir()
    (folder / "tables/subjects.csv").write_text("subject,rv\na,../a\n")
    (folder / "bad.csv").write_text("subject,age,rv\na,old,a\n")
    (folder / "bare.csv").write_text("subject,files\na,a\n")
    return folder


def load(folder, text):
    (folder / "study.toml").write_bytes(text.encode())
    return load_study(str(folder / "study.toml"))


@pytest.mark.parametrize(
    "text", [STUDY, "\ufeff" + STUDY.replace("\n", "\r\n"), STUDY.replace('"', "'").replace("/", "\\")]
)
def test_paths_follow_the_file_that_holds_them(folder, text):
    study = load(folder, text)
    assert (study.store, study.subjects[0].rv) == (f"{folder}/out/r.zarr", f"{folder}/a")
    assert (study.settings.seed, study.settings.motion.alpha) == (3, 0.5)
    assert load_study(str(folder)) == study


def test_a_table_alone_means_all_defaults(folder):
    study = load_study(str(folder / "tables/subjects.csv"))
    assert study.settings == StudyFile(subjects="subjects.csv")
    assert study.store == f"{folder}/tables/results.zarr"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (STUDY.replace("seed", "sead"), "unknown key `sead`. Did you mean `seed`?"),
        (STUDY.replace("alpha", "Alpha"), "unknown key `motion.Alpha`. Did you mean `alpha`?"),
        (STUDY + "[uncertanty]\n", "Did you mean `uncertainty`?"),
        (STUDY + "seed = 1\n", "It belongs above the first table."),
        (STUDY + "xyz = 1\n", "The keys there are: alpha"),
        (STUDY.replace("0.5", "-1"), "`motion.alpha` = -1: it should be greater than or equal to 0"),
        (STUDY.replace("0.5", "nan"), "`motion.alpha` = nan"),
        (STUDY.replace("0.5", "0,5"), "line 5"),
        (STUDY.replace("out/r", "out\\r"), "write / for a backslash"),
        (STUDY.replace("out/", "gs://out/"), "`store`: A gs:// address cannot be used"),
        (STUDY + '[age]\ncovariates = ["weight"]', "weight"),
        (STUDY.replace("tables/", ""), "There is no file"),
        ("seed = 1\n", "`subjects` is missing"),
        ('subjects = "bare.csv"', "names no files"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(folder, text, words):
    with pytest.raises(InputError) as raised:
        load(folder, text)
    assert words in str(raised.value)


def test_the_problems_of_the_file_and_its_table_come_together(folder):
    with pytest.raises(InputError, match="3 problems") as raised:
        load(folder, 'subjects = "bad.csv"\nsed = 1\n[motion]\nbeta = "high"\n')
    copy = pickle.loads(pickle.dumps(raised.value))
    assert {each.cause for each in faults_of(copy)} == {"unknown key", "wrong value", "wrong age"}


@settings(max_examples=60)
@given(st.integers(0, len(STUDY)), st.integers(0, 99), st.text('"[]=.\\\n\x00a1 #', max_size=3))
def test_an_altered_study_file_gives_a_study_or_a_message(folder, at, removed, added):
    try:
        study = load(folder, STUDY[:at] + added + STUDY[at + removed :])
    except InputError:
        return
    assert [each.name for each in study.subjects] == ["a"]


@pytest.mark.parametrize(("value", "words"), [("5", "a valid string"), ("[]", "at least 1 item")])
def test_a_faulty_list_is_one_problem(folder, value, words):
    with pytest.raises(InputError, match=words) as refusal:
        load(folder, f"{STUDY}[age]\nresponses = {value}\n")
    assert "problems" not in str(refusal.value)


def test_a_registrys_columns_can_be_declared_as_meant(folder):
    (folder / "registry.csv").write_text("subject,rv,Unit,excluded,accept\na,a,ICU,1,pending\n")
    with pytest.raises(InputError, match=r'own_columns = \["unit"\]'):
        load(folder, 'subjects = "registry.csv"')
    study = load(folder, 'subjects = "registry.csv"\nown_columns = ["Unit", "excluded", "accept"]')
    (subject,) = study.subjects
    assert subject.covariates == {"unit": "ICU", "excluded": 1, "accept": "pending"}
    assert (subject.units, subject.exclude, subject.accept) == (None, False, False)


def test_a_study_file_may_be_named_in_capitals(tmp_path):
    (tmp_path / "T.CSV").write_text("subject,rv\na,a\n")
    (tmp_path / "STUDY.TOML").write_text('subjects = "T.CSV"\nseed = 4')
    assert [load_study(str(each)).settings.seed for each in (tmp_path, tmp_path / "STUDY.TOML")] == [4, 4]
