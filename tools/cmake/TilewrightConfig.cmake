# find_package(Tilewright): the targets Tilewright::core, Tilewright::sobel and the other built-in pipelines, and
# tilewright_add_pipeline, which the runtime-only package refuses.
if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Tilewright_FOUND FALSE)
  set(Tilewright_NOT_FOUND_MESSAGE "Tilewright needs CMake 3.22 or later")
  return()
endif()
cmake_policy(VERSION 3.22...3.28)

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/TilewrightRuntime.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TilewrightCompiler.cmake" OPTIONAL RESULT_VARIABLE _tilewright_compiler)

if(NOT _tilewright_compiler)
  function(tilewright_add_pipeline name)
    message(FATAL_ERROR "tilewright_add_pipeline(${name}): this is the runtime-only package; install the full one")
  endfunction()
endif()
