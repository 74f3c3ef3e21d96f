cmake_minimum_required(VERSION 3.18)
project(merc LANGUAGES C)

option(MERC_CHECKED "Build the kernels with bounds checks and AddressSanitizer" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

# Everything built also lands in merc/, so that `import merc` works from inside a clone.
set(package "${PROJECT_SOURCE_DIR}/merc")

set(directives language_level=3,wraparound=False,cdivision=True,binding=False,auto_pickle=False)
if(MERC_CHECKED)
  add_compile_options(-g -fsanitize=address -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address)
else()
  string(APPEND directives ",boundscheck=False")
endif()
if(NOT MSVC)
  set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()

file(GLOB kernels CONFIGURE_DEPENDS "${package}/_core/*.pyx")
file(GLOB headers CONFIGURE_DEPENDS "${package}/_core/*.pxd")
foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND Python::Interpreter -m cython -X ${directives} -I ${PROJECT_SOURCE_DIR} ${kernel} -o ${name}.c
    DEPENDS ${kernel} ${headers}
    VERBATIM)
  python_add_library(${name} MODULE ${name}.c WITH_SOABI)
  target_include_directories(${name} PRIVATE "${package}/_core")
  target_link_libraries(${name} PRIVATE Threads::Threads)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${package}/_core>")
  install(TARGETS ${name} DESTINATION merc/_core)
endforeach()

set(tables "${package}/syntax/grammar.tables")
add_custom_command(
  OUTPUT ${tables}
  COMMAND Python::Interpreter -P "${package}/syntax/generate_tables.py" ${tables}
  DEPENDS "${package}/syntax/grammar.lark" "${package}/syntax/generate_tables.py"
  VERBATIM)
add_custom_target(tables ALL DEPENDS ${tables})
install(FILES ${tables} DESTINATION merc/syntax)

file(GLOB templates CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/spec/*.mcrl2")
file(MAKE_DIRECTORY "${package}/spec")
foreach(template ${templates})
  configure_file(${template} "${package}/spec/" COPYONLY)
endforeach()
install(FILES ${templates} DESTINATION merc/spec)
