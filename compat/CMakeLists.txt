# What the two stand-ins share. Like the core, it needs only libc.
sightline_sources(shared_sources text tree)
add_library(compat_shared OBJECT ${shared_sources})
target_include_directories(compat_shared PUBLIC . include)
target_link_libraries(compat_shared PUBLIC sightline_core)

sightline_sources(lister_sources lister)
add_executable(trc_pkt_lister ${lister_sources})
target_link_libraries(trc_pkt_lister PRIVATE compat_shared sightline_internal)
