"""What a user of the exported classes and functions sees: help, signatures, tags and outputs."""

import doctest
import inspect
import pydoc
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import dsnn_bench
from dsnn_bench import InputError, LoadedModel, SNNClassifier
from dsnn_bench.core.docstrings import documented
from dsnn_bench.core.settings import Count
from dsnn_bench.kinds.catalogue import models_for

EXPORTS = [getattr(dsnn_bench, name) for name in dsnn_bench.__all__]
ESTIMATORS = [e for e in EXPORTS if inspect.isclass(e) and issubclass(e, BaseEstimator)]
TRANSFORMERS = [kind for kind in ESTIMATORS if hasattr(kind, "transform")]
PUBLIC_METHODS = [
    *("fit", "predict", "predict_proba", "decision_function", "predict_interval"),
    *("explain", "contributions", "transform", "get_feature_names_out", "codebook", "u_matrix"),
]
QUICK = {"random_state": 0, "hidden": 8, "trees": 5, "size": 3, "steps": 50}

X = pd.DataFrame(
    {"age": np.arange(20.0, 80, 2), "smoker": ["no", "yes"] * 15}, index=range(100, 130)
)
Y = np.repeat([0, 1], 15)


def each(exports):
    return pytest.mark.parametrize("export", exports, ids=lambda export: export.__name__)


def quick(kind, **settings):
    accepted = inspect.signature(kind).parameters
    return kind(**{name: QUICK[name] for name in QUICK if name in accepted}, **settings)


def entries(member, heading):
    """Return the type of each entry in a numpydoc section, by name. Each needs a description."""
    _, has_section, text = inspect.getdoc(member).partition(f"\n{heading}\n{'-' * len(heading)}\n")
    section = re.split(r"\n\w+\n---+\n", text)[0] if has_section else ""
    return dict(re.findall(r"^(\w+) : (.+)\n    \S", section, re.MULTILINE))


def assert_documents_parameters(function):
    parameters = dict(inspect.signature(function).parameters)
    parameters.pop("self", None)
    described = entries(function, "Parameters")
    assert list(described) == list(parameters), function
    for name, parameter in parameters.items():
        if parameter.default is not parameter.empty and described[name] != "None":
            assert described[name].endswith(f", default={parameter.default!r}"), (function, name)


@each(EXPORTS)
def test_has_a_summary_and_an_example_that_doctest_finds(export):
    summary, blank, *_ = inspect.getdoc(export).splitlines()
    assert summary.endswith(".")
    assert not blank
    assert "\nExamples\n--------\n" in inspect.getdoc(export)
    tests = {test.name: test for test in doctest.DocTestFinder().find(inspect.getmodule(export))}
    examples = tests[f"{export.__module__}.{export.__name__}"].examples
    assert any(example.want and doctest.SKIP not in example.options for example in examples)


@each([export for export in EXPORTS if export is not InputError])
def test_documents_every_parameter_with_its_default(export):
    assert_documents_parameters(export)
    assert inspect.isclass(export) or "\nReturns\n-------\n" in inspect.getdoc(export)


@each([*ESTIMATORS, LoadedModel])
def test_documents_its_methods(export):
    for method in (getattr(export, name) for name in PUBLIC_METHODS if hasattr(export, name)):
        assert "\nReturns\n-------\n" in inspect.getdoc(method), method
        if isinstance(method, property):  # LoadedModel offers some methods only for some models.
            assert "X" in entries(method, "Parameters")
        else:
            assert_documents_parameters(method)


@each(ESTIMATORS)
def test_the_documented_attributes_exist_after_fit(export):
    model = quick(export).fit(X, Y)
    attributes = entries(export, "Attributes")
    assert {"n_features_in_", "feature_names_in_"} <= set(attributes)
    assert ("classes_" in attributes) == hasattr(model, "classes_")
    assert [name for name in attributes if not hasattr(model, name)] == []


