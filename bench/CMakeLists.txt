# Each NAME.c is a program for the benchmarks, built as bench/NAME.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(file ${programs})
  get_filename_component(name ${file} NAME_WE)
  add_executable(bench_${name} ${file})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name}
    PRIVATE sightline_internal $<TARGET_NAME_IF_EXISTS:sightline_encoder>)
endforeach()
