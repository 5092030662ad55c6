# The page's markup, style and scripts are built into the tools as one text.
function(read_page_files variable)
  set(joined "")
  foreach(name ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page/${name})
    file(READ Page/${name} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page_files(style page.css)
read_page_files(script dom.js archive.js diff.js code.js plots.js tables.js
                search.js panes.js app.js)
read_page_files(page page.html)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/Page.inc
     CONTENT "R\"page(@page@)page\"\n" @ONLY)

cg_add_library(CgReport
  MetricLog.cpp
  Page.cpp
  Sections.cpp
  TextArchive.cpp
  LINK CgAnalysis CgTrace)
