"""The embedding model: which one is wanted, whether it is here, and running it."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.local.preferences import read_preferences
from gitmem.records.ids import digest

DEFAULT = "Xenova/all-MiniLM-L6-v2"  # the ONNX build of sentence-transformers/all-MiniLM-L6-v2
OFF = "off"
VARIABLE = "GITMEM_MODEL"
NOTE = "model.json"  # in the state folder: where the job found the model
INSTALL = "Install it with `pip install 'gitmem-store[semantic]'`."

_PACKAGES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_MOST_TOKENS = 256


class Tokens(NamedTuple):
    """What a model made of a text."""

    text: str  # as much as it was given
    spellings: list[str]  # none, if the model gives only one vector for a text
    vectors: Any

    @property
    def mean(self) -> Any:
        return unit(self.vectors.mean(axis=0))


class Model(NamedTuple):
    """An embedding model whose files are on this machine."""

    name: str
    weights: str
    tokenizer: str
    key: str  # changes with the files
    size: int = 0  # of a vector
    floor: float = 0.0  # the similarity that it gives to unrelated texts

    def embed(self, text: str) -> Any:
        """Return the text's unit vector, which is the mean of its tokens' vectors."""
        return self.read(text).mean

    def read(self, text: str) -> Tokens:
        """Return the text's tokens with their vectors.

        It takes one text at a time, since in a quantized model the others in a batch would change
        the result.
        """
        import numpy

        session, tokenizer = _load(self.weights, self.tokenizer, self.key)
        text = text[: _MOST_TOKENS * 12]
        ids = numpy.array([tokenizer.encode(text).ids], numpy.int64)
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids)}
        inputs = {each.name: given.get(each.name, 0 * ids) for each in session.get_inputs()}
        output = session.run(None, inputs)[0][0]
        if output.ndim == 1:
            return Tokens(text, [], output[None])
        return Tokens(text, [tokenizer.id_to_token(each) or "" for each in ids[0].tolist()], output)


def unit(vector: Any) -> Any:
    import numpy

    return vector / (numpy.linalg.norm(vector) or 1)


def is_installed() -> bool:
    return all(map(find_spec, _PACKAGES))


def wanted(state_dir: Path) -> str:
    """Return the model's name or folder, or an empty string if it is off or not installed."""
    name = os.environ.get(VARIABLE) or read_preferences(state_dir).model or DEFAULT
    return name if name != OFF and is_installed() else ""


def ready(state_dir: Path) -> Model | None:
    """Return the wanted model, if a job has fetched it. This never goes to the network."""
    with suppress(OSError, ValueError, TypeError):
        model = Model(**json.loads((state_dir / NOTE).read_bytes()))
        if model.name == wanted(state_dir) and model.key == files_key(
            model.weights, model.tokenizer
        ):
            return model
    return None


def files_key(*files: str) -> str:
    """Return a hash that changes when any of these files does."""
    found = (Path(file).stat() for file in files)
    return digest([(each.st_size, each.st_mtime_ns) for each in found])[:16]


@lru_cache(maxsize=1)
def _load(weights: str, tokenizer_file: str, key: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # With no threads of its own, the daemon's children can use the copy that they inherit.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        tokenizer: Any = tokenizers.Tokenizer.from_file(tokenizer_file)
        if not hasattr(tokenizer, "compile"):  # before 1.0
            tokenizer.no_padding()
            tokenizer.enable_truncation(_MOST_TOKENS)
            return session, tokenizer
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
        return session, tokenizer.compile()
    except Exception as error:  # both libraries raise the bare kind
        raise GitmemError(
            f"The model in {Path(weights).parent} cannot be loaded: {str(error)[:200]}",
            "Fetch it again, or set `recall.model` to another or to off.",
        ) from None
