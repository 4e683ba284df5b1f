file(GLOB program_sources CONFIGURE_DEPENDS recordfs/*.c)
add_executable(recordfs ${program_sources})
target_link_libraries(recordfs PRIVATE rfs_fs)

add_executable(recordfs-sample sample.c)
target_link_libraries(recordfs-sample PRIVATE rfs_core)
