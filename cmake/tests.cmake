# For `ctest`: the build works before it is installed. scripts/test runs the whole suite.

enable_testing()

# The package as it will be installed, made of links.
set(STAGED ${PROJECT_BINARY_DIR}/staged/gnuradio/amcdef)
file(MAKE_DIRECTORY ${STAGED})
file(GLOB ENTRIES CONFIGURE_DEPENDS python/amcdef/[a-z]* python/amcdef/__*__.py)
foreach(ENTRY IN LISTS ENTRIES LIBRARIES_DIR)
  get_filename_component(NAME ${ENTRY} NAME)
  file(CREATE_LINK ${ENTRY} ${STAGED}/${NAME} SYMBOLIC)
endforeach()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${STAGED})

function(add_command_test NAME EXPECTED)
  add_test(NAME ${NAME} COMMAND ${Python_EXECUTABLE} -B -m gnuradio.amcdef ${ARGN})
  set_tests_properties(${NAME} PROPERTIES PASS_REGULAR_EXPRESSION ${EXPECTED} ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/staged:$ENV{PYTHONPATH};AMCDEF_PREFIX=${PROJECT_SOURCE_DIR}")
endfunction()

add_command_test(model "QPSK" info rml)
if(COMPANION)
  add_command_test(classify "QPSK.*GFSK" run sim:QPSK,GFSK)
  add_command_test(attack "Attack: fgsm" run sim:QPSK --attack fgsm)
  add_command_test(companion "Generating: .*lab.py" grc --compile lab)
  set_tests_properties(companion PROPERTIES FAIL_REGULAR_EXPRESSION "Compilation error")
endif()
