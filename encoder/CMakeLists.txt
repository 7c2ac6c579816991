file(GLOB_RECURSE encoder_sources CONFIGURE_DEPENDS *.c)
list(FILTER encoder_sources EXCLUDE REGEX "/encoder/tool/")
add_library(sightline_encoder STATIC ${encoder_sources})
target_include_directories(sightline_encoder PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sightline_encoder PUBLIC sightline_internal)

sightline_sources(tool_sources tool)
add_executable(sightline-encode ${tool_sources})
target_link_libraries(sightline-encode PRIVATE sightline_encoder)
set_target_properties(sightline-encode PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Never built here: this tells clang-tidy how to read the program that the demo traces.
add_library(demo_program OBJECT EXCLUDE_FROM_ALL ../demo/primes.c)
