"""Writes breast_cancer.csv: out-of-fold predictions of two models. Needs scikit-learn, which bundles the data."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

cancer = load_breast_cancer()
diagnosis = cancer.target_names[cancer.target]
splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(cancer.data, diagnosis))


def out_of_fold(features):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    columns = np.isin(cancer.feature_names, features)
    return cross_val_predict(
        model, cancer.data[:, columns], diagnosis == "malignant", cv=splits, method="predict_proba"
    )[:, 1]


fold = np.empty(len(diagnosis), int)
for number, (_, held_out) in enumerate(splits, start=1):
    fold[held_out] = number

table = {
    "id": np.arange(1, len(diagnosis) + 1),
    "fold": fold,
    "diagnosis": diagnosis,
    "strong": out_of_fold(cancer.feature_names),
    "weak": out_of_fold(["mean texture", "mean smoothness"]),
}
pl.DataFrame(table).write_csv(Path(__file__).with_name("breast_cancer.csv"))
