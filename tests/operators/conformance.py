"""Runs operators beside the libraries that they name.

Each cases.py under generators/ holds a list, CASES. A case in one image format is a variant. Variants are put
several to a graph, each with inputs of its own, so that one compilation serves many of them at every size.

TILEWRIGHT_MATRIX=all  runs every variant on every target. Otherwise the reference target runs them all, and
                       the compiled targets a sample with one variant of each operator.
TILEWRIGHT_SEED=N      picks another sample and other images.
"""

import functools
import importlib
import itertools
import os
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from pathlib import Path

import cv2
import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path.append(str(REPOSITORY))  # for the cases, which import one another
cv2.ipp.setUseIPP(False)  # the operators equal OpenCV's own code

WHOLE_MATRIX = os.environ.get("TILEWRIGHT_MATRIX") == "all"
SEED = int(os.environ.get("TILEWRIGHT_SEED", "1"))
DTYPES = {"u8": np.uint8, "i8": np.int8, "u16": np.uint16, "i16": np.int16, "u32": np.uint32}
DTYPES |= {"i32": np.int32, "i64": np.int64, "f16": np.float16, "f32": np.float32, "f64": np.float64}
BATCH = 2


@dataclass(frozen=True)
class Within:
    """At most `share` of the elements differ by more than absolute + relative * |expected|."""

    absolute: float = 0
    relative: float = 0
    share: float = 0


EXACT = Within()


@dataclass(frozen=True, eq=False)
class Case:
    # In the graph language, of `image`, of `other` (a second image like it) and of the extras.
    expression: str
    # Takes those that the expression uses, in order. One channel comes as [h, w], a batch image by image.
    expected: Callable
    types: tuple = ("u8",)
    channels: tuple = (1, 3, 4)
    # Against `expected`: one for all types, or a dictionary by type. The default is equality. What the
    # operator's declaration states holds as well, so these two can only ask for more.
    tolerance: Within | dict = EXACT
    # Of the compiled targets against the reference target.
    target_tolerance: Within = EXACT
    # "each" stacks the results for a batch's images, "whole" gives `expected` the batch, None has no batches.
    batch: str | None = "each"
    # More inputs, as name: (type such as "f32[h, w, 2]", function of a random generator and the image).
    extras: dict = field(default_factory=dict)
    # Turns a proposed (height, width) into one that the case accepts.
    size: Callable = lambda height, width: (height, width)
    # Changes the proposed image, for operators that need particular values.
    prepare: Callable = lambda image: image
    # With more than one, the expression gives that many values and `expected` a tuple.
    results: int = 1
    # The one image of a known-value case, which every sample includes.
    given: np.ndarray | None = None
    # The name under which it is sampled, if not that of the first call in the expression.
    group: str = ""
    # Whether the version of the library that `expected` needs is the one installed.
    has_library: bool = True
    # Whether it stores so many arrays that the whole matrix must compile each variant alone (docs/limits.md).
    is_large: bool = False

    @property
    def operator(self):
        return self.group or re.search(r"(\w+)\(", self.expression)[1]

    @property
    def images(self):
        return ["image", "other"] if re.search(r"\bother\b", self.expression) else ["image"]


def known_value(expression, image, expected, **options):
    """A case of one input with one right result."""
    type_name = next(name for name, dtype in DTYPES.items() if dtype == image.dtype)
    channels = image.shape[2] if image.ndim == 3 else 1
    return Case(expression, lambda _: expected, (type_name,), (channels,), batch=None, given=image, **options)


