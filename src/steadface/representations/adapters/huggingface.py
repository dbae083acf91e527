"""``hf:OWNER/NAME``: a vision model from the Hugging Face hub, or from a folder saved like one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image

from steadface.base import devices
from steadface.base.digests import digest
from steadface.base.errors import InputError, import_extra
from steadface.base.progress import note
from steadface.representations.adapters.foreign import Batch, ForeignModel, Network, first_line
from steadface.samples.crops import CropLike
from steadface.samples.images import ImageLike

_UNUSED_WEIGHTS = ("num_batches_tracked", "mask_token")  # Only training reads them.


class HuggingFaceModel(ForeignModel):
    """A Transformers model behind its own image processor. It runs no code from the hub.

    The vector is the image embedding of an image-and-text model, else the pooled output, else the
    first token, or the mean of a feature map.
    """

    _kind = "hf"

    def __init__(self, name: str, crop: CropLike | None = None) -> None:
        self.name = name
        self.crop = crop

    @property
    def _name(self) -> str:
        return f"hf:{self.name}"

    def _load(self) -> Network:
        torch = import_extra("torch", "torch", self._name)
        device = devices.torch_device()
        processor, model, untrained = self._read()
        # A classifier's checkpoint often lacks the pooler, which is then drawn at random.
        if lacking := sorted(key for key in untrained if "pooler" not in key):
            raise InputError(f"{self._name}: the checkpoint lacks weights, such as {lacking[0]}")
        weights = [value for key, value in model.state_dict().items() if key not in untrained]
        checksum = digest(
            model.config.to_json_string(),
            processor.to_json_string(),
            *(value.numpy() for value in weights),
        )
        model.eval().to(device or "cpu")

        def run(batch: Batch) -> Any:
            try:
                inputs = processor(images=list(map(Image.fromarray, batch)), return_tensors="pt")
                with torch.inference_mode():
                    return _embed(model, inputs.to(model.device), use_pooler=not untrained)
            except (AttributeError, TypeError, ValueError) as error:
                raise InputError(
                    f"{self._name}: cannot turn pictures into vectors ({first_line(error)})"
                ) from error

        if device is None:
            return Network(run, checksum)
        return Network(run, checksum, batch_size=64, concurrent=False)

    def _read(self) -> tuple[Any, Any, set[str]]:
        """The processor, the model, and the names of weights that the checkpoint lacks."""
        transformers = import_extra("transformers", "torch", self._name)
        note(f"Loading {self._name}")
        try:
            with _quiet(transformers.logging):
                processor = transformers.AutoImageProcessor.from_pretrained(
                    self.name, trust_remote_code=False
                )
                model, loading = transformers.AutoModel.from_pretrained(
                    self.name,
                    trust_remote_code=False,
                    use_safetensors=True,
                    output_loading_info=True,
                )
        except Exception as error:  # The hub, the network and the readers each have their own.
            raise InputError(f"{self._name}: cannot load ({first_line(error)})") from error
        untrained = {key for key in loading["missing_keys"] if not key.endswith(_UNUSED_WEIGHTS)}
        return processor, model.float(), untrained

    def _transform(self, images: Sequence[ImageLike]) -> np.ndarray:
        torch = import_extra("torch", "torch", self._name)
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # Batches run side by side instead.
        try:
            with devices.full_precision():
                return super()._transform(images)
        finally:
            torch.set_num_threads(threads)


def _embed(model: Any, inputs: Any, use_pooler: bool) -> Any:
    output = getattr(model, "get_image_features", model)(**inputs)
    if hasattr(output, "detach"):
        return output
    if use_pooler and getattr(output, "pooler_output", None) is not None:
        return output.pooler_output
    hidden = output.last_hidden_state
    return hidden[:, 0] if hidden.ndim == 3 else hidden.mean((2, 3))


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Transformers reports each unused weight, and draws bars that nobody asked for."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
