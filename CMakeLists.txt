cmake_minimum_required(VERSION 3.18)

file(STRINGS include/sightline/status.h version_line REGEX "define SL_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(sightline VERSION ${version} LANGUAGES C
  DESCRIPTION "Fast decoder for Arm CoreSight trace")

option(SIGHTLINE_TESTS "Build the tests, the encoder and the benchmark programs" OFF)
option(SIGHTLINE_WERROR "Treat warnings as errors" OFF)
option(SIGHTLINE_C_API_ONLY "Build only the stand-in for OpenCSD's C API, which needs only libc" OFF)
set(SIGHTLINE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)
include(GNUInstallDirs)
include(cmake/embed.cmake)

add_subdirectory(src)
add_subdirectory(compat)
if(SIGHTLINE_C_API_ONLY)
  return()
endif()
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(packaging)

if(SIGHTLINE_TESTS)
  enable_testing()
  foreach(part encoder tests fuzz bench)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
      add_subdirectory(${part})
    endif()
  endforeach()
endif()
