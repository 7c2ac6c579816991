# What the two stand-ins share. Like the core, it needs only libc.
sightline_sources(shared_sources text tree)
add_library(compat_shared OBJECT ${shared_sources})
target_include_directories(compat_shared PUBLIC . include)
target_link_libraries(compat_shared PUBLIC sightline_core)

# They are installed in a folder of their own, laid out as here, and replace nothing on the system.
set(destination ${CMAKE_INSTALL_LIBDIR}/sightline/compat)

if(NOT SIGHTLINE_C_API_ONLY)
  sightline_sources(lister_sources lister)
  add_executable(trc_pkt_lister ${lister_sources})
  target_link_libraries(trc_pkt_lister PRIVATE compat_shared sightline_internal)
  install(TARGETS trc_pkt_lister DESTINATION ${destination})
endif()

sightline_sources(capi_sources capi)
add_library(compat_capi OBJECT ${capi_sources})
target_link_libraries(compat_capi PUBLIC compat_shared)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(opencsd_${kind} ${type} $<TARGET_OBJECTS:sightline_core>
    $<TARGET_OBJECTS:compat_shared> $<TARGET_OBJECTS:compat_capi>)
  target_include_directories(opencsd_${kind} INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
  set_target_properties(opencsd_${kind} PROPERTIES OUTPUT_NAME opencsd_c_api)
endforeach()
set_target_properties(opencsd_shared PROPERTIES VERSION 1.8.0 SOVERSION 1)
target_link_options(opencsd_shared PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)

# Clients link with -lopencsd too, for OpenCSD's C++ half. An empty archive answers to that name at
# build time, and cannot be mistaken for libopencsd.so.1 at run time.
file(CONFIGURE OUTPUT libopencsd.a CONTENT "!<arch>\n")
foreach(name libopencsd libopencsd_c_api)
  configure_file(libopencsd.pc pkgconfig/${name}.pc COPYONLY)
endforeach()

# Our headers, under each name that clients of OpenCSD include.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/opencsd/*/*.h)
foreach(header ${headers})
  configure_file(${header} ${header} COPYONLY)
endforeach()
foreach(name c_api/opencsd_c_api c_api/ocsd_c_api_types c_api/ocsd_c_api_custom ocsd_if_types
    ocsd_if_version trc_gen_elem_types trc_pkt_types ete/trc_pkt_types_ete etmv3/trc_pkt_types_etmv3
    etmv4/trc_pkt_types_etmv4 itm/trc_pkt_types_itm ptm/trc_pkt_types_ptm stm/trc_pkt_types_stm)
  file(CONFIGURE OUTPUT include/opencsd/${name}.h CONTENT "#include <opencsd/sightline/api.h>\n")
endforeach()

install(TARGETS opencsd_shared opencsd_static DESTINATION ${destination})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libopencsd.a DESTINATION ${destination})
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/pkgconfig
  DESTINATION ${destination})
