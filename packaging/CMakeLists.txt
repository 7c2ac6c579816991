# What `make install` and `make deb` put where. The files that describe the installation name no
# absolute path, so the prefix can be chosen, or changed, after the build.
include(CMakePackageConfigHelpers)

install(TARGETS sightline_command sightline_shared sightline_static)
install(DIRECTORY ../include/sightline TYPE INCLUDE)
install(DIRECTORY ../docs/ ../examples TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY ../demo DESTINATION ${CMAKE_INSTALL_DATADIR}/sightline)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(static_libraries ${LINKED_STATIC_LIBRARIES} pthread ${CMAKE_DL_LIBS} m)
list(TRANSFORM static_libraries PREPEND -l OUTPUT_VARIABLE static_flags)
list(JOIN static_flags " " static_flags)
configure_file(sightline.pc.in sightline.pc @ONLY)
configure_file(sightline-config.cmake.in sightline-config.cmake @ONLY)
write_basic_package_version_file(sightline-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sightline.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/sightline
  FILES_MATCHING PATTERN sightline-config*.cmake PATTERN CMakeFiles EXCLUDE PATTERN man EXCLUDE)

# The pages are written by a program of the build, so a cross build has them only with an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man)
  file(MAKE_DIRECTORY ${pages})
  add_executable(manual manual.c "$<FILTER:$<TARGET_OBJECTS:sightline_command>,EXCLUDE,/main\\.c\\.o$>")
  target_include_directories(manual PRIVATE ../cli)
  target_link_libraries(manual PRIVATE sightline_internal)
  add_dependencies(manual sightline_command)
  add_custom_command(OUTPUT ${pages}/sightline.bash COMMAND manual DEPENDS manual
    WORKING_DIRECTORY ${pages})
  add_custom_target(man_pages ALL DEPENDS ${pages}/sightline.bash)
  install(DIRECTORY ${pages}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
  install(FILES ${pages}/sightline.bash RENAME sightline
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Sightline maintainers")
set(CPACK_PACKAGE_DESCRIPTION
  "Turns ETMv3, PTM, ETMv4, ETE, STM, ITM and MTB trace into what the processor executed.
Holds the command, the library, and stand-ins for OpenCSD's lister and C API.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded when a command first needs them, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1, libstdc++6, libzip4 | libzip4t64, libzstd1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS llvm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
include(CPack)
