import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from support import reviews

from dsnn_bench import GowerSimilarity


def test_texts_have_the_mean_of_scikit_learns_cosines_of_words_and_of_characters():
    train = ["red wine", "dry red wine", "white wine", "green tea"]
    new = ["sweet red wine", "green tea with wine"]
    expected = 0
    for kind, lengths in {"word": (1, 2), "char_wb": (3, 4)}.items():
        tfidf = TfidfVectorizer(analyzer=kind, ngram_range=lengths, sublinear_tf=True).fit(train)
        expected += (tfidf.transform(new) @ tfidf.transform(train).T).toarray() / 2
    gower = GowerSimilarity({"drink": "text"}).fit(pd.DataFrame({"drink": train}))
    np.testing.assert_allclose(gower.transform(pd.DataFrame({"drink": new})), expected, atol=1e-5)


def test_dates_are_compared_as_the_numbers_of_their_days():
    days = np.array([0, 10, 400, 1000])
    dates = pd.DataFrame({"at": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")})
    expected = 1 - abs(days[:, None] - days) / 1000
    np.testing.assert_allclose(GowerSimilarity().fit_transform(dates), expected, atol=1e-6)


def test_the_kernel_is_positive_semi_definite_with_missing_cells():
    frame, _ = reviews(40, gaps=0.2)
    kernel = GowerSimilarity({"review": "text"}, kernel=True).fit_transform(frame)
    np.testing.assert_allclose(kernel, kernel.T, atol=1e-6)
    assert np.linalg.eigvalsh(kernel).min() > -1e-5
