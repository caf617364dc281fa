# Lists the files that assets.c builds into the module: the page, the API's description, and the
# system's Chart.js with its licence.
file(GLOB assets CONFIGURE_DEPENDS page/* openapi.json)

find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js DOC "Chart.js 3 or 4, as one script")
find_file(CHART_JS_LICENSE copyright PATH_SUFFIXES share/doc/libjs-chart.js DOC "Its licence")
if(CHART_JS AND CHART_JS_LICENSE)
  foreach(pair "${CHART_JS};chart.min.js" "${CHART_JS_LICENSE};chart.js.txt")
    list(GET pair 0 from)
    list(GET pair 1 name)
    configure_file(${from} ${name} COPYONLY)
    list(APPEND assets ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endforeach()
else()
  message(WARNING "libjs-chart.js was not found, so the server's page has totals but no charts")
endif()

set(rows "")
foreach(path ${assets})
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${name} id)
  string(APPEND rows " \\\n    X(${id}, \"${name}\", \"${path}\")")
endforeach()
file(GENERATE OUTPUT asset_list.h CONTENT "#define EACH_ASSET(X)${rows}\n")
set_source_files_properties(assets.c PROPERTIES
  OBJECT_DEPENDS "${assets}" INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
