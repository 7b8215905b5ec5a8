tilewright_layer(array SOURCES array.cpp element.cpp)
