find_package(Threads REQUIRED)
tilewright_layer(core
  SOURCES
    batch.c context.c copy.c cpu.c cuda.c cuda_driver.c dlpack.c each.c lane.c merge_opencl.c merge_ptx.c
    native_ptx.c opencl.c opencl_driver.c opencl_f64.c pool.c record.c round.c services.c thread_pool.c
  USES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(tilewright_core INTERFACE "$<BUILD_INTERFACE:${Tilewright_SOURCE_DIR}/runtime/include>")
add_library(Tilewright::core ALIAS tilewright_core)
