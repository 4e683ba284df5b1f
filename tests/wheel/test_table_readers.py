"""Libraries that read files, through a file object or through fsspec."""

import datasets
import duckdb
import pandas
import polars
import pyarrow.dataset
import pyarrow.parquet
import pytest

IDS = list(range(3, 1001, 7))
VIEW = "where-label-eq-3"


def test_pandas(root, data):
    assert pandas.read_parquet((root / VIEW).open("all.parquet"))["id"].tolist() == IDS
    options = {"storage_options": {"source": str(data), "memory": "64M"}}
    assert pandas.read_parquet(f"recordfs://{VIEW}/all.parquet", **options)["id"].tolist() == IDS
    assert pandas.read_csv(f"recordfs://{VIEW}/all.csv", **options)["name"][0] == "n°3"
    assert len(pandas.read_json(root.open("all.jsonl"), lines=True)) == 1001


def test_pyarrow(root):
    filesystem = (root / VIEW).filesystem()
    assert pyarrow.parquet.read_table("all.parquet", filesystem=filesystem)["id"].to_pylist() == IDS
    batches = pyarrow.dataset.dataset("batch-50-parquet", filesystem=filesystem)
    assert batches.to_table()["id"].to_pylist() == IDS


@pytest.mark.parametrize(
    "path", ["all.parquet", "batch-50-parquet/*.parquet", "all.csv", "all.jsonl"]
)
def test_duckdb(root, path):
    with duckdb.connect() as database:
        database.register_filesystem(root.filesystem())
        rows = database.sql(f"select id from 'recordfs://{VIEW}/{path}' order by id").fetchall()
    assert rows == [(each,) for each in IDS]


def test_polars(root):
    view = root / VIEW
    assert polars.read_parquet(view.open("all.parquet"))["id"].to_list() == IDS
    assert polars.read_csv(view.open("all.csv"))["id"].to_list() == IDS


@pytest.mark.parametrize("streaming", [True, False])
def test_hugging_face(root, data, tmp_path, monkeypatch, streaming):
    """In its offline mode it would refuse any URL. The Hub's own client stays offline."""
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    rows = datasets.load_dataset(
        "parquet",
        data_files=f"recordfs://{VIEW}/batch-50-parquet/*",
        storage_options={"recordfs": {"source": str(data)}},
        split="train",
        streaming=streaming,
        cache_dir=tmp_path / "hf",
    )
    assert [(row["id"], row["image"].size) for row in rows] == [(each, (4, 4)) for each in IDS]
