find_package(dlpack REQUIRED)

tilewright_test(core
  SOURCES
    bridge_checks_test.cpp bridge_choice_test.cpp context_test.cpp device_test.cpp dlpack_test.cpp recorder.cpp
    thread_pool_test.cpp
  USES tilewright_bridge tilewright_device tilewright_core dlpack::dlpack)
