# The IR and the declarations of the operators.
tilewright_layer(ir SMALL UNITY
  SOURCES attribute.cpp constant.cpp diagnostics.cpp ir.cpp print_ir.cpp operators/declare.cpp operators/registry.cpp
  USES tilewright_array)
add_subdirectory(operators/filters)
add_subdirectory(operators/geometry)
add_subdirectory(operators/language)

set(library "${Tilewright_SOURCE_DIR}/generators/library")
set(library_files
  binarize.tw corners.tw crops.tw harris.tw imagenet.tw imports/complex.tw letterbox.tw letterbox_nv12.tw
  local_thresholds.tw morphology.tw motion.tw segment.tw sharpness.tw thumbnail.tw unsharp.tw)
list(TRANSFORM library_files PREPEND "${library}/" OUTPUT_VARIABLE library_paths)
add_custom_command(OUTPUT library_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${library}" "-DFILES=${library_files}" -DOUTPUT=library_files.cpp
    -P "${CMAKE_CURRENT_SOURCE_DIR}/embed_library.cmake"
  DEPENDS ${library_paths} embed_library.cmake
  VERBATIM)

# From text to an optimised graph. Constants are folded by the operators' references.
tilewright_layer(graph SMALL UNITY
  SOURCES
    builder.cpp builder_sizes.cpp chain.cpp front_end.cpp parse_ir.cpp
    print_dot.cpp program.cpp rewrite.cpp "${CMAKE_CURRENT_BINARY_DIR}/library_files.cpp"
    expand/calls.cpp expand/expressions.cpp expand/loops.cpp expand/ports.cpp expand/statements.cpp
    expand/subscripts.cpp expand/values.cpp
    passes/fold_constants.cpp passes/group_for_fusion.cpp passes/infer_types.cpp passes/inline_definitions.cpp
    passes/merge_duplicates.cpp passes/remove_dead_nodes.cpp passes/verify.cpp
    syntax/parse_expression.cpp syntax/parser.cpp syntax/tokens.cpp
  USES tilewright_ir tilewright_reference tilewright_files tilewright_array)
