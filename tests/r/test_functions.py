"""One R function: what it gets, what it may do, and what is said of it before a run."""

import os
import pickle
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simstudy
from simstudy.correlations import ESTIMATORS
from simstudy.errors import InputError, MethodError, RunError
from simstudy.evidence import Evidence
from simstudy.measures import MEASURES
from simstudy.r import channel
from simstudy.r.process import RSCRIPT_VARIABLE
from simstudy.r.session import end_r
from simstudy.retention import RULES
from support import binary, config, indefinite, needs_r, ratings, refused, responses, write_config

DATA = responses(ratings())


def rule(source, file="mine.R", **options):
    """The function `f` of a file with this source."""
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_bytes(source if isinstance(source, bytes) else source.encode())
    return RULES.build(f"{file}:f", options=options)


def doing(body, **options):
    return rule(f"f <- function(evidence, ...) {{\n{body}\n}}", **options)


def count(rule, data=DATA, seed=1):
    return rule.answer(Evidence.of(data, seed, seed)).dimensions


def booklets():
    data = ratings().astype(float)
    data.iloc[:150, 0] = data.iloc[150:, 7] = np.nan
    return responses(data)


@needs_r
@pytest.mark.parametrize("link", [channel.Channel, channel.Loopback])
def test_values_arrive_whole(link, monkeypatch):
    end_r()
    monkeypatch.setattr(channel, "Channel", link)
    options = {"n": 3, "on": True, "text": "é'\"\n", "none": None, "xs": [1, 2.5], "empty": []}
    options |= {"mixed": [1, "a"], "nested": {"flags": [True, False], "words": ["", "b"]}}
    checked = doing(
        r"""
        nested <- list(flags = c(TRUE, FALSE), words = c("", "b"))
        wanted <- list(n = 3, on = TRUE, text = "é'\"\n", none = NULL, xs = c(1, 2.5), empty = numeric())
        stopifnot(identical(list(...), c(wanted, list(mixed = list(1, "a"), nested = nested))))
        x <- evidence$responses
        stopifnot(is.list(evidence), dim(x) == c(evidence$persons, evidence$items), !is.nan(x))
        stopifnot(is.na(x[, "q1"]) == (1:300 <= 150), identical(colnames(x), evidence$names))
        x[200, 2]""",
        **options,
    )
    assert count(checked, booklets()) == DATA.by_item[1, 199]
    with pytest.raises(MethodError, match="R quit with status 4"):
        count(doing("quit(status = 4)"))


@needs_r
@pytest.mark.parametrize(
    "body",
    [
        "sum(evidence$eigenvalues > 1)",
        "sum(evidence[['eigenvalues']] > 1)",
        "part <- 'eigenvalues'; sum(evidence[[part]] > 1)",
        "with(evidence, sum(eigenvalues > 1))",
        "do.call(function(matrix, ...) sum(eigen(matrix)$values > 1), evidence)",
        "(function(e) sum(e$eigenvalues > 1))(evidence)",
        "sum(get('evidence')$eigenvalues > 1)",
    ],
)
def test_a_part_can_be_read_in_any_way_and_fails_where_it_does_not_exist(body):
    assert count(doing(body)) == 2
    with pytest.raises(MethodError):
        count(doing(body), booklets())


@needs_r
def test_weights_and_clusters_arrive():
    survey = replace(DATA, weights=np.tile([1.0, 3.0], 150), clusters=np.arange(300) // 10)
    assert count(doing("2 * evidence$weights[2] + evidence$clusters[11]"), survey) == 5


@needs_r
def test_a_part_that_is_not_read_costs_nothing_and_cannot_fail():
    evidence = Evidence.of(DATA, 1, 1, estimator=ESTIMATORS.build("polychoric"))
    assert doing("ncol(evidence$responses)").answer(evidence).dimensions == 8
    assert not any("pairwise" in key for key in evidence._derived)
    assert count(doing("with(evidence, ncol(responses))"), booklets()) == 8
    assert count(doing("if (anyNA(evidence$responses)) 1 else nrow(evidence$matrix)"), booklets()) == 1
    with pytest.raises(MethodError, match=r"^nobody answered both q1 and q8"):
        count(doing("nrow(evidence$matrix)"), booklets())


@needs_r
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("stop('no\\n  luck é')", "raised an error: no luck é"),
        ("g <- function() g(); g()", "raised an error"),
        ("options(warn = 2); warning('strict'); 1", "strict"),
        ("sum(evidence$values > 1)", "the evidence has no 'values'"),
        ("evidence$p %% 7", "the evidence has no 'p'"),
        ("1.5", "returned 1.5, not a whole number"),
        ("NA_real_", "returned NA"),
        ("TRUE", "returned TRUE"),
        ("NULL", "returned NULL"),
        ("c(1, 2)", "returned c(1, 2)"),
        ("factor(3)", "class factor"),
        ("list(nfact = 2)", "class list"),
        ("quit()", "R quit with status 0"),
        ("system('sleep 600', wait = FALSE); tools::pskill(Sys.getpid(), 9)", "gave no answer: R "),
    ],
)
def test_a_failure_has_its_message_and_the_next_call_works(body, message):
    good = rule("f <- function(e) { warning('mild'); 3L }", "good.R")
    with pytest.raises(MethodError, match=rf"^mine\.R:f .*{re.escape(message)}"):
        count(doing(body))
    assert count(good) == 3


