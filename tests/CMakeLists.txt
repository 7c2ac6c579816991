find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

sightline_sources(support_sources support)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC sightline_internal PkgConfig::CMOCKA
  sightline_encoder)

# Each AREA/test_NAME.c is a cmocka program, and each AREA/test_NAME.py a unittest module that
# drives the built programs. Both run as the test AREA.NAME.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c */test_*.py)
foreach(file ${test_files})
  string(REGEX REPLACE "/test_(.*)\\.[a-z]+$" ".\\1" name ${file})
  if(file MATCHES "\\.c$")
    add_executable(${name} ${file})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${file}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS command
      ENVIRONMENT SIGHTLINE_BUILD=${PROJECT_BINARY_DIR})
  endif()
  # LeakSanitizer can misread the thread-local storage of libraries loaded late, and then crash.
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=intercept_tls_get_addr=0)
endforeach()

# The command again, with allocations that fail on request.
add_executable(sightline-failing hazards/failing_allocator.c $<TARGET_OBJECTS:sightline_command>)
target_link_libraries(sightline-failing PRIVATE sightline_internal)
add_dependencies(sightline-failing sightline_command)
foreach(name malloc calloc realloc reallocarray aligned_alloc strdup strndup vasprintf)
  target_link_options(sightline-failing PRIVATE -Wl,--wrap=${name})
endforeach()

sightline_sources(client_sources compat/client)
add_executable(opencsd_client ${client_sources})
target_link_libraries(opencsd_client PRIVATE opencsd_shared)
foreach(name properties code)
  target_link_libraries(compat.${name} PRIVATE compat_capi compat_shared)
endforeach()
