set(OPSMITH_OLDEST_HOST "" CACHE PATH "A sysroot of the oldest system that the tarball is for")

# build_for_oldest_host(<target>...): compiles and links these against that sysroot's glibc and libstdc++.
# It is for what cannot use the carried ones: libraries in the host's Python, and programs that run in every jail.
function(build_for_oldest_host)
  set(root ${OPSMITH_OLDEST_HOST})
  set(triplet ${CMAKE_LIBRARY_ARCHITECTURE})
  file(GLOB version RELATIVE ${root}/usr/include/c++ ${root}/usr/include/c++/*)
  if(NOT version OR NOT EXISTS ${root}/usr/lib/${triplet}/libstdc++.so.6)
    message(FATAL_ERROR "OPSMITH_OLDEST_HOST: ${root} has no libstdc++ for ${triplet}; scripts/release.sh makes a sysroot")
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=include
                  OUTPUT_VARIABLE builtin_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(headers ${root}/usr/include/c++/${version} ${root}/usr/include/${triplet}/c++/${version} ${builtin_headers}
              ${root}/usr/include/${triplet} ${root}/usr/include)
  list(TRANSFORM headers PREPEND -isystem)

  # Not the old compiler's whole folder: libgcc.a must be this compiler's, or __builtin_cpu_supports misses features.
  set(links ${CMAKE_CURRENT_BINARY_DIR}/oldest-libstdc++)
  file(MAKE_DIRECTORY ${links})
  file(CREATE_LINK ${root}/usr/lib/${triplet}/libstdc++.so.6 ${links}/libstdc++.so SYMBOLIC)
  set(folders ${root}/usr/lib/${triplet} ${root}/lib/${triplet})
  list(JOIN folders : search_path)
  list(TRANSFORM folders PREPEND -L)

  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE -pthread -nostdinc ${headers})
    target_link_options(${target} PRIVATE -pthread --sysroot=${root} -B${root}/usr/lib/${triplet} -L${links} ${folders}
                        LINKER:-rpath-link,${search_path} LINKER:--no-undefined)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(libraries)
      foreach(library IN LISTS libraries)
        if(TARGET ${library})
          get_target_property(type ${library} TYPE)
          if(type MATCHES "^(OBJECT|STATIC)_LIBRARY$")  # Its code becomes the target's.
            target_compile_options(${library} PRIVATE -pthread -nostdinc ${headers})
          endif()
        endif()
      endforeach()
      list(TRANSFORM libraries REPLACE "^ZLIB::ZLIB$" z)
      list(TRANSFORM libraries REPLACE "^PkgConfig::SECCOMP$" ${root}/usr/lib/${triplet}/libseccomp.a)
      set_target_properties(${target} PROPERTIES LINK_LIBRARIES "${libraries}")
    endif()
  endforeach()
endfunction()