@each(ESTIMATORS)
def test_signature_and_help_show_plain_types(export):
    # Below this heading, `help` prints the internals of any dataclass.
    shown = pydoc.plain(pydoc.render_doc(export)).partition("Data and other attributes")[0]
    for text in (str(inspect.signature(export)), shown):
        assert not re.search(r"Annotated|FieldInfo|CheckedBy|<factory>| at 0x", text)
    parameters = inspect.signature(export).parameters
    assert {name: p.default for name, p in parameters.items()} == clone(export()).get_params()


def test_plain_signatures_leave_the_validation_in_place():
    with pytest.raises(InputError, match="p: expected greater than 0"):
        SNNClassifier(p=-1.0).fit(X, Y)


def test_a_class_may_have_no_docstring_as_under_python_oo():
    @documented
    @dataclass
    class Bare:
        trees: Count = 3

    assert str(inspect.signature(Bare)) == "(trees: int = 3) -> None"


def test_exports_every_regressor_but_the_boosters_with_its_classifier():
    for kind in models_for("regression").values():
        pair = {kind.class_for("regression"), kind.class_for("classification")}
        if ".boosters." not in kind.class_for("regression").__module__:
            assert pair <= set(EXPORTS)


@each(ESTIMATORS)
def test_input_tags_are_true(export):
    tags = get_tags(export()).input_tags
    assert tags.allow_nan
    assert tags.categorical
    quick(export).fit(X.astype({"smoker": "category"}).mask(np.eye(30, 2, dtype=bool)), Y)

    assert not tags.sparse
    with pytest.raises(TypeError, match="Sparse"):
        quick(export).fit(sparse.csr_array(np.eye(30)), Y)

    strings = X.to_numpy().astype(str)
    assert not tags.string
    with pytest.raises(ValueError, match="strings"):
        quick(export).fit(strings, Y)
    declared = quick(export, features={"age": "numeric", "smoker": "nominal"})
    assert get_tags(declared).input_tags.string
    declared.fit(strings, Y)


@each(ESTIMATORS)
def test_the_other_tags_are_true(export):
    model = quick(export)
    tags = get_tags(model)
    assert (tags.classifier_tags is not None) == export.__name__.endswith("Classifier")
    assert (tags.regressor_tags is not None) == export.__name__.endswith("Regressor")
    assert (tags.transformer_tags is not None) == (export in TRANSFORMERS)

    if tags.target_tags.required:
        with pytest.raises(InputError, match="requires y"):
            model.fit(X, None)
    else:
        model.fit(X, None)

    assert not tags.non_deterministic
    method = "transform" if export in TRANSFORMERS else "predict"
    first, second = (getattr(clone(model).fit(X, Y), method)(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@each(TRANSFORMERS)
def test_set_output_gives_frames(export):
    plain = quick(export).fit(X)
    expected = pd.DataFrame(plain.transform(X), X.index, plain.get_feature_names_out())
    framed = quick(export).set_output(transform="pandas")
    pd.testing.assert_frame_equal(clone(framed).fit_transform(X), expected)
    pd.testing.assert_frame_equal(framed.fit(X).transform(X[:3]), expected[:3])

    pipeline = make_pipeline(quick(export), LogisticRegression()).set_output(transform="pandas")
    pipeline.fit(X, Y)
    assert list(pipeline[-1].feature_names_in_) == list(expected)
    assert list(pipeline[:-1].get_feature_names_out()) == list(expected)


@each(TRANSFORMERS)
def test_global_pandas_output_copes_with_dates_and_texts(export):
    rows = X.assign(
        day=pd.date_range("2020-01-01", periods=30, freq="17D"),
        note=[f"{word} cough on day {day}" for day in range(15) for word in ("mild", "bad")],
    )
    expected = quick(export, features={"note": "text"}).fit_transform(rows)
    with config_context(transform_output="pandas"):
        frame = quick(export, features={"note": "text"}).fit_transform(rows)
    np.testing.assert_array_equal(frame.to_numpy(), expected)


@each(TRANSFORMERS)
def test_feature_names_out_follow_scikit_learns_rules(export):
    with pytest.raises(NotFittedError):
        export().get_feature_names_out()
    estimator_checks.check_transformer_get_feature_names_out(export.__name__, quick(export))
    estimator_checks.check_transformer_get_feature_names_out_pandas(export.__name__, quick(export))
