#pragma once

#include "runtime/io/array_file.h"

namespace tilewright {

Array read_png(InputFile &file, const LoadOptions &options);
// `picture` is dense u8 or u16 with 1 to 4 channels. The bytes don't depend on the number of threads.
void write_png(AtomicFile &file, const Array &picture, const SaveOptions &options);

}  // namespace tilewright
