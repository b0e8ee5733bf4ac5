"""The five named data sets: what they are, where they come from and how they are prepared."""

from fairaudit.sources.datasets.catalog import DATASETS, DatasetInfo
from fairaudit.sources.datasets.loading import Dataset, load_dataset

__all__ = ["DATASETS", "Dataset", "DatasetInfo", "load_dataset"]
