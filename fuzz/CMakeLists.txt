find_package(PkgConfig REQUIRED)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)

# One program holds every target. Without libFuzzer it only replays the inputs that it is given.
sightline_sources(target_sources targets)
add_executable(sightline-fuzz entry.c scratch.c ${target_sources})
target_include_directories(sightline-fuzz PRIVATE .)
target_compile_definitions(sightline-fuzz PRIVATE DEMO_FOLDER="${PROJECT_SOURCE_DIR}/demo")
target_link_libraries(sightline-fuzz PRIVATE compat_capi compat_shared test_support PkgConfig::ZIP)
set_target_properties(sightline-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(SIGHTLINE_SANITIZE MATCHES "fuzzer-no-link")
  target_link_options(sightline-fuzz PRIVATE -fsanitize=fuzzer)
  # Coverage of the checks themselves would only slow the search and mislead it.
  target_compile_options(test_support PRIVATE -fno-sanitize=fuzzer-no-link)
  target_compile_options(sightline_encoder PRIVATE -fno-sanitize=fuzzer-no-link)
  # These compare sizes and scores, not bytes for the fuzzer to guess, and tracing that is dear.
  file(GLOB searching_sources ../src/input/infer/*.c ../src/protocol/stream.c)
  set_source_files_properties(${searching_sources} TARGET_DIRECTORY sightline_core
    PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
else()
  target_sources(sightline-fuzz PRIVATE replay.c)
endif()
