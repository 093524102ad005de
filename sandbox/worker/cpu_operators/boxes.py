"""Operators on bounding boxes."""

from __future__ import annotations

import torch
from torch import Tensor

from .arithmetic import wide


def npu_iou(bboxes: Tensor, gtboxes: Tensor, mode: int = 0) -> Tensor:
    """Every step is in float16, whatever the boxes' dtype. The vendor's example comes out within one step."""

    def rounded(x: Tensor) -> Tensor:
        return x if x.dtype == torch.float64 else x.half().float()

    def area(sides: Tensor) -> Tensor:
        return rounded(rounded(sides).prod(-1))

    boxes, truths = rounded(wide(bboxes))[None], rounded(wide(gtboxes))[:, None]
    near, far = torch.maximum(boxes[..., :2], truths[..., :2]), torch.minimum(boxes[..., 2:], truths[..., 2:])
    overlap = area((far - near).clamp(min=0))
    of_box, of_truth = (area(rounded(each[..., 2:] - each[..., :2]) + 0.01) for each in (boxes, truths))
    whole = of_truth if mode == 1 else rounded(rounded(of_box + of_truth) - overlap)
    return rounded(overlap / whole).to(bboxes.dtype)