@needs_r
def test_an_r_that_is_killed_once_loses_nothing_and_is_reported(capsys):
    dying = doing("drawn <- runif(1); if (dir.create('once')) tools::pskill(Sys.getpid(), 9); drawn")
    assert dying.r_function(0, seed=1) == dying.r_function(0, seed=1)
    assert capsys.readouterr().err.count("repeated the call") == 1


@needs_r
def test_printing_reading_and_plotting_lose_nothing(capfd):
    end_r()
    noisy = doing(
        """
        cat("by cat\\n"); print(1:3); message("by message"); warning("by warning"); system("echo by system")
        input <- file("stdin"); stopifnot(!length(readLines(input))); readline(); readLines(stdin())
        plot(1:3); grDevices::dev.new(); hist(1:3)
        sink(tempfile()); closeAllConnections(); rm(list = ls(globalenv()), envir = globalenv())
        setwd(tempdir())
        2"""
    )
    assert [count(noisy, seed=seed) for seed in (1, 2)] == [2, 2]
    end_r()
    printed = capfd.readouterr()
    assert printed.out == "" and [file.name for file in Path().iterdir()] == ["mine.R"]
    assert [printed.err.count(f"by {way}") for way in ("cat", "message", "system", "warning")] == [2, 2, 2, 1]


@needs_r
def test_files_keep_their_own_names_packages_and_generator():
    first = rule("library(tools); n <- 1; f <- function(e) n + (toTitleCase('one') == 'One')", "first.R")
    drawing = rule("f <- function(e) sample(0:8, 1)", "drawing.R")
    before = [count(drawing, seed=seed) for seed in range(12)]
    masking = "attach(list(toTitleCase = identity)); n <- 5; f <- function(e) { RNGkind('Wich'); n }"
    assert count(rule(masking, "second.R")) == 5 and count(first) == 2
    assert [count(drawing, seed=seed) for seed in range(12)] == before and len(set(before)) > 3


@needs_r
@pytest.mark.skipif(os.name != "posix", reason="R cannot fork here")
@pytest.mark.parametrize(
    "mapping",
    [
        "parallel::mclapply(1:2, draw, mc.cores = 2)",
        "getExportedValue('parallel', paste0('mc', 'lapply'))(1:2, draw)",
    ],
    ids=["openly", "as within a package"],
)
def test_the_seed_holds_where_code_would_fork(mapping):
    forking = doing(f"draw <- function(i) sample(0:4, 1); sum(unlist({mapping}))")
    first, second = ([count(forking, seed=seed) for seed in range(6)] for _ in range(2))
    assert first == second and len(set(first)) > 1


@needs_r
def test_a_package_that_draws_as_it_is_loaded_does_not_change_the_first_call():
    Path("mine.R").write_text("""
        setHook(packageEvent("splines", "onLoad"), function(...) runif(1))
        f <- function(e) { loadNamespace("splines"); runif(1) }""")
    function = RULES.build("mine.R:f").r_function
    assert function(0, seed=1) == function(0, seed=1) != function(0, seed=2)


@needs_r
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_file_as_windows_saves_it(encoding):
    source = "# Größe\r\nf = function(e)\r\n  nchar('Größe')".encode(encoding)
    assert count(rule(source, "my méthods/a rule.r")) == 5


SOURCING = """
source("helper.R")
LIMIT <- 11  # a comment
unrelated <- function() notinstalled::thing(12)
format.mine <- function(x) 13
f <- function(e) {
  source("R/late.R", local = TRUE)
  format(structure(1, class = "mine"))
  helped() + late
}
"""