@dataclass(frozen=True)
class Variant:
    case: Case
    type: str
    channels: int
    batched: bool

    @property
    def image_type(self):
        if self.batched:
            return f"{self.type}[n, h, w, {self.channels}]"
        return f"{self.type}[h, w]" if self.channels == 1 else f"{self.type}[h, w, {self.channels}]"

    @property
    def tolerance(self):
        tolerance = self.case.tolerance
        return tolerance.get(self.type, EXACT) if isinstance(tolerance, dict) else tolerance

    def text(self, index):
        """Its part of a graph. Every name, those of sizes too, ends in `index`."""
        types = dict.fromkeys(self.case.images, self.image_type)
        types |= {name: declared for name, (declared, _) in self.case.extras.items()}
        lines = [f"def case{index}({', '.join(types)}) {{", f"  return {self.case.expression}", "}"]
        for name, declared in types.items():
            element, shape = declared.split("[")
            shape = re.sub(r"[a-z]\w*", rf"\g<0>{index}", shape)
            lines.append(f"input {name}{index}: {element}[{shape}")
        values = [f"value{index}_{i}" for i in range(self.case.results)]
        lines.append(f"{', '.join(values)} = case{index}({', '.join(f'{name}{index}' for name in types)})")
        lines += [f"output result{index}_{i} = {value}" for i, value in enumerate(values)]
        return "\n".join(lines) + "\n"

    def inputs(self, make_image, size, random):
        if self.case.given is not None:
            return [self.case.given]
        size = self.case.size(*size)

        def image():
            one = self.case.prepare(make_image(random, size, self.channels, DTYPES[self.type]))
            return one[..., 0] if self.channels == 1 and not self.batched else one

        images = [
            np.stack([image() for _ in range(BATCH)]) if self.batched else image() for _ in self.case.images
        ]
        return images + [make(random, images[0]) for _, make in self.case.extras.values()]

    def expected(self, inputs):
        def call(*arguments):
            results = self.case.expected(*arguments)
            return [np.asarray(result) for result in (results if self.case.results > 1 else [results])]

        if not self.batched or self.case.batch == "whole":
            return call(*inputs)
        count = len(self.case.images)
        images = [batch[..., 0] if self.channels == 1 else batch for batch in inputs[:count]]
        each = [call(*(batch[n] for batch in images), *inputs[count:]) for n in range(BATCH)]
        stacks = [np.stack(results) for results in zip(*each, strict=True)]
        return [stack[..., None] if stack.ndim == 3 else stack for stack in stacks]


def generator(*keys):
    return np.random.default_rng([SEED, zlib.crc32(repr(keys).encode())])


def variants_of(case):
    """Every type with every channel count, and one batch."""
    variants = [Variant(case, *pair, False) for pair in itertools.product(case.types, case.channels)]
    if case.batch is not None:
        channels = int(generator(case.expression).choice(case.channels))
        variants.append(Variant(case, case.types[0], channels, True))
    return variants


def all_cases():
    paths = sorted(path.relative_to(REPOSITORY) for path in REPOSITORY.glob("generators/**/cases.py"))
    modules = [".".join(path.with_suffix("").parts) for path in paths]
    return [case for module in modules for case in importlib.import_module(module).CASES]


def variants_by_operator():
    variants = {}
    for case in all_cases():
        variants.setdefault(case.operator, []).extend(variants_of(case))
    return variants


