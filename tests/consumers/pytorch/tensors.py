"""Calls the `edges` pipeline on PyTorch's tensors and stream: python3 tensors.py ./libedges.so"""

import ctypes
import statistics
import sys
import time

import torch

TW_U8, TW_CUDA = 1, 1


class Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 4),
        ("strides", ctypes.c_int64 * 4),
        ("device", ctypes.c_int32),
        ("byte_offset", ctypes.c_int64),
    )


def view(tensor):
    return ctypes.byref(
        Array(tensor.data_ptr(), TW_U8, tensor.dim(), tuple(tensor.shape), tensor.stride(), TW_CUDA)
    )


def check(status):
    if status != 0:
        raise RuntimeError(library.tw_context_message(context).decode())


def use_current_stream():
    check(
        library.tw_context_set_cuda_stream(context, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))
    )


def call_on_current_stream(image, mask):
    use_current_stream()
    check(library.edges(context, view(image), 40, view(mask)))


def expected(image):
    """For a picture whose three channels are equal, and so equal to its grey."""
    grey = torch.nn.functional.pad(image[None, None, :, :, 0].double(), (1, 1, 1, 1), mode="reflect")
    taps = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]], dtype=torch.double, device="cuda")
    gradients = torch.nn.functional.conv2d(grey, torch.stack([taps, taps.T])[:, None]).round()
    return (gradients.square().sum(dim=1)[0] >= 41 * 41).to(torch.uint8) * 255


def draw(image):
    image.copy_(torch.randint(0, 24, (*image.shape[:2], 1), dtype=torch.uint8, device="cuda"))


def microseconds_per_call(image, mask):
    use_current_stream()
    arguments = (context, view(image), 40, view(mask))
    samples = []
    for _ in range(50):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(100):
            library.edges(*arguments)
        samples.append((time.perf_counter() - start) * 1e6 / 100)
    return statistics.median(samples)


library = ctypes.CDLL(sys.argv[1])
library.tw_context_message.restype = ctypes.c_char_p
context = ctypes.c_void_p()
check(library.tw_context_create(b"cuda", ctypes.byref(context)))

with torch.cuda.stream(torch.cuda.Stream()):
    image = torch.empty((1100, 2000, 3), dtype=torch.uint8, device="cuda")[7:1087, 13:1933]
    mask = torch.empty((1080, 1920), dtype=torch.uint8, device="cuda")
    draw(image)
    call_on_current_stream(image, mask)
    assert torch.equal(mask, expected(image))

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    call_on_current_stream(image, mask)
draw(image)
graph.replay()
assert torch.equal(mask, expected(image))

print(f"{torch.cuda.get_device_name()}: {microseconds_per_call(image, mask):.1f} us of host time a call")
