sightline_sources(cli_sources .)
add_executable(sightline_command ${cli_sources})
target_include_directories(sightline_command PRIVATE .)
target_link_libraries(sightline_command PRIVATE sightline_internal)
set_target_properties(sightline_command PROPERTIES OUTPUT_NAME sightline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
