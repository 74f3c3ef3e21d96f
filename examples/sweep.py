"""Verifies every property on every model, on any `concurrent.futures` executor.

Specifications and verdicts pickle, so the workers need merc but none of the files. For a Dask cluster, pass
`distributed.Client(address).get_executor()` to `sweep`.
"""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import merc

HERE = Path(__file__).parent


def sweep(executor, jobs):
    """`jobs` maps a name to a model and its formulas. Gives the verdicts for each name, from one exploration."""
    futures = {
        name: executor.submit(merc.verify, model, formulas, threads=1) for name, (model, formulas) in jobs.items()
    }
    return {name: future.result() for name, future in futures.items()}


def job(model, properties, **constants):
    specification = merc.load(HERE / f"{model}.mcrl2", constants=constants)
    texts = {name: (HERE / f"{name}.mcf").read_text(encoding="utf-8") for name in properties}
    return specification, [specification.check_formula(text, name) for name, text in texts.items()]


def all_jobs():
    jobs = {name: job(name, ["no_deadlock", "no_duplicates"]) for name in ("transfer", "transfer_fixed")}
    return jobs | {f"philosophers, N = {n}": job("philosophers", ["no_deadlock"], N=n) for n in (2, 4)}


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as executor:
        for name, verdicts in sweep(executor, all_jobs()).items():
            print(f"{name}: {'; '.join(verdict.summary for verdict in verdicts)}")
