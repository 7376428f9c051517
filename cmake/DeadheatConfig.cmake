# find_package(Deadheat) gives deadheat_instrument, deadheat_add_replay_test and Deadheat::deadheat.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Deadheat_FOUND FALSE)
  set(Deadheat_NOT_FOUND_MESSAGE
    "Deadheat's package needs CMake 3.21. With an older one, set CC and CXX to its wrappers.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

if(NOT TARGET Deadheat::deadheat)
  # An installed copy of this file is a link.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_FILE}" _deadheat_home)
  cmake_path(GET _deadheat_home PARENT_PATH _deadheat_home)
  cmake_path(GET _deadheat_home PARENT_PATH _deadheat_home)
  add_executable(Deadheat::deadheat IMPORTED GLOBAL)
  set_target_properties(Deadheat::deadheat PROPERTIES
    IMPORTED_LOCATION "${_deadheat_home}/bin/deadheat"
    DEADHEAT_HOME "${_deadheat_home}")
  unset(_deadheat_home)
endif()

# deadheat_instrument(TARGET...)
# Builds the targets as deadheat-cc and deadheat-c++ would, with the project's own compilers.
function(deadheat_instrument)
  get_target_property(home Deadheat::deadheat DEADHEAT_HOME)
  foreach(target IN LISTS ARGN)
    if(NOT TARGET "${target}")
      message(FATAL_ERROR "deadheat_instrument: there is no target ${target}. Add it first.")
    endif()
    get_target_property(real "${target}" ALIASED_TARGET)
    if(real)
      set(target "${real}")
    endif()
    get_target_property(type "${target}" TYPE)
    get_target_property(imported "${target}" IMPORTED)
    if(imported OR type MATCHES "INTERFACE_LIBRARY|UTILITY")
      message(FATAL_ERROR "deadheat_instrument: this project compiles nothing for ${target}. "
        "Name the targets that use it.")
    endif()

    foreach(property C_COMPILER CXX_COMPILER C_LINKER CXX_LINKER)
      set_property(TARGET "${target}" PROPERTY ${property}_LAUNCHER "${home}/compiler/launch")
    endforeach()
    # A schedule finds its points in another build by their source lines.
    target_compile_options("${target}" PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-g>")
    if(NOT type STREQUAL "EXECUTABLE")
      # Whatever links the library needs the probe, instrumented or not.
      foreach(option -Wl,--push-state,--no-as-needed "${home}/target/probe/libdeadheat.so"
          -Wl,--pop-state "-Wl,-rpath,${home}/target/probe")
        target_link_options("${target}" INTERFACE "$<BUILD_INTERFACE:${option}>")
      endforeach()
    endif()
  endforeach()
endfunction()

# deadheat_add_replay_test(SCHEDULE [NAME name] [COMMAND program arg...])
# Adds a test that fails as long as the schedule's finding can be made to happen.
function(deadheat_add_replay_test schedule)
  cmake_parse_arguments(PARSE_ARGV 1 given "" NAME COMMAND)
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "deadheat_add_replay_test: \"${given_UNPARSED_ARGUMENTS}\" is not known. "
      "After the schedule, give NAME or COMMAND.")
  endif()
  cmake_path(ABSOLUTE_PATH schedule NORMALIZE)
  if(NOT EXISTS "${schedule}" OR IS_DIRECTORY "${schedule}")
    message(FATAL_ERROR "deadheat_add_replay_test: there is no file ${schedule}. "
      "Copy a schedule.json there.")
  endif()

  if(NOT DEFINED given_NAME)
    cmake_path(RELATIVE_PATH schedule BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE name)
    cmake_path(REMOVE_EXTENSION name LAST_ONLY)
    set(given_NAME "replay:${name}")
  endif()
  if(DEFINED given_COMMAND)
    list(POP_FRONT given_COMMAND program)
    if(TARGET "${program}")
      set(program "$<TARGET_FILE:${program}>")
    endif()
    list(PREPEND given_COMMAND -- "${program}")
  endif()

  add_test(NAME "${given_NAME}"
    COMMAND Deadheat::deadheat replay "${schedule}" --build "${CMAKE_BINARY_DIR}" ${given_COMMAND})
  set_tests_properties("${given_NAME}" PROPERTIES LABELS deadheat-replay)
endfunction()

cmake_policy(POP)
