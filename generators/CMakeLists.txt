tilewright_halide_layer(intrinsics SOURCES element_types.cpp intrinsics.cpp USES tilewright_array)

tilewright_halide_layer(algorithms
  SOURCES algorithm.cpp border.cpp elementwise.cpp iterate.cpp mandelbrot.cpp reductions.cpp sobel.cpp
  USES tilewright_intrinsics)

# The algorithm of every graph operator.
tilewright_halide_layer(operators
  SOURCES constant_table.cpp conversion.cpp operators.cpp
  USES tilewright_algorithms tilewright_intrinsics tilewright_ir)
add_subdirectory(filters)
add_subdirectory(geometry)
add_subdirectory(language)

tilewright_halide_layer(graph_generator
  SOURCES graph/generator.cpp graph/lowering.cpp graph/scalars.cpp
  USES tilewright_graph_schedule tilewright_operators tilewright_algorithms tilewright_intrinsics tilewright_ir)

include("${Tilewright_SOURCE_DIR}/schedules/Builtins.cmake")
