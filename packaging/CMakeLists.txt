find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B)

add_executable(launcher launcher.cpp)

include(../cmake/OldestHost.cmake)
if(OPSMITH_OLDEST_HOST)
  build_for_oldest_host(launcher opsmith-keeper opsmith_loopback kernelc opsmith_copy_log opsmith_emulator ascendcl acl_rtc)
endif()

file(GLOB manual_writers CONFIGURE_DEPENDS manual/*.py)
add_custom_command(
  OUTPUT opsmith.1 opsmith.bash _opsmith
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/manual/write.py . ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:opsmith>
  DEPENDS opsmith ${manual_writers}
  VERBATIM)
add_custom_target(manual ALL DEPENDS opsmith.1 opsmith.bash _opsmith)

# install_link(<link> <where it leads>), relative so that the tree can move.
function(install_link link target)
  get_filename_component(name ${link} NAME)
  get_filename_component(folder ${link} DIRECTORY)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links)
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${name} DESTINATION ${folder})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tree)
set(source ${PROJECT_SOURCE_DIR})
install(TARGETS opsmith DESTINATION lib/opsmith/bin)
install_link(bin/opsmith ../lib/opsmith/bin/opsmith)
install(PROGRAMS ${source}/scripts/run_benchmark_ascendc.sh ${source}/scripts/run_benchmark_triton.sh DESTINATION bin)
install(DIRECTORY ${OPSMITH_RESOURCES} DESTINATION lib USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install_link(share/opsmith/examples ../../lib/opsmith/examples)
install(DIRECTORY ${source}/config DESTINATION share/opsmith USE_SOURCE_PERMISSIONS)
# The checkout may have been made under a strict umask.
install(CODE [[execute_process(COMMAND chmod -R a+rX,go-w lib/opsmith share/opsmith/config
                               WORKING_DIRECTORY "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" COMMAND_ERROR_IS_FATAL ANY)]])
install(FILES ${source}/config/opsmith.service DESTINATION share/systemd/user)
file(GLOB readmes CONFIGURE_DEPENDS ${source}/README*.md)
install(FILES ${readmes} ${source}/LICENSE DESTINATION share/doc/opsmith)
install(DIRECTORY ${source}/docs DESTINATION share/doc/opsmith)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/opsmith.1 DESTINATION share/man/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/opsmith.bash DESTINATION share/bash-completion/completions RENAME opsmith)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_opsmith DESTINATION share/zsh/site-functions)

# install_by_script(<component> <script>): a part that only a package gets, taken from Debian's own packages.
function(install_by_script component script)
  set(command ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${script} --root ${CMAKE_SYSROOT}/ --triplet ${CMAKE_LIBRARY_ARCHITECTURE}
              ${ARGN} "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}")
  list(JOIN command "\" \"" command)
  install(CODE "execute_process(COMMAND \"${command}\" RESULT_VARIABLE failed)
                if(failed)
                  message(FATAL_ERROR \"${script} failed\")
                endif()" COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

install_by_script(licences add_licences.py --oldest-host=${OPSMITH_OLDEST_HOST})
install_by_script(runtime carry_runtime.py --program $<TARGET_FILE:opsmith> --launcher $<TARGET_FILE:launcher>)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/by_generator.cmake)
set(CPACK_OPSMITH_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_FILE_NAME opsmith-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The opsmith project")
set(CPACK_PACKAGE_DESCRIPTION "opsmith drives agents through a benchmark's operators for Ascend NPUs, judges every
kernel itself, and keeps the conversations as training data. It has an emulator
for machines without a card, and needs a Python that has PyTorch.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS python3)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, bubblewrap, ca-certificates, clang, python3-dev, python3-venv")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
