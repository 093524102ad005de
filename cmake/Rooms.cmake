# The program finds this folder beside itself, in the build tree and when installed.
set(OPSMITH_RESOURCES ${PROJECT_BINARY_DIR}/lib/opsmith)

# add_room(<target> <folder>...): one library from the .cpp files of these folders.
function(add_room target)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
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
