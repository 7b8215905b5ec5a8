"""What is measured: every built-in, operator and job, with its inputs and sizes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


FULL_HD, ULTRA_HD, LARGE, ODD = Size(1920, 1080), Size(3840, 2160), Size(8192, 4096), Size(8191, 4095)
USUAL_SIZES = (FULL_HD, LARGE)
# What people feed to models: a picture of ImageNet, a frame of video, and a phone's photograph.
SMALL, PHOTO = Size(500, 375), Size(4000, 3000)
MODEL_SIZES: dict[str, tuple[Size, ...]] = {"cpu": (SMALL, FULL_HD, PHOTO), "cuda": USUAL_SIZES}

# Arguments that the peers need too.
RESIZED = Size(800, 450)
AFFINE = [[0.96, 0.1, -20.0], [-0.1, 0.96, 60.0]]
PERSPECTIVE = [[0.96, 0.1, -20.0], [-0.1, 0.96, 60.0], [0.000002, 0.000004, 1.0]]
SHARPEN = [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MARGIN = 16  # that `crop` cuts off and `pad` adds
CROP_SIDE = 224
ITERATIONS = 3000


def shrunk(size: Size) -> Size:
    """What an antialiased resize makes of an image of this size."""
    return {SMALL: Size(341, 256), PHOTO: Size(256, 192)}.get(size, RESIZED)


@dataclass(frozen=True)
class Case:
    name: str
    group: str  # built-in, operator, job or chain
    pipeline: str  # as halide_run takes it; for an operator, an expression of the inputs `a`, `b` and `c`
    inputs: tuple[str, ...]  # keys of inputs.MAKERS
    sizes: dict[str, tuple[Size, ...]] = field(
        default_factory=lambda: {"cpu": USUAL_SIZES, "cuda": USUAL_SIZES}
    )
    # name=value, where {size} and {shrunk} stand for the two sizes. Those of an operator are i32.
    parameters: tuple[str, ...] = ()
    outputs: int = 1
    # Other ways to run our pipeline, shown beside it: by target, a label and its flags.
    alternatives: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    peers_of: str = ""  # the case whose peers these are, if not its own

    @property
    def peers_name(self) -> str:
        return self.peers_of or self.name


def operator(name: str, expression: str, *inputs: str) -> Case:
    return Case(name, "operator", expression, inputs)


def resize(name: str, options: str) -> Case:
    return operator(name, f"resize(a, width = {RESIZED.width}, height = {RESIZED.height}, {options})", "rgb")


def antialiased(filter_name: str, like: str) -> Case:
    return Case(
        f"resize_{filter_name}_{like}",
        "operator",
        f"resize(a, columns, rows, filter = {filter_name}, like = {like})",
        ("rgb",),
        MODEL_SIZES,
        ("columns={shrunk.width}", "rows={shrunk.height}"),
    )


def in_colour(case: Case) -> Case:
    return replace(
        case, name=f"{case.name}_rgb", inputs=("rgb",), sizes={"cpu": USUAL_SIZES}, peers_of=case.name
    )


def warps(suffix: str, options: str) -> list[Case]:
    return [
        operator(f"warp_affine{suffix}", f"warp_affine(a, {AFFINE}{options})", "rgb"),
        operator(f"warp_perspective{suffix}", f"warp_perspective(a, {PERSPECTIVE}{options})", "rgb"),
        operator(f"remap{suffix}", f"remap(a, b, c{options})", "rgb", "map_x", "map_y"),
    ]


def histogram(name: str, data: str) -> Case:
    methods: dict[str, tuple[str, ...]] = {
        "global atomics": ("--knob", "counters=global"),
        "shared memory": ("--knob", "counters=shared"),
    }
    return Case(name, "built-in", "histogram", (data,), alternatives={"cuda": methods}, peers_of="histogram")


def elementwise(name: str, suffix: str, *inputs: str) -> Case:
    return Case(name + suffix, "built-in", name, inputs, peers_of=f"{name}_f32")


ONE_THREAD: dict[str, dict[str, tuple[str, ...]]] = {"cpu": {"one thread": ("--threads=1",)}}
ONLY_FULL_HD: dict[str, tuple[Size, ...]] = {"cpu": (FULL_HD,), "cuda": (FULL_HD,)}

BUILT_INS = [
    Case(
        "sobel",
        "built-in",
        "sobel",
        ("grey",),
        {"cpu": (FULL_HD, ULTRA_HD, LARGE), "cuda": (FULL_HD, LARGE, ODD)},
        alternatives=ONE_THREAD,
    ),
    histogram("histogram", "grey"),
    histogram("histogram_random", "random"),
    histogram("histogram_constant", "constant"),
    # The scalar peer would take minutes at a larger size.
    Case(
        "mandelbrot",
        "built-in",
        "mandelbrot",
        (),
        {"cpu": (FULL_HD,), "cuda": (FULL_HD, Size(5000, 5000))},
        ("width={size.width}", "height={size.height}", f"iterations={ITERATIONS}"),
        alternatives=ONE_THREAD,
    ),
    Case(
        "mandelbrot_mask",
        "built-in",
        "mandelbrot_mask",
        (),
        {"cpu": (Size(1080, 1080),), "cuda": (Size(4096, 4096),)},
        ("center_re=-0.7", "center_im=0", "size=3", "pixels={size.width}", f"iterations={ITERATIONS}"),
    ),
    elementwise("add", "_f32", "f32", "other_f32"),
    elementwise("add", "_f32_columns", "f32_columns", "other_f32_columns"),
    elementwise("subtract", "_f32", "f32", "other_f32"),
    elementwise("multiply", "_f32", "f32", "other_f32"),
]

OPERATORS = [
    operator("gray", "gray(a)", "rgb"),
    operator("rgb_to_hsv", "rgb_to_hsv(a)", "rgb"),
    operator("hsv_to_rgb", "hsv_to_rgb(a)", "hsv"),
    Case("nv12_to_rgb", "operator", "nv12_to_rgb(a, b)", ("grey", "chroma"), {"cpu": USUAL_SIZES}),
    Case(
        "nv12_to_rgb_709",
        "operator",
        "nv12_to_rgb(a, b, matrix = bt709)",
        ("luma", "chroma"),
        {"cuda": USUAL_SIZES},
    ),
    operator("colormap", "colormap(a, map = magma, order = bgr)", "grey"),
    operator("lut", "lut(a, b)", "grey", "table"),
    operator("convert", "convert(a, type = f32)", "grey"),
    operator("normalize", f"normalize(a, {MEAN}, {STD})", "rgb"),
    *(
        operator(name, f"{name}(a, b)", "grey", "other_grey")
        for name in ("add", "subtract", "multiply", "divide", "absdiff", "minimum", "maximum")
    ),
    operator("blend", "blend(a, b, alpha = 0.25)", "grey", "other_grey"),
    operator("threshold", "threshold(a, level = 100)", "grey"),
    operator(
        "crop", f"crop(a, {MARGIN}, {MARGIN}, width(a) - {2 * MARGIN}, height(a) - {2 * MARGIN})", "rgb"
    ),
    operator(
        "pad",
        f"pad(a, top = {MARGIN}, bottom = {MARGIN}, left = {MARGIN}, right = {MARGIN}, value = 114)",
        "rgb",
    ),
    operator("flip", "flip(a)", "rgb"),
    operator("transpose", "transpose(a)", "grey"),
    operator("rotate90", "rotate90(a, 1)", "grey"),
    operator("channels", "channels(a, [2, 1, 0])", "rgb"),
    operator("rgb", "rgb(a)", "grey"),
    operator("to_chw", "to_chw(a)", "rgb"),
    *(
        resize(f"resize_{name}", f"filter = {name}")
        for name in ("nearest", "linear", "cubic", "area", "lanczos")
    ),
    *(
        antialiased(name, like)
        for name in ("linear", "cubic")
        for like in ("pillow", "pillow13", "torchvision")
    ),
    antialiased("lanczos", "pillow"),
    Case(
        "resize_half", "operator", "resize(a, width(a) // 2, height(a) // 2)", ("rgb",), {"cpu": USUAL_SIZES}
    ),
    operator("crop_resize", f"crop_resize(a, b, width = {CROP_SIDE}, height = {CROP_SIDE})", "rgb", "boxes"),
    *warps("", ""),
    *warps("_opencv5", ", like = opencv5"),
    operator("gaussian", "gaussian(a, size = 5)", "grey"),
    operator("box_gaussian", "box_gaussian(a, sigma = 2)", "grey"),
    operator("box", "box(a, size = 5)", "grey"),
    operator("box_31", "box(a, size = 31)", "grey"),
    operator("correlate", f"correlate(a, kernel = {SHARPEN}, width = 3)", "grey"),
    *(operator(name, f"{name}(a)", "grey") for name in ("sobel_x", "sobel_y", "laplacian", "median")),
    operator("median_5", "median(a, size = 5)", "grey"),
    operator("erode", "erode(a, size = 3)", "grey"),
    operator("dilate", "dilate(a, size = 3)", "grey"),
    operator("dilate_15", "dilate(a, size = 15)", "grey"),
    *(operator(name, f"{name}(a, size = 3)", "grey") for name in ("open", "close", "tophat")),
    operator("adaptive_threshold", "adaptive_threshold(a)", "grey"),
    operator("sauvola", "sauvola(a)", "grey"),
    operator("harris", "harris(a)", "grey"),
    operator("unsharp", "unsharp(a)", "rgb"),
    operator("clahe", "clahe(a, clip = 2, tiles = 8)", "grey"),
    Case("otsu_u16", "operator", "otsu(a)", ("random_u16",), {"cuda": USUAL_SIZES}),
    *(
        operator(name, f"{name}(a)", "grey")
        for name in ("otsu", "equalize", "sum", "mean", "variance", "min", "max")
    ),
]
OPERATORS += [
    in_colour(case)
    for case in OPERATORS
    if case.name in ("gaussian", "box", "correlate", "laplacian", "median", "dilate")
]

JOBS = [
    Case("letterbox", "job", "letterbox", ("rgb",), MODEL_SIZES),
    Case("letterbox_batch", "job", "letterbox", ("batch",), {"cuda": (FULL_HD,)}, peers_of="letterbox"),
    Case("letterbox_nv12", "job", "letterbox_nv12", ("grey", "chroma"), ONLY_FULL_HD),
    Case("imagenet", "job", "imagenet", ("rgb",), MODEL_SIZES),
    Case("imagenet_torchvision", "job", "imagenet", ("rgb",), MODEL_SIZES, ("like=torchvision",)),
    Case("thumbnail", "job", "thumbnail", ("rgb",), MODEL_SIZES),
    Case("crops", "job", "crops", ("rgb", "boxes")),
    Case("binarize", "job", "binarize", ("rgb",)),
    Case("sharpness", "job", "sharpness", ("rgb",), outputs=2),
    Case("corners", "job", "corners", ("rgb",)),
    Case("motion", "job", "motion", ("grey", "other_grey"), outputs=2),
    Case("segment", "job", "segment", ("u16",)),
    Case(
        "edges",
        "chain",
        "gray | gaussian size=5 | sobel | threshold level=40",
        ("rgb",),
        {"cpu": (FULL_HD, ULTRA_HD, LARGE), "cuda": USUAL_SIZES},
    ),
]

CASES = [*BUILT_INS, *OPERATORS, *JOBS]