def sourcing():
    Path("R").mkdir()
    Path("R/helper.R").write_text(
        "for (name in 'deep.R') sys.source(name, globalenv())\nhelped <- function() deep"
    )
    Path("R/deep.R").write_text("deep <- 1")
    Path("R/late.R").write_text("late <- 2")
    return rule(SOURCING, "R/mine.R")


@needs_r
@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("mine.R", "11", "11.000000000000002", True),
        ("mine.R", "13", "14", True),
        ("mine.R", "+ late", "\n+ late", True),
        ("deep.R", "1", "3", True),
        ("late.R", "2", "3", True),
        ("mine.R", "a comment", "another\n\n", False),
        ("mine.R", "+ late", "+\nlate", False),
        ("mine.R", "12)", "15)\nmy.other <- function(e) 1", False),
    ],
)
def test_which_edits_change_the_definition(file, old, new, counts):
    before, path = sourcing().definition(), Path("R", file)
    path.write_text(path.read_text().replace(old, new))
    assert (RULES.build("R/mine.R:f").definition() != before) == counts


@needs_r
def test_a_worker_needs_no_files_but_the_same_r():
    method = sourcing()
    sent = pickle.dumps(method)
    shutil.rmtree("R")
    end_r()
    assert count(pickle.loads(sent)) == 3
    end_r()
    with pytest.raises(RunError, match=r"R is 4\..* there, but 9\.9 for this run") as caught:
        replace(method.r_function, versions={"R": "9.9"})(np.eye(2), 1)
    assert not isinstance(caught.value, MethodError)


@needs_r
def test_a_file_that_could_not_be_foreseen_is_not_read_in_mid_run():
    Path("late.R").write_text("late <- 2")
    with pytest.raises(MethodError, match=r"late\.R was not read before the run"):
        count(doing("source(paste0('late', '.R')); late"))


@needs_r
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("f <- function(e) {\n 1 2 }", "syntax error: mine.R:2:4"),
        ("ff <- function(e) 1", "defines no function f. Did you mean 'ff'?"),
        ("f <- function() 1", "takes no argument"),
        ("f <- function(e, least) 1", "no argument for the option 'most'"),
        ("library(notinstalled)", 'install.packages("notinstalled")'),
        ("f <- function(e, ...) notinstalled::count(e)", 'install.packages("notinstalled")'),
        ("f <- function(e, ...) { require(notinstalled); 1 }", 'install.packages("notinstalled")'),
        ("source('gone.R')", "no file gone.R"),
        ("stop('not today')", "not today"),
        ("quit()", "R quit"),
        ("f <- 1".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_what_cannot_work_gets_one_message_before_the_run(source, message):
    Path("mine.R").write_bytes(source if isinstance(source, bytes) else source.encode())
    study = config(analysis={"rules": {"method": "mine.R:f", "options": {"most": 2}}})
    said = refused("run", write_config(study), "--out", "out")
    assert message in said and said.count("\n") == 1 and not Path("out").exists()


@needs_r
def test_a_package_that_the_code_can_do_without_is_not_demanded():
    assert count(doing("if (requireNamespace('notinstalled', quietly = TRUE)) notinstalled::f() else 1")) == 1


def test_without_r_or_the_file_there_is_one_message(monkeypatch):
    end_r()
    monkeypatch.setenv(RSCRIPT_VARIABLE, "nowhere")
    study = write_config(config(analysis={"rules": "mine.R:f"}))
    assert "there is no file" in refused("run", study)
    Path("mine.R").touch()
    assert "'nowhere', which is not a program" in refused("run", study)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    monkeypatch.delenv(RSCRIPT_VARIABLE)
    binary().to_csv("data.csv", index=False)
    assert "R was not found" in refused("analyze", "data.csv", "--smoother", "mine.R:f")


def test_names_that_cannot_be_run_are_refused():
    with pytest.raises(InputError, match="only a rule, smoother or estimator"):
        MEASURES.build("mine.R:f")
    with pytest.raises(InputError, match=r"Write module:function, or FILE\.R:function"):
        RULES.build("folder/mine.py:f")


@needs_r
def test_a_smoother_may_return_a_data_frame_but_only_of_correlations():
    Path("mine.R").write_text("half <- function(r, by = 2) data.frame((r + (by - 1) * diag(nrow(r))) / by)")
    matrix = indefinite(5, 0)
    smoothed = simstudy.smooth(matrix, "mine.R:half", options={"by": 4}).matrix
    np.testing.assert_array_equal(smoothed, (matrix + 3 * np.eye(5)) / 4)
    with pytest.raises(MethodError, match="did not return a correlation matrix"):
        simstudy.smooth(matrix, "mine.R:half", options={"by": 0})
