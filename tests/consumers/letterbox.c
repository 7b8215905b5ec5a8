/* The smallest useful program, for the tests of size and of cross-compilation. Writes the tensor of a fixed
   picture, 23 by 41 pixels, to standard output. */
#include "letterbox.h"

#include <stdio.h>

enum { HEIGHT = 23, WIDTH = 41, SIZE = 64 };

int main(int argc, char **argv) {
  static uint8_t pixels[HEIGHT * WIDTH * 3];
  static float planes[3 * SIZE * SIZE];
  double scale;
  int32_t left, top;
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (uint8_t)(i * i % 251);
  const tw_array image = tw_dense_array(pixels, TW_CPU, TW_U8, 3, (int64_t[]){HEIGHT, WIDTH, 3});
  const tw_array outputs[] = {
      tw_dense_array(planes, TW_CPU, TW_F32, 3, (int64_t[]){3, SIZE, SIZE}),
      tw_dense_array(&scale, TW_CPU, TW_F64, 0, NULL),
      tw_dense_array(&left, TW_CPU, TW_I32, 0, NULL),
      tw_dense_array(&top, TW_CPU, TW_I32, 0, NULL),
  };

  tw_context *context;
  tw_status status = tw_context_create(argc > 1 ? argv[1] : "auto", &context);
  if (status == TW_OK)
    status = letterbox(context, &image, SIZE, &outputs[0], &outputs[1], &outputs[2], &outputs[3]);
  if (status == TW_OK)
    fwrite(planes, sizeof planes, 1, stdout);
  else
    fprintf(stderr, "%s\n", tw_context_message(context));
  tw_context_destroy(context);
  return (int)status;
}
