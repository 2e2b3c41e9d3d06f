"""Writes the simulated data of the guides: payments.csv, clinic.xlsx, cohort.csv and impressions/. Needs XlsxWriter."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter

HERE = Path(__file__).parent


def logistic(x):
    return 1 / (1 + np.exp(-x))


def payments(rng, n_frauds=720, n_genuine=3600, weeks=12):
    """All frauds and 1 in 50 genuine payments. The model is weak in Brazil, and everywhere in the last three weeks."""
    fraud = np.repeat([1, 0], [n_frauds, n_genuine])
    card = np.where(fraud, rng.integers(1200, 1600, len(fraud)), rng.integers(0, 1300, len(fraud)))
    country = rng.choice(["US", "DE", "GB", "BR"], 1600, p=[0.4, 0.2, 0.2, 0.2])[card]
    minute = rng.integers(0, weeks * 7 * 24 * 60, len(fraud))
    skill = np.where(country == "BR", 1.5, 2.6) * np.where(minute >= (weeks - 3) * 7 * 24 * 60, 0.6, 1)
    evidence = 0.5 * rng.normal(size=1600)[card] + 0.87 * rng.normal(size=len(fraud)) + skill * fraud
    table = {
        "paid_at": (np.datetime64("2025-01-06T00:00") + minute).astype(str),
        "card": [f"c{number:04}" for number in card],
        "country": country,
        "fraud": fraud,
        "risk": (1000 * logistic(1.2 * evidence - 3)).round().astype(int),
        "weight": np.where(fraud, 1, 50),
        "amount": rng.lognormal(np.where(fraud, 5.2 - 0.25 * evidence, 3.5), 0.9).round(2),
    }
    pl.DataFrame(table).sort("paid_at", maintain_order=True).write_csv(HERE / "payments.csv")


def clinic(rng, n_cases=70, n_controls=110):
    """A case-control study as a workbook with a title and gaps. The old marker falls with disease."""
    case = rng.permutation(np.repeat([True, False], [n_cases, n_controls]))
    shared = rng.normal(size=len(case))
    new = np.exp(3 + 0.6 * (0.7 * shared + 0.7 * rng.normal(size=len(case)) + 1.6 * case)).round(1)
    old = (40 - 5 * (0.7 * shared + 0.7 * rng.normal(size=len(case)) + 0.9 * case)).round()
    site, not_measured = rng.choice(["North", "South"], len(case)), rng.choice(len(case), 4, replace=False)
    with xlsxwriter.Workbook(HERE / "clinic.xlsx") as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        sheet = book.add_worksheet("Patients")
        sheet.write(0, 0, "Simulated case-control study", book.add_format({"bold": True}))
        sheet.write_row(2, 0, ["Patient", "Site", "Diagnosis", "New marker", "Old marker"])
        sheet.set_column(0, 4, 12)
        for row in range(len(case)):
            marker = "N/A" if row in not_measured else new[row]
            diagnosis = "Disease" if case[row] else "Control"
            sheet.write_row(row + 3, 0, [f"P{row + 1:03}", site[row], diagnosis, marker, old[row]])


def impressions(rng, n_users=600, rows_a_day=3000):
    """Three days of clicks. Both models know how keen each user is, and the new one knows more of the ad."""
    keenness, activity = rng.normal(size=n_users), rng.gamma(1.5, size=n_users)
    for day in ("2025-03-03", "2025-03-04", "2025-03-05"):
        user = rng.choice(n_users, rows_a_day, p=activity / activity.sum())
        known, newly_known = 0.4 * rng.normal(size=(2, rows_a_day))
        old = -2.6 + 1.1 * keenness[user] + known
        table = {
            "user": user,
            "placement": rng.choice(["feed", "search"], rows_a_day, p=[0.7, 0.3]),
            "clicked": rng.random(rows_a_day) < logistic(old + newly_known),
            "old": logistic(old).round(4),
            "new": logistic(old + newly_known + 0.25).round(4),
        }
        folder = HERE / "impressions" / f"day={day}"
        folder.mkdir(parents=True, exist_ok=True)
        pl.DataFrame(table).write_parquet(folder / "part-0.parquet")


def cohort(rng, size=1000):
    """The external validation of two risk models. The new one knows more, and is overfitted."""
    known, newly_known = rng.normal(size=(2, size))
    table = {
        "patient": np.arange(1, size + 1),
        "readmitted": (rng.random(size) < logistic(-2 + 0.8 * known + 0.8 * newly_known)).astype(int),
        "old": logistic(-1.8 + 0.72 * known).round(4),
        "new": logistic(-2.2 + 1.15 * (known + newly_known)).round(4),
    }
    pl.DataFrame(table).write_csv(HERE / "cohort.csv")


for seed, write in enumerate([payments, clinic, impressions, cohort]):
    write(np.random.default_rng(seed))
