"""Tables from OpenML, through scikit-learn and its download cache."""

import warnings

from sklearn import datasets

from dsnn_bench.core.errors import InputError
from dsnn_bench.ingest.readers.frames import from_frame
from dsnn_bench.ingest.readers.raw import RawTable


def read_openml(name_or_id: str) -> RawTable:
    source = f"openml:{name_or_id}"
    which = {"data_id": int(name_or_id)} if name_or_id.isdecimal() else {"name": name_or_id}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            frame = datasets.fetch_openml(**which, as_frame=True, n_retries=1, delay=0.5).frame
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source}: cannot fetch it from OpenML ({error}). Check the name and the network, "
            "or run on a local copy with --data FILE"
        ) from None
    return from_frame(source, frame)
