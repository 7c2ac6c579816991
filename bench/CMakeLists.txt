# Each NAME.c is a program for the benchmarks, built as bench/NAME.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(file ${programs})
  get_filename_component(name ${file} NAME_WE)
  add_executable(bench_${name} ${file})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name}
    PRIVATE sightline_internal $<TARGET_NAME_IF_EXISTS:sightline_encoder>)
endforeach()

# The programs in peer/ drive OpenCSD's library, so they are built only where it is installed.
find_library(OPENCSD_C_API opencsd_c_api)
if(OPENCSD_C_API)
  add_executable(bench_count_elements peer/count_elements.c)
  set_target_properties(bench_count_elements PROPERTIES OUTPUT_NAME count_elements)
  target_link_libraries(bench_count_elements PRIVATE sightline_internal ${OPENCSD_C_API})
endif()
