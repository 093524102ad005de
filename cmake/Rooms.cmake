# The program finds this folder beside itself, in the build tree and when installed.
set(OPSMITH_RESOURCES ${PROJECT_BINARY_DIR}/lib/opsmith)

# compile_as_one(<target>...): with OPSMITH_UNITY=room, one compilation for each target, so that the heavy headers and
# their templates are compiled once. A file's private names must therefore be unique in its target.
function(compile_as_one)
  if(OPSMITH_UNITY STREQUAL room)
    set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# compile_by_folder(<target>): the same; but with OPSMITH_UNITY=folder, one compilation for each folder of a room, with
# the folders below it.
function(compile_by_folder target)
  compile_as_one(${target})
  if(NOT OPSMITH_UNITY OR OPSMITH_UNITY STREQUAL room)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(path ${source} ABSOLUTE)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${path})
    string(REGEX MATCH "^[^/]+/([^/]+/)?" folder ${path})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# add_room(<target> <folder>...): one library from the .cpp files of these folders.
function(add_room target)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  compile_by_folder(${target})
  # Only the rooms and what links them: the emulator is loaded into Python, which has no sanitizer.
  if(OPSMITH_SANITIZE)
    # A finding ends the program, since inside a jail no report file can be written.
    target_compile_options(${target} PUBLIC -fsanitize=${OPSMITH_SANITIZE} -fno-sanitize-recover=all -g1)
    target_link_options(${target} PUBLIC -fsanitize=${OPSMITH_SANITIZE})
  endif()
endfunction()

# add_resources(<target> <from> <to> <pattern>...): copies matching files under <from> to the resources' folder <to>.
function(add_resources target from to)
  set(from ${CMAKE_CURRENT_SOURCE_DIR}/${from})
  list(TRANSFORM ARGN PREPEND ${from}/)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${from} ${ARGN})

  list(TRANSFORM names PREPEND ${OPSMITH_RESOURCES}/${to}/ OUTPUT_VARIABLE copies)
  foreach(copy IN LISTS ${target}_COPIES)
    if(NOT copy IN_LIST copies)
      file(REMOVE ${copy})
    endif()
  endforeach()
  set(${target}_COPIES ${copies} CACHE INTERNAL "")

  foreach(name IN LISTS names)
    add_custom_command(
      OUTPUT ${OPSMITH_RESOURCES}/${to}/${name}
      COMMAND ${CMAKE_COMMAND} -E copy ${from}/${name} ${OPSMITH_RESOURCES}/${to}/${name}
      DEPENDS ${from}/${name}
      VERBATIM)
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${copies})
endfunction()
