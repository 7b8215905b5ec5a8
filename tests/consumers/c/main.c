#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "edges.h"

enum { HEIGHT = 48, WIDTH = 64, PITCH = 200 };

static tw_status count_edges(tw_context *context, const tw_array *image) {
  tw_array mask;
  tw_status status = edges_shapes(context, image, /* level */ 40, &mask);
  if (status != TW_OK) return status;

  const size_t size = (size_t)(mask.shape[0] * mask.shape[1]);
  uint8_t *marks = mask.data = malloc(size);
  status = edges(context, image, /* level */ 40, &mask);
  if (status == TW_OK) {
    int count = 0;
    for (size_t i = 0; i < size; ++i) count += marks[i] != 0;
    printf("%d edge pixels\n", count);
  }
  free(marks);
  return status;
}

int main(int argc, char **argv) {
  static uint8_t pixels[HEIGHT][PITCH]; /* black above, white below */
  memset(pixels[HEIGHT / 2], 255, sizeof pixels / 2);
  tw_array image = tw_dense_array(pixels, TW_CPU, TW_U8, 3, (int64_t[]){HEIGHT, WIDTH, 3});
  image.strides[0] = PITCH;

  tw_context *context;
  tw_status status = tw_context_create(argc > 1 ? argv[1] : "auto", &context);
  if (status == TW_OK) status = count_edges(context, &image);
  if (status != TW_OK) fprintf(stderr, "%s\n", tw_context_message(context));
  tw_context_destroy(context);
  return (int)status;
}
