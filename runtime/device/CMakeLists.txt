tilewright_layer(device SOURCES device.cpp USES tilewright_array tilewright_core)
