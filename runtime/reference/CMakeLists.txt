tilewright_layer(reference SOURCES builtins.cpp evaluate.cpp evaluate_loop.cpp reference.cpp USES tilewright_ir tilewright_array)
add_subdirectory(filters)
add_subdirectory(geometry)
add_subdirectory(language)
