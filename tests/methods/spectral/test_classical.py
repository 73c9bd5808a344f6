import numpy as np
from sklearn.cross_decomposition import PLSRegression

from seedstation.methods.spectral.learners import pls_models


def test_pls_agrees_with_scikit_learn_for_two_classes():
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(30, 50)), np.eye(2)[np.arange(30) % 2]
    new = random.normal(size=(5, 50))
    models = pls_models(features, targets)
    for count in (1, 3, 8):
        theirs = PLSRegression(count, scale=False).fit(features, targets).predict(new)
        np.testing.assert_allclose(models[count - 1].scores([new]), theirs, atol=1e-6)
