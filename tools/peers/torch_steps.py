"""The cases in PyTorch, from u8 tensors on the device. Stencils are sums of shifted views, which
torch.compile fuses into one kernel; it leaves a convolution to cuDNN."""

from collections.abc import Callable, Sequence
from functools import reduce

import torch
from cases import CROP_SIDE, MEAN, RESIZED, STD
from torch import Tensor
from torch.nn import functional

BINOMIAL_3, BINOMIAL_5 = [1, 2, 1], [1, 4, 6, 4, 1]


def padded(image: Tensor, across: int, down: int, mode: str) -> Tensor:
    return functional.pad(image[None, None], (across, across, down, down), mode)[0, 0]


def windows(image: Tensor, width: int, height: int, mode: str = "reflect") -> list[Tensor]:
    """The image under each shift of a window, row by row."""
    rows, columns = image.shape
    wide = padded(image, width // 2, height // 2, mode)
    return [wide[y : y + rows, x : x + columns] for y in range(height) for x in range(width)]


def weighted(views: Sequence[Tensor], weights: Sequence[int]) -> Tensor:
    terms = [
        view if weight == 1 else view * weight for view, weight in zip(views, weights, strict=True) if weight
    ]
    return reduce(torch.add, terms)


def separable(image: Tensor, weights: list[int], mode: str = "reflect") -> Tensor:
    across = weighted(windows(image, len(weights), 1, mode), weights)
    return weighted(windows(across, 1, len(weights), mode), weights)


def extreme(image: Tensor, side: int, pick: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    return reduce(pick, windows(reduce(pick, windows(image, side, 1, "replicate")), 1, side, "replicate"))


def as_mask(condition: Tensor) -> Tensor:
    return condition.to(torch.uint8) * 255


def grey(image: Tensor) -> Tensor:
    """Whole numbers, as f32."""
    red, green, blue = image.float().unbind(-1)
    return torch.floor((9798 * red + 19235 * green + 3735 * blue + 16384) * (1 / 32768))


def gaussian(image: Tensor, weights: list[int]) -> Tensor:
    return torch.floor(separable(image, weights) * (1 / sum(weights) ** 2) + 0.5)


def gradients(image: Tensor) -> tuple[Tensor, Tensor]:
    views = windows(image, 3, 3)
    return weighted(views, [-1, 0, 1, -2, 0, 2, -1, 0, 1]), weighted(views, [-1, -2, -1, 0, 0, 0, 1, 2, 1])


def sobel(image: Tensor) -> Tensor:
    gx, gy = gradients(image.float())
    return torch.sqrt(gx * gx + gy * gy).clamp(max=255).to(torch.uint8)


def edges(image: Tensor) -> Tensor:
    return as_mask(sobel(gaussian(grey(image), BINOMIAL_5)) > 40)


def normalized_planes(planes: Tensor) -> Tensor:
    channels = zip(planes.unbind(-3), MEAN, STD, strict=True)
    return torch.stack([(plane / 255 - mean) / std for plane, mean, std in channels], -3)


def as_batch(image: Tensor) -> Tensor:
    return image.reshape(-1, *image.shape[-3:]).permute(0, 3, 1, 2).float()


def letterbox(image: Tensor) -> Tensor:
    height, width = image.shape[-3:-1]
    scale = min(640 / height, 640 / width)
    rows, columns = round(height * scale), round(width * scale)
    top, left = (640 - rows) // 2, (640 - columns) // 2
    fitted = functional.interpolate(as_batch(image), (rows, columns), mode="bilinear")
    return (
        functional.pad(fitted, (left, 640 - columns - left, top, 640 - rows - top), value=114) / 255
    ).contiguous()


def letterbox_nv12(luma: Tensor, chroma: Tensor) -> Tensor:
    y = 1.164 * (luma.float() - 16).clamp(min=0)
    u, v = (chroma.repeat_interleave(2, 0).repeat_interleave(2, 1).float() - 128).unbind(-1)
    return letterbox(torch.stack([y + 1.596 * v, y - 0.813 * v - 0.391 * u, y + 2.018 * u], -1).clamp(0, 255))


def antialiased(image: Tensor, rows: int, columns: int) -> Tensor:
    return functional.interpolate(as_batch(image), (rows, columns), mode="bilinear", antialias=True)


def resize_linear_pillow(image: Tensor) -> Tensor:
    return antialiased(image, RESIZED.height, RESIZED.width)[0].permute(1, 2, 0).round().to(torch.uint8)


def imagenet(image: Tensor) -> Tensor:
    rows, columns = (256 * side // min(image.shape[:2]) for side in image.shape[:2])
    top, left = round((rows - 224) / 2), round((columns - 224) / 2)
    return normalized_planes(antialiased(image, rows, columns)[..., top : top + 224, left : left + 224])


def sample_boxes(image: Tensor, boxes: Tensor) -> Tensor:
    """Bilinear samples, as [n, side, side, 3]."""
    centres = (torch.arange(CROP_SIDE, device=image.device) + 0.5) / CROP_SIDE

    def taps(start: Tensor, end: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        position = torch.minimum(torch.maximum(start + centres * (end - start) - 0.5, start), end - 1)
        return position.long(), position.ceil().long(), position - position.floor()

    left, top, right, bottom = boxes.float()[:, :, None].unbind(1)
    x0, x1, across = (part[:, None, :] for part in taps(left, right))
    y0, y1, down = (part[:, :, None] for part in taps(top, bottom))
    above, below = (
        torch.lerp(image[y, x0].float(), image[y, x1].float(), across[..., None]) for y in (y0, y1)
    )
    return torch.lerp(above, below, down[..., None])


def crop_resize(image: Tensor, boxes: Tensor) -> Tensor:
    return sample_boxes(image, boxes).round().to(torch.uint8)


def crops(image: Tensor, boxes: Tensor) -> Tensor:
    return normalized_planes(sample_boxes(image, boxes).permute(0, 3, 1, 2))


def median_of_three(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return torch.maximum(torch.minimum(a, b), torch.minimum(torch.maximum(a, b), c))


def median(image: Tensor) -> Tensor:
    views = windows(image, 3, 3, "replicate")
    rows = [views[0:3], views[3:6], views[6:9]]
    return median_of_three(
        reduce(torch.maximum, [reduce(torch.minimum, row) for row in rows]),
        median_of_three(*[median_of_three(*row) for row in rows]),
        reduce(torch.minimum, [reduce(torch.maximum, row) for row in rows]),
    )


def binarize(image: Tensor) -> Tensor:
    page = median(grey(image))
    paper = (page > torch.round(separable(page, [1] * 15, "replicate") / 225) - 10).float()
    return as_mask(extreme(extreme(paper, 3, torch.minimum), 3, torch.maximum) > 0)


def sharpness(image: Tensor) -> tuple[Tensor, Tensor]:
    image = grey(image)
    laplacian = weighted(windows(image, 3, 3), [0, 1, 0, 1, -4, 1, 0, 1, 0])
    return laplacian.var(correction=0), ((image <= 0) | (image >= 255)).float().mean()


def corners(image: Tensor) -> Tensor:
    gx, gy = gradients(grey(image))
    xx, xy, yy = (separable(product, [1, 1, 1]) for product in (gx * gx, gx * gy, gy * gy))
    strength = xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
    return as_mask((strength >= extreme(strength, 3, torch.maximum)) & (strength > 0.01 * strength.max()))


def motion(frame: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
    frame, background = frame.float(), background.float()
    change = (gaussian(frame, BINOMIAL_3) - gaussian(background, BINOMIAL_3)).abs()
    return as_mask(extreme(change, 3, torch.maximum) > 25), torch.lerp(background, frame, 0.05).round().to(
        torch.uint8
    )


def counts(image: Tensor, levels: int) -> Tensor:
    return torch.histc(image.float(), levels, 0, levels).double()


def above_otsu(image: Tensor, levels: int) -> Tensor:
    histogram = counts(image, levels)
    below, sums = histogram.cumsum(0), (histogram * torch.arange(levels, device=image.device)).cumsum(0)
    separation = (sums[-1] * below - sums * below[-1]) ** 2 / (below * (below[-1] - below)).clamp(min=1)
    return as_mask(image > separation.argmax())


def equalize(image: Tensor) -> Tensor:
    below = counts(image, 256).cumsum(0)
    darkest = torch.where(below > 0, below, below[-1]).min()
    return ((below - darkest) * 255 / (below[-1] - darkest)).clamp(min=0).round().to(torch.uint8)[image.int()]


def segment(image: Tensor) -> Tensor:
    image = image.float()
    objects = image - extreme(extreme(image, 31, torch.minimum), 31, torch.maximum)
    weights = [round(1e5 * 2.718281828 ** (-(x**2) / 4.5)) for x in range(-6, 7)]
    return above_otsu(gaussian(objects, weights), 65536)
