set(parsers tilewright_graph tilewright_manifest tilewright_io tilewright_files tilewright_array)
tilewright_test(mutation SOURCES mutation_test.cpp parsers.cpp USES ${parsers})

# These link only with Clang. `tools/dev fuzz` builds them, with every library instrumented.
add_library(tilewright_fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp parsers.cpp)
tilewright_configure(tilewright_fuzzer)
foreach(parser IN ITEMS graph chain ir npy csv exif schedule)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL)
  target_link_libraries(fuzz_${parser} PRIVATE tilewright_fuzzer ${parsers})
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()
