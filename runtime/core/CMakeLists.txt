find_package(Threads REQUIRED)
tilewright_layer(core
  SOURCES context.c copy.c cpu.c pool.c services.c thread_pool.c
  USES Threads::Threads ${CMAKE_DL_LIBS})
