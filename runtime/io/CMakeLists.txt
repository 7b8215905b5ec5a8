tilewright_layer(files SOURCES atomic_file.cpp input_file.cpp)
