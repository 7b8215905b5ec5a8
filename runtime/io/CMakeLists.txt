# Apart from the codecs, so that a program that only reads and writes bytes links none of them.
tilewright_layer(files SOURCES atomic_file.cpp input_file.cpp)
if(NOT TILEWRIGHT_HALIDE_RUN)
  return()
endif()

find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(TILEWRIGHT_ISAL_LIBRARY isal REQUIRED)
find_path(TILEWRIGHT_ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED)

tilewright_layer(io
  SOURCES array_file.cpp chart.cpp csv_reader.cpp csv_writer.cpp exif.cpp jpeg_reader.cpp jpeg_writer.cpp npy.cpp
          parallel.cpp picture.cpp png_filter.cpp png_reader.cpp png_writer.cpp
  USES tilewright_array tilewright_files JPEG::JPEG PNG::PNG Threads::Threads ZLIB::ZLIB ${TILEWRIGHT_ISAL_LIBRARY})
target_include_directories(tilewright_io SYSTEM PRIVATE ${TILEWRIGHT_ISAL_INCLUDE_DIR})
# These loops over pixels are several times faster vectorised, which GCC does fully only at -O3.
set_source_files_properties(picture.cpp png_filter.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
