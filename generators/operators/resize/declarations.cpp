// Resizing, and the blur that Pillow sharpens a resized picture with.
#include "compiler/ir/regions.h"
#include "generators/operators/common/geometry_declarations.h"

namespace tilewright {
namespace {

void check_library(Inference &inference, const ImageType &image) {
  const std::string &filter = inference.attributes().text("filter");
  if (filter == "nearest") return;
  if (image.element != TW_U8 && image.element != TW_U16 && image.element != TW_F32)
    inference.fail("got " + std::string(type_name(image.element)) +
                   ", expected u8, u16 or f32, or filter=nearest");
  if (inference.attributes().text("like") != "torchvision") return;
  if (filter == "area") inference.fail("torchvision has no filter `area`; like=pillow has");
  if (image.element != TW_U8)
    inference.fail("like=torchvision takes u8, not " + std::string(type_name(image.element)) +
                   "; like=pillow has the same filters for other types");
}

ValueType infer_resize(Inference &inference) {
  ImageType image = image_operand(inference);
  check_library(inference, image);
  image.width = dim_at_least(inference, 1, 1, "width");
  image.height = dim_at_least(inference, 2, 1, "height");
  return image.type();
}

ValueType infer_crop_resize(Inference &inference) {
  ImageType image = image_operand(inference);
  if (image.is_batch()) inference.fail("got a batch, expected one image");
  check_library(inference, image);
  if (inference.attributes().text("like").starts_with("opencv") &&
      inference.attributes().text("filter") == "area")
    inference.fail("OpenCV's `area` is not available for boxes; Pillow's is, with like=pillow");
  const std::vector<Dim> boxes = inference.operand(1).shape;
  if (boxes.size() != 2)
    inference.fail("boxes has rank " + std::to_string(boxes.size()) + ", expected [n, 4]");
  require_equal(inference, boxes[1], Dim{4}, "each box must have 4 numbers: left, top, right, bottom");
  inference.convert_operand(1, TW_I32);
  image.rank = 4;
  image.batch = boxes[0];
  image.width = dim_at_least(inference, 2, 1, "width");
  image.height = dim_at_least(inference, 3, 1, "height");
  return image.type();
}

// A box is stretched as an image is, but may lie anywhere.
RegionMap reads_boxes(const Graph &graph, const Node &node, int operand) {
  RegionMap map = reads_resized(graph, node, operand);
  for (AxisRead &read : map) read.bordered = read.step == AxisRead::resized;
  return map;
}

// Three passes, each of which reaches at most one pixel further than sigma.
Radius box_gaussian_radius(const Attributes &attributes) {
  const int reach = 3 * (static_cast<int>(attributes.real("sigma")) + 1);
  return {.x = reach, .y = reach, .has_many_passes = true};
}

}  // namespace

OpSpecs resize_declarations() {
  const ArgumentSpec width = scalar_argument("width", required, "Of the result.");
  const ArgumentSpec height = scalar_argument("height", required, "Of the result.");
  const ArgumentSpec filter =
      choice_argument("filter", {"linear", "nearest", "cubic", "area", "lanczos"},
                      "For Pillow, `area` is BOX. All but `nearest` take only u8, u16 and f32.");
  const ArgumentSpec like = choice_argument(
      "like", {"opencv", "opencv5", "pillow", "pillow13", "torchvision"},
      "Whose pixels. Pillow and torchvision widen their filters when they shrink, which prevents aliasing. "
      "Pillow weighs the colours of a u8 image of 2 or 4 channels by alpha. Both OpenCVs resize alike.");
  const std::string versions =
      "opencv, opencv5: cv2.resize of OpenCV 4.6 to 5.1 without IPP. pillow: Image.resize of Pillow 9.4 to "
      "12.1, "
      "and to 12.3 unless the image is over 100 times as high as wide. pillow13: that of Pillow 13.0. Both "
      "take u16 as mode I, then saturated. torchvision: transforms.v2.functional.resize of 0.29, with "
      "antialiasing, of a u8 tensor on a CPU";
  const Tolerance tolerance = {
      .absolute = 1,
      .reason =
          "With OpenCV, whose vector and scalar code round differently: `cubic` in the last 7 samples of a "
          "row, u16 `lanczos` there too, and u16 `area` over more than 256 pixels. f32 differs in its last "
          "bits. With Pillow, u16 and f32 `lanczos` on a tie, which the last bit of the C library's sine "
          "decides. All else is identical."};
  return {
      {.name = "resize",
       .summary = "Resizes an image, with the pixels that OpenCV, Pillow or torchvision gives.",
       .op_class = OpClass::resample,
       .arguments = {array_argument("image", "An image or a batch."), width, height, filter, like},
       .infer = infer_resize,
       .reads = reads_resized,
       .each_channel = true,
       .border = "OpenCV replicates; the others leave out what is outside.",
       .equals = versions,
       .library_tolerance = tolerance,
       .example = "resize width=320 height=240 filter=lanczos like=pillow"},
      {.name = "crop_resize",
       .summary = "Cuts out each box and resizes it, which gives a batch.",
       .op_class = OpClass::resample,
       .arguments = {array_argument("image", "One image."),
                     array_argument(
                         "boxes",
                         "[n, 4]: left, top, right, bottom, the last two exclusive. A box is rounded, "
                         "clipped to the image, and keeps at least one pixel."),
                     width, height, filter, like},
       .infer = infer_crop_resize,
       .reads = reads_boxes,
       .border = "As `resize`, at each box's own edges.",
       .equals = "`resize` of image[top:bottom, left:right]. " + versions,
       .library_tolerance = tolerance,
       .example = "crop_resize boxes=[[0,0,4,4],[2,1,8,6]] width=16 height=16"},
      {.name = "box_gaussian",
       .summary = "Pillow's Gaussian blur: three box blurs of a fractional width, across and then down.",
       .op_class = OpClass::stencil,
       .arguments = {array_argument("image", "An image or a batch."),
                     real_argument("sigma", 2, 0, 32,
                                   "The standard deviation, which Pillow calls the radius.")},
       .types = {TW_U8},
       .infer = same_image,
       .radius = box_gaussian_radius,
       .each_channel = true,
       .border = "Each pass replicates.",
       .equals = "PIL.ImageFilter.GaussianBlur of Pillow 9.4 to 13.0",
       .example = "box_gaussian sigma=2"},
  };
}

}  // namespace tilewright
