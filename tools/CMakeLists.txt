file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS recordfs/*.c)
add_executable(recordfs ${program_sources})
target_include_directories(recordfs PRIVATE recordfs)
target_link_libraries(recordfs PRIVATE rfs_fs)
add_subdirectory(python)

file(GLOB sample_sources CONFIGURE_DEPENDS sample/*.c)
add_executable(recordfs-sample ${sample_sources})
target_link_libraries(recordfs-sample PRIVATE rfs_core)

add_executable(bench-reader EXCLUDE_FROM_ALL bench/reader.c)
target_link_libraries(bench-reader PRIVATE rfs_core)

add_executable(bench-slowfs EXCLUDE_FROM_ALL bench/slowfs.c)
target_link_libraries(bench-slowfs PRIVATE PkgConfig::FUSE)

add_executable(bench-limitfs EXCLUDE_FROM_ALL bench/limitfs.c)
target_include_directories(bench-limitfs PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench-limitfs PRIVATE PkgConfig::FUSE)

add_library(bench-locks MODULE EXCLUDE_FROM_ALL bench/locks.c)
target_link_libraries(bench-locks PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
set_target_properties(bench-locks PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
