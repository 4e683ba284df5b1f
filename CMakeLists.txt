cmake_minimum_required(VERSION 3.18)
project(recordfs VERSION 0.4.0 LANGUAGES C
        DESCRIPTION "Mount TFRecord collections as folders of ordinary files")

option(RECORDFS_TESTS "Build the tests" OFF)
option(RECORDFS_REMOTE "Read URLs, if libcurl's header is there" ON)
option(RECORDFS_WERROR "Treat compiler warnings as errors" OFF)
set(RECORDFS_SANITIZE "" CACHE STRING "A list for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 ZLIB_CONST
                        RFS_VERSION="${PROJECT_VERSION}")
# Callbacks share signatures, and structs are often initialized in part.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-unused-parameter -Wno-missing-field-initializers)
if(RECORDFS_WERROR)
  add_compile_options(-Werror)
endif()
if(RECORDFS_SANITIZE)
  add_compile_options(-fsanitize=${RECORDFS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RECORDFS_SANITIZE})
  add_compile_definitions(RFS_SANITIZED)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.66)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET zlib libisal libzstd libbrotlidec jansson)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.10)
if(RECORDFS_REMOTE)
  pkg_check_modules(CURL libcurl)
endif()
# Older packages of snappy have no pkg-config file.
find_library(SNAPPY snappy REQUIRED)

# With these, a call that the oldest GLib lacks is a warning on any machine.
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66)
if(FUSE_VERSION VERSION_LESS 3.12)
  add_compile_definitions(FUSE_USE_VERSION=35)
else()
  add_compile_definitions(FUSE_USE_VERSION=312)
endif()

add_subdirectory(core)
add_subdirectory(fs)
add_subdirectory(tools)
add_subdirectory(packaging)
if(RECORDFS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
