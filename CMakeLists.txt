cmake_minimum_required(VERSION 3.18)
project(gr-amcdef LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(NOT SKBUILD)
  include(cmake/follow_gnuradio.cmake)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                OUTPUT_VARIABLE PYBIND11_HINT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 CONFIG HINTS ${PYBIND11_HINT})
if(NOT pybind11_FOUND)
  message(FATAL_ERROR "pybind11 is missing: install pybind11-dev with apt, or pybind11 with conda")
endif()

if(SKBUILD)
  # The wheel gets the Python files, the models and the command from pyproject.toml.
  set(PACKAGE_DIR gnuradio/amcdef)
  set(SHARE_DIR ${SKBUILD_DATA_DIR}/share)
else()
  include(cmake/install_python.cmake)
  set(SHARE_DIR share)
endif()

add_subdirectory(gr-amcdef)
install(DIRECTORY grc/ DESTINATION ${SHARE_DIR}/gnuradio/grc/blocks)
install(DIRECTORY apps/ DESTINATION ${SHARE_DIR}/gnuradio/amcdef/apps
        USE_SOURCE_PERMISSIONS FILES_MATCHING PATTERN "*.py")
install(DIRECTORY examples/ DESTINATION ${SHARE_DIR}/gnuradio/amcdef/examples
        FILES_MATCHING PATTERN "*.grc" PATTERN "*.wav" PATTERN live_adaptation.py)

if(NOT SKBUILD)
  include(cmake/tests.cmake)
  add_custom_target(uninstall ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/uninstall.cmake)
endif()
