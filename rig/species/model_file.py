"""Model files: a NumPy archive of plain numbers with a JSON header. Loading one runs no code."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError  # noqa: N812

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse

from rig.base.durable import replacing
from rig.base.errors import BadInput
from rig.species import features
from rig.species.choices import Classifier, View
from rig.species.histograms import Encoder
from rig.species.model import Model, ViewModel
from rig.species.vocabulary import Vocabulary

FORMAT, VERSION = "seedling-rig model", 2  # the first was trained on the masks of a colour rule
MAX_MODEL_BYTES = 8_000_000_000
DAMAGE = (BadZipFile, ZlibError, EOFError, LookupError, ValueError, TypeError, RuntimeError)


class ModelHeader(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    features: int
    method: Classifier
    species: list[str]
    names: list[str]
    kinds: dict[View, list[str]]


def check_model_path(path: Path) -> None:
    """Training replaces an older model, but nothing else."""
    if path.exists():
        try:
            _read_header(path)
        except (*DAMAGE, IsADirectoryError):
            raise BadInput(f"{path} exists and is not a model. Choose another name.") from None


def save_model(model: Model, path: Path) -> None:
    header = ModelHeader(
        features=features.VERSION,
        method=model.method,
        species=model.species,
        names=model.names,
        kinds={view: list(part.histograms) for view, part in model.views.items()},
    )
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header.model_dump()).encode(), np.uint8),
        "labels": model.labels,
    }
    for view, part in model.views.items():
        arrays[f"{view}.members"] = part.members
        if part.weights is not None:
            arrays[f"{view}.weights"] = part.weights
        for kind, rows in part.histograms.items():
            words = part.encoder.vocabularies[kind]
            named = {"mean": words.mean, "axes": words.axes, "centres": words.centres}
            named |= {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
            named["idf"] = part.encoder.idf[kind]
            arrays |= {f"{view}.{kind}.{name}": array for name, array in named.items()}
    with replacing(path) as part_file, part_file.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_model(path: Path) -> Model:
    try:
        raw = _read_header(path)
        if (raw["version"], raw["features"]) != (VERSION, features.VERSION):
            raise BadInput(f"{path} was made by another version of seedling-rig. Train it again.")
        header = ModelHeader.model_validate(raw)
        with ZipFile(path) as archive:
            labels = _indices(archive, "labels", len(header.names), len(header.species))
            views = {view: _view_model(archive, header, view) for view in header.kinds}
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Check the name.") from error
    except (*DAMAGE, MemoryError) as error:
        raise BadInput(f"{path} is not a model, or is damaged. Use `rig train`.") from error
    return Model(header.method, header.species, header.names, labels, views)


def _read_header(path: Path) -> Any:
    with ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_MODEL_BYTES:
            raise ValueError("too large")
        header = json.loads(_array(archive, "header", np.uint8, None).tobytes())
    if header["format"] != FORMAT:
        raise ValueError("another format")
    return header


def _view_model(archive: ZipFile, header: ModelHeader, view: View) -> ViewModel:
    members = _indices(archive, f"{view}.members", None, len(header.names))
    vocabularies, idf, histograms = {}, {}, {}
    for kind in header.kinds[view]:
        name, (_, length, dimensions) = f"{view}.{kind}", features.KINDS[kind]
        centres = _array(archive, f"{name}.centres", np.float32, None, dimensions)
        mean = _array(archive, f"{name}.mean", np.float32, length)
        axes = _array(archive, f"{name}.axes", np.float32, length, dimensions)
        vocabularies[kind] = Vocabulary(mean, axes, centres)
        idf[kind] = _array(archive, f"{name}.idf", np.float32, len(centres))
        data = _array(archive, f"{name}.data", np.float32, None)
        indices = _indices(archive, f"{name}.indices", len(data), len(centres))
        starts = _indices(archive, f"{name}.indptr", len(members) + 1, len(data) + 1)
        histograms[kind] = sparse.csr_array((data, indices, starts), (len(members), len(centres)))
        histograms[kind].check_format()
    if not histograms or not set(histograms) <= set(features.kinds_of(view)):
        raise ValueError("other descriptors")
    weights = None
    if header.method is Classifier.LINEAR:
        rows = sum(map(len, idf.values())) + 1
        weights = _array(archive, f"{view}.weights", np.float32, rows, len(header.species))
    return ViewModel(members, Encoder(vocabularies, idf), histograms, weights)


def _indices(archive: ZipFile, name: str, length: int | None, limit: int) -> NDArray[Any]:
    values = _array(archive, name, np.signedinteger, length)
    if values.min() < 0 or values.max() >= limit:
        raise ValueError(name)
    return values


def _array(archive: ZipFile, name: str, kind: type, *shape: int | None) -> NDArray[Any]:
    with archive.open(f"{name}.npy") as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    fits = all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    if not (fits and np.issubdtype(array.dtype, kind) and np.isfinite(array).all()):
        raise ValueError(name)
    return array
