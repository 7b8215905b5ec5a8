find_package(Threads REQUIRED)
tilewright_layer(bridge
  SOURCES call.c check.c choose.c hal_device.c hal_errors.c hal_host.c invoke.c overlap.c run.c
  USES Threads::Threads)
add_library(Tilewright::bridge ALIAS tilewright_bridge)
