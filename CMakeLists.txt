cmake_minimum_required(VERSION 3.21)
project(merc LANGUAGES CXX)

option(MERC_CHECKED "Build the kernels with bounds checks" OFF)
set(MERC_SANITIZER "" CACHE STRING "Build the kernels with a sanitizer: address or thread")

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

# Everything built also lands in merc/, so that `import merc` works from inside a clone.
set(package "${PROJECT_SOURCE_DIR}/merc")

set(CMAKE_CXX_STANDARD 17)
set(directives language_level=3,wraparound=False,cdivision=True,binding=False,always_allow_keywords=False,auto_pickle=False)
if(NOT MSVC)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
endif()
if(MERC_CHECKED)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
else()
  string(APPEND directives ",boundscheck=False")
endif()
if(MERC_SANITIZER)
  add_compile_options(-g -fsanitize=${MERC_SANITIZER} -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MERC_SANITIZER})
endif()

# One library holds all kernels, so no two may have the same name. merc/_loading.py finds them in it.
python_add_library(kernels MODULE WITH_SOABI)
target_include_directories(kernels PRIVATE "${PROJECT_SOURCE_DIR}" "${package}/_core/base")
target_link_libraries(kernels PRIVATE Threads::Threads)
set_target_properties(kernels PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY "$<1:${package}/_core>")
install(TARGETS kernels DESTINATION merc/_core)

# Loading the shared C++ library would add a millisecond to every run.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;LINKER:--exclude-libs,ALL" HAS_STATIC_LIBSTDCXX)
if(HAS_STATIC_LIBSTDCXX AND NOT MSVC AND NOT MERC_SANITIZER)
  target_link_options(kernels PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
endif()

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS "${package}/_core/*.pyx")
foreach(kernel ${kernels})
  cmake_path(GET kernel STEM name)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND Python::Interpreter -m cython --cplus --depfile -X ${directives} -I ${PROJECT_SOURCE_DIR} ${kernel}
            -o ${name}.cpp
    DEPENDS ${kernel}
    DEPFILE ${name}.cpp.dep
    VERBATIM)
  target_sources(kernels PRIVATE ${name}.cpp)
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
