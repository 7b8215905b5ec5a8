# cpack reads this once for each kind of package. `cpack -D RUNTIME_ONLY=ON` leaves out the compiler.
set(components Runtime)
if(RUNTIME_ONLY)
  set(CPACK_PACKAGE_NAME tilewright-runtime)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS tilewright)
else()
  list(APPEND components Compiler)
  set(CPACK_PACKAGE_NAME tilewright)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS tilewright-runtime)
  set(CPACK_DEBIAN_PACKAGE_REPLACES tilewright-runtime)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES tilewright-runtime)
  # halide_compile links with the system's cc.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev")
endif()

# A .deb names the libraries that it needs; an archive has to bring them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND components Codecs)
endif()

set(CPACK_INSTALL_CMAKE_PROJECTS)
foreach(component IN LISTS components)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CPACK_TILEWRIGHT_BUILD}" Tilewright ${component} /)
endforeach()

set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${CPACK_PACKAGE_VERSION}-${CPACK_SYSTEM_NAME})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ocl-icd-libopencl1)
