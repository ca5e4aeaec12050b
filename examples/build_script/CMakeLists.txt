cmake_minimum_required(VERSION 3.21)
project(door C)
enable_testing()

find_program(FAULTWEAVE faultweave REQUIRED)

set(spec ${CMAKE_CURRENT_SOURCE_DIR}/spec/door.weave)
add_custom_command(
  OUTPUT door_tests.c
  COMMAND ${FAULTWEAVE} export ${spec} --to c -o door_tests.c --depfile door_tests.d
  DEPENDS ${spec}
  DEPFILE door_tests.d
  VERBATIM)

add_executable(door_tests door_tests.c c/door.c)
target_include_directories(door_tests PRIVATE c)
add_test(NAME door COMMAND door_tests)
