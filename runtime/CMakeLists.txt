# Nothing here may depend on Halide.h or LLVM.
add_subdirectory(array)
add_subdirectory(core)
add_subdirectory(bridge)
add_subdirectory(device)
add_subdirectory(io)
add_subdirectory(graph)
add_subdirectory(reference)
add_subdirectory(pipeline)
