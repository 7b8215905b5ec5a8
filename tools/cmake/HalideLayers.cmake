find_package(Halide 21 REQUIRED GLOBAL)

# Parsing Halide.h is most of the cost of compiling a file that uses it, so it is parsed once. These files only
# build Halide's IR, which needs no optimisation.
function(tilewright_use_halide target)
  target_link_libraries(${target} PRIVATE Halide::Halide)
  # CMake would give programs -fPIE, under which a header that was compiled for a library is of no use.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -O0 -fPIC)
  if(target STREQUAL "tilewright_intrinsics")
    target_precompile_headers(${target} PRIVATE <Halide.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM tilewright_intrinsics)
  endif()
endfunction()

# A layer that may include Halide.h.
function(tilewright_halide_layer name)
  tilewright_layer(${name} ${ARGN})
  tilewright_use_halide(tilewright_${name})
endfunction()
