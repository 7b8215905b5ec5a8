# The IR and the declarations of the operators.
tilewright_layer(ir SOURCES ir.cpp operators/declare.cpp operators/registry.cpp USES tilewright_array)
add_subdirectory(operators/filters)
add_subdirectory(operators/geometry)
add_subdirectory(operators/language)

# From text to an optimised graph. Constants are folded by the operators' references.
add_library(tilewright_graph INTERFACE)
target_link_libraries(tilewright_graph INTERFACE tilewright_ir tilewright_reference)
