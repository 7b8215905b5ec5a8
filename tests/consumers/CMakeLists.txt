# The examples once more inside this build, where they find the tree's own targets just as FetchContent's users do,
# and where the compiler's warnings and the linters reach them. test_package.py builds them as a user would.
file(TOUCH "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/tilewright-config.cmake")
add_subdirectory(c EXCLUDE_FROM_ALL)
add_subdirectory(opencv EXCLUDE_FROM_ALL)
tilewright_use_halide(soften_generator)

tilewright_add_pipeline(letterbox GRAPH letterbox INPUTS "u8[h,w,3]")
add_library(letterbox_program OBJECT letterbox.c)
target_link_libraries(letterbox_program PRIVATE letterbox)

foreach(target IN ITEMS find_edges soft_edges soften_generator letterbox_program)
  tilewright_configure(${target})
endforeach()
add_dependencies(letterbox_program find_edges soft_edges)

add_test(NAME consumers.c COMMAND find_edges cpu)
set_tests_properties(consumers.c PROPERTIES PASS_REGULAR_EXPRESSION "^128 edge pixels")
