"""Outlining an object in one photo, with SAM 2.1."""

from pathlib import Path

import cv2
import numpy as np
import torch
import transformers
from PIL import Image

from vrecon._results import Error
from vrecon.specular._files import completing, fingerprint
from vrecon.specular._photos import open_photo
from vrecon.specular._views import Box, Points, Proposal

# The network takes a square of this side, whatever the photo's shape, with ImageNet's normalisation.
INPUT_SIDE_PX = 1024
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

# Where the network is unsure, its upsampling leaves a chequered pattern, which this blur removes.
BLUR_CELLS = 1.0


class Sam:
    """A Segmenter. The costly part, the embedding of a window of a photo, is computed once and kept in `cache`."""

    def __init__(self, model: str, cache: Path, threads: int) -> None:
        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()  # It would warn that the checkpoint can also track videos.
        transformers.logging.disable_progress_bar()
        try:
            self.network = transformers.Sam2Model.from_pretrained(model).eval()
        except (OSError, ValueError) as error:
            raise Error(
                f"the model {model} cannot be loaded; expected a SAM 2.1 on the Hugging Face hub, which must be "
                f"within reach the first time, or a folder with its config.json and model.safetensors\n{error}"
            ) from error
        self.model, self.cache = model, cache

    @torch.inference_mode()
    def embedding(self, photo: Path, window: Box) -> list[torch.Tensor]:
        file = self.cache / f"{fingerprint([photo], self.model, window.tolist())}.pt"
        if not file.exists():
            whole = open_photo(photo)
            left, top, right, bottom = (window * whole.size).ravel()
            square = whole.resize((INPUT_SIDE_PX, INPUT_SIDE_PX), Image.Resampling.BILINEAR, (left, top, right, bottom))
            pixels = torch.tensor((np.asarray(square) / 255 - MEAN) / DEVIATION, dtype=torch.float32)
            levels = self.network.get_image_embeddings(pixels.permute(2, 0, 1)[None])
            with completing(file) as partial:
                torch.save([level.half() for level in levels], partial)
        return [level.float() for level in torch.load(file)]

    @torch.inference_mode()
    def propose(self, photo: Path, window: Box, box: Box | None, inside: Points | None) -> list[Proposal]:
        def to_input(points: Points) -> torch.Tensor:
            return torch.tensor(INPUT_SIDE_PX * (points - window[0]) / (window[1] - window[0]), dtype=torch.float32)

        found = self.network(
            image_embeddings=self.embedding(photo, window),
            input_boxes=None if box is None else to_input(box).reshape(1, 1, 4),
            input_points=None if inside is None else to_input(inside)[None, None],
        )
        masks, scores = found.pred_masks[0, 0].numpy(), found.iou_scores[0, 0].tolist()
        return [
            Proposal(cv2.GaussianBlur(logits, (0, 0), BLUR_CELLS), window, score)
            for logits, score in zip(masks, scores, strict=True)
        ]
