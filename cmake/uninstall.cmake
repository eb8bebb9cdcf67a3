# For `make uninstall`: removes what was installed, and the folders that were only ours.

if(NOT EXISTS install_manifest.txt)
  message(FATAL_ERROR "Nothing was installed from this build folder")
endif()
file(STRINGS install_manifest.txt INSTALLED ENCODING UTF-8)
foreach(ENTRY IN LISTS INSTALLED)
  file(REMOVE "$ENV{DESTDIR}${ENTRY}")
  if(ENTRY MATCHES "^(.*/gnuradio/amcdef)/(libraries|apps/run_flowgraph)\\.py$")
    list(APPEND OURS "$ENV{DESTDIR}${CMAKE_MATCH_1}")
  endif()
endforeach()
file(REMOVE_RECURSE ${OURS})
message(STATUS "Uninstalled gr-amcdef")