def random_image(random, size, channels, dtype):
    """Noise over an integer type's whole range, or from 0 to 1, with the extremes over-represented."""
    shape = (*size, channels)
    if np.issubdtype(dtype, np.floating):
        low, high = 0, 1
        image = random.random(shape).astype(dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        image = random.integers(low, high, shape, dtype, endpoint=True)
    image[random.random(shape) < 0.05] = low
    image[random.random(shape) < 0.05] = high
    height, width = size
    image[: height // 3, : width // 3] = high
    image[height - height // 4 :, width - width // 4 :] = low
    return image


def random_sizes(name):
    random = generator(name)
    small, large = random.integers(2, 9, 2).tolist(), random.integers(33, 150, 4).tolist()
    return [(1, 1), (1, large[0]), (large[1], 1), tuple(small), (32, 64), (large[2] // 2, large[3] * 2 + 1)]


@functools.cache
def read_photograph(path):
    return np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


def photograph_maker(data):
    """A function like random_image that cuts its images from the test photographs."""
    names = {
        (1, False): ["camera.png", "coins.png", "page.png"],
        (3, False): ["astronaut.png", "coffee.png"],
        (4, False): ["riaphotographs_rgba.png"],
        (1, True): ["microscopy_gray16.png"],
        (3, True): ["monkey_rgb16.png"],
    }

    def make(random, size, channels, dtype):
        deep = dtype == np.uint16 and (channels, True) in names
        name = random.choice(names.get((channels, deep), names[4, False]))
        photo = read_photograph(data / "photos" / name)
        photo = photo[..., [2, 1, 0, 3][:channels]] if channels > 1 else photo[..., :1]
        photo = np.pad(photo, [(0, max(size[i] - photo.shape[i], 0)) for i in (0, 1)] + [(0, 0)], "symmetric")
        top, left = (random.integers(photo.shape[i] - size[i] + 1) for i in (0, 1))
        photo = np.ascontiguousarray(photo[top : top + size[0], left : left + size[1]])
        if np.issubdtype(dtype, np.floating):
            return (photo / 255).astype(dtype)
        return photo.astype(dtype) * dtype(257 if dtype == np.uint16 and not deep else 1)

    return make


def difference(actual, expected, within):
    """What is wrong with `actual`, or None."""
    if actual.dtype != expected.dtype or actual.shape != expected.shape:
        return f"got {actual.dtype}{list(actual.shape)}, expected {expected.dtype}{list(expected.shape)}"
    wrong = (actual != expected) & ~((actual != actual) & (expected != expected))
    if within.absolute or within.relative:
        wrong &= ~np.isclose(actual.astype(float), expected.astype(float), within.relative, within.absolute)
    if wrong.sum() <= within.share * wrong.size:
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    return f"{wrong.sum()} of {wrong.size} differ; at {first} got {actual[first]}, expected {expected[first]}"


@functools.cache
def stated_tolerance(halide_run, name, heading):
    """What an operator's help states under `heading`; None if `name` is not that of an operator."""
    text = " ".join(halide_run("help", name, status=None).stdout.split())
    if " Types: " not in text:
        return None
    stated = re.search(rf" {heading}: (?:float results are )?((?:within|identical)[^:]*)", text)
    patterns = [r"within ([\d.e+-]++)(?! of)", r"([\d.e+-]+) of the value", r"share of ([\d.e+-]+)"]
    numbers = [stated and re.search(pattern, stated[1]) for pattern in patterns]
    return Within(*(float(number[1]) if number else 0 for number in numbers))


def within_declarations(within, case, halide_run, heading):
    """The tolerances that a result must meet: `within`, and the widest that the case's operators state."""
    if within == EXACT:
        return [within]
    stated = [stated_tolerance(halide_run, name, heading) for name in re.findall(r"(\w+)\(", case.expression)]
    if None in stated:
        return [within]
    return [within, Within(*map(max, zip(*map(astuple, stated), strict=True)))]


@dataclass(frozen=True)
class Suite:
    """Variants that are compiled together."""

    name: str
    variants: tuple

    def write_graph(self, folder):
        path = folder / "suite.tw"
        path.write_text("\n".join(variant.text(index) for index, variant in enumerate(self.variants)))
        return path

    def inputs(self, make_image, size):
        random = generator(self.name, size)
        return [variant.inputs(make_image, size, random) for variant in self.variants]

    def write_inputs(self, folder, inputs):
        paths = []
        for array in itertools.chain(*inputs):
            paths.append(folder / f"in{len(paths)}.npy")
            np.save(paths[-1], np.ascontiguousarray(array))
        return paths

    def run(self, halide_run, target, folder, inputs):
        """The results of each variant."""
        outputs = [
            [folder / f"{target}{index}_{i}.npy" for i in range(variant.case.results)]
            for index, variant in enumerate(self.variants)
        ]
        files = [*self.write_inputs(folder, inputs), *itertools.chain(*outputs)]
        halide_run(self.write_graph(folder), *files, f"--target={target}")
        return [[np.load(path) for path in paths] for paths in outputs]

    def faults(self, halide_run, target, folder, make_image, size):
        """A line for each result that differs from its library's, or from the reference target's."""
        inputs = self.inputs(make_image, size)
        results = self.run(halide_run, target, folder, inputs)
        references = results if target == "reference" else self.run(halide_run, "reference", folder, inputs)
        for variant, own, actual, reference in zip(self.variants, inputs, results, references, strict=True):
            where = f"{variant.case.expression} of {variant.type}{list(own[0].shape)}, seed {SEED}"
            peers = [("reference", reference, variant.case.target_tolerance, "Targets")]
            if variant.case.has_library:
                peers.append(("library", variant.expected(own), variant.tolerance, "Tolerance"))
            for peer, expected, own_tolerance, heading in peers:
                tolerances = within_declarations(own_tolerance, variant.case, halide_run, heading)
                for pair, within in itertools.product(zip(actual, expected, strict=True), tolerances):
                    if fault := difference(*pair, within):
                        yield f"{where}, against the {peer}, {within}: {fault}"


def in_groups(variants, size):
    return [tuple(variants[start : start + size]) for start in range(0, len(variants), size)]


def whole_matrix(per_graph, is_wanted=lambda variant: True):
    return [
        Suite(f"{operator}-{index}", group)
        for operator, variants in variants_by_operator().items()
        for index, group in enumerate(in_groups([*filter(is_wanted, variants)], per_graph))
    ]


def sample(per_graph):
    chosen = []
    for operator, variants in variants_by_operator().items():
        known = [variant for variant in variants if variant.case.given is not None]
        others = [variant for variant in variants if variant.case.given is None]
        chosen += known + ([others[generator(operator).integers(len(others))]] if others else [])
    return [
        Suite("-".join(dict.fromkeys(variant.case.operator for variant in group)), group)
        for group in in_groups(chosen, per_graph)
    ]


def reference_suites():
    return whole_matrix(24, lambda variant: variant.case.has_library)


def compiled_suites():
    if not WHOLE_MATRIX:
        return sample(per_graph=6)
    large = whole_matrix(1, lambda variant: variant.case.is_large)
    return whole_matrix(6, lambda variant: not variant.case.is_large) + large
