# By default, build for the Python that runs Companion, and install where Companion looks.

find_program(COMPANION gnuradio-companion)
if(COMPANION)
  file(STRINGS ${COMPANION} FIRST_LINE LIMIT_COUNT 1)
  if(NOT Python_EXECUTABLE AND FIRST_LINE MATCHES "^#! *(/[^ ]*/python[0-9.]*)")
    set(Python_EXECUTABLE ${CMAKE_MATCH_1} CACHE FILEPATH "The Python to install for")
  endif()
  get_filename_component(GNURADIO_PREFIX ${COMPANION} REALPATH)
  get_filename_component(GNURADIO_PREFIX ${GNURADIO_PREFIX}/../.. ABSOLUTE)
  # /usr is the distribution's, and its Companion searches /usr/local too.
  if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND NOT GNURADIO_PREFIX STREQUAL /usr)
    set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE ${GNURADIO_PREFIX})
  endif()
endif()
