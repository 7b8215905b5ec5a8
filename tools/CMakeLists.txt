add_subdirectory(kernel_builder)
add_subdirectory(halide_compile)
add_subdirectory(tune)
add_subdirectory(halide_run)
