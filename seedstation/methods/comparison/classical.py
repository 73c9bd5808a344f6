"""The classical models that the paper measures itself against, other than PLS-DA and the SVM.

Each grows a round at a time, so that it can be cancelled. `labels` run from 0 with none missing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.progress import Progress

FOREST_TREES = 300
BOOSTING_ROUNDS = 150
BP_UNITS = 128
BP_EPOCHS = 150


@dataclass(frozen=True, eq=False)
class Classifier:
    probabilities: Callable[[Floats], Floats]
    description: str
    parameters: int


def random_forest(features: Floats, labels: Integers, seed: int, progress: Progress) -> Classifier:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(warm_start=True, random_state=seed)
    for trees in range(25, FOREST_TREES + 1, 25):
        progress.report(trees / FOREST_TREES)
        forest.set_params(n_estimators=trees).fit(features, labels)
    nodes = sum(tree.tree_.node_count for tree in forest.estimators_)
    return Classifier(forest.predict_proba, f"Random forest of {FOREST_TREES} trees", nodes)


def gradient_boosting(features: Floats, labels: Integers, seed: int, progress: Progress) -> Classifier:
    from sklearn.ensemble import GradientBoostingClassifier

    machine = GradientBoostingClassifier(n_estimators=BOOSTING_ROUNDS, max_features="sqrt", random_state=seed)
    machine.fit(features, labels, monitor=lambda done, *_: progress.report(done / BOOSTING_ROUNDS))
    nodes = sum(tree.tree_.node_count for tree in machine.estimators_.ravel())
    return Classifier(machine.predict_proba, f"Gradient boosting, {BOOSTING_ROUNDS} rounds of depth 3", nodes)


def xgboost(features: Floats, labels: Integers, seed: int, progress: Progress) -> Classifier:
    from xgboost import Booster, DMatrix

    settings = {"objective": "multi:softprob", "num_class": int(labels.max()) + 1, "seed": seed, "max_bin": 64}
    settings |= {"eta": 0.1, "max_depth": 4, "colsample_bytree": 0.1}
    table = DMatrix(features, labels)
    booster = Booster(settings, [table])
    for done in range(BOOSTING_ROUNDS):
        progress.report(done / BOOSTING_ROUNDS)
        booster.update(table, done)
    nodes = sum(tree.count("\n") for tree in booster.get_dump())
    return Classifier(booster.inplace_predict, f"XGBoost, {BOOSTING_ROUNDS} rounds of depth 4", nodes)


def bp_network(features: Floats, labels: Integers, seed: int, progress: Progress) -> Classifier:
    from sklearn.neural_network import MLPClassifier
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(features)
    scaled = scaler.transform(features)
    # A generator, since a number would give every epoch the same order.
    network = MLPClassifier((BP_UNITS,), alpha=0.1, random_state=np.random.RandomState(seed))
    for done in range(BP_EPOCHS):
        progress.report(done / BP_EPOCHS)
        network.partial_fit(scaled, labels, classes=np.unique(labels))
    weights = sum(layer.size for layer in (*network.coefs_, *network.intercepts_))
    return Classifier(
        lambda rows: network.predict_proba(scaler.transform(rows)),
        f"Back-propagation network with {BP_UNITS} hidden units",
        weights,
    )


CLASSIFIERS = {
    "random-forest": random_forest,
    "gradient-boosting": gradient_boosting,
    "xgboost": xgboost,
    "bp": bp_network,
}
