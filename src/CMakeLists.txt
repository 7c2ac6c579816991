# The core needs only libc, so the OpenCSD stand-in can be built from it alone.
sightline_sources(core_sources util isa frame flow protocol)
add_library(sightline_core OBJECT ${core_sources})
target_include_directories(sightline_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)

if(SIGHTLINE_C_API_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET GLOBAL libelf inih)

sightline_sources(upper_sources system input pipeline symbols analysis output)
sightline_embed(report_page output/report page.html page.css page.js flame.js)
add_library(sightline_upper OBJECT ${upper_sources} ${report_page})
target_link_libraries(sightline_upper
  PUBLIC sightline_core PkgConfig::LINKED Threads::Threads ${CMAKE_DL_LIBS} m)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(sightline_${kind} ${type}
    $<TARGET_OBJECTS:sightline_core> $<TARGET_OBJECTS:sightline_upper>)
  target_link_libraries(sightline_${kind}
    PRIVATE PkgConfig::LINKED Threads::Threads ${CMAKE_DL_LIBS} m)
  target_include_directories(sightline_${kind} INTERFACE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(sightline_${kind} PROPERTIES OUTPUT_NAME sightline
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(sightline_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(sightline::sightline ALIAS sightline_shared)

# For the project's own programs, which also use the headers under src/.
add_library(sightline_internal INTERFACE)
target_link_libraries(sightline_internal INTERFACE sightline_static)
target_include_directories(sightline_internal INTERFACE .)
