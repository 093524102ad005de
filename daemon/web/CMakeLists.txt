# read_assets(<variable> <file>...): their text, one after the other.
function(read_assets variable)
  foreach(name IN LISTS ARGN)
    file(READ ${name} text)
    string(APPEND all "${text}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

# The scripts share one scope, and main.js starts them.
file(GLOB scripts CONFIGURE_DEPENDS assets/*.js)
list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
read_assets(script ${scripts} assets/main.js)
read_assets(html assets/page.html)
read_assets(style assets/page.css)
read_assets(openapi ../api/openapi.json)
configure_file(web_assets.hpp.in web_assets.hpp @ONLY)
target_include_directories(opsmith_daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
