# For `make install`: the package, the models and the `amcdef` command.

# The folder under the prefix that this Python searches; Debian's is dist-packages.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c [[
import os, site, sys, sysconfig
prefix = os.path.join(sys.argv[1], "")
searched = [path for path in site.getsitepackages() if path.startswith(prefix + "lib")]
usual = sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix})
print(os.path.relpath((searched or [usual])[0], prefix))
]] ${CMAKE_INSTALL_PREFIX}
  OUTPUT_VARIABLE FOUND_PYTHON_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT GR_PYTHON_DIR)
  set(GR_PYTHON_DIR ${FOUND_PYTHON_DIR})
endif()
set(PACKAGE_DIR ${GR_PYTHON_DIR}/gnuradio/amcdef)
message(STATUS "gnuradio.amcdef goes to ${PACKAGE_DIR}, for ${Python_EXECUTABLE}")

install(DIRECTORY python/amcdef/ DESTINATION ${PACKAGE_DIR}
        PATTERN shipped EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN "*.so" EXCLUDE)
install(DIRECTORY models/ DESTINATION ${PACKAGE_DIR}/model/shipped)

get_filename_component(SITE_DIR ${GR_PYTHON_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/amcdef.in amcdef @ONLY)
install(PROGRAMS ${CMAKE_BINARY_DIR}/amcdef DESTINATION bin)

option(FETCH_LIBRARIES "Fetch the Python libraries that are missing, for this package alone" ON)
if(FETCH_LIBRARIES)
  set(LIBRARIES_DIR ${PROJECT_BINARY_DIR}/third_party)
  add_custom_command(
    OUTPUT libraries.stamp DEPENDS requirements.txt VERBATIM
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/cmake/dependencies.py ${LIBRARIES_DIR}
    COMMAND ${CMAKE_COMMAND} -E touch libraries.stamp
    COMMENT "Looking for missing Python libraries")
  add_custom_target(libraries ALL DEPENDS libraries.stamp)
  install(DIRECTORY ${LIBRARIES_DIR} DESTINATION ${PACKAGE_DIR}
          USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
endif()
