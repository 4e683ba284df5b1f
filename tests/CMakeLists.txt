add_library(rfs_fixture STATIC support/fixture.c)
target_include_directories(rfs_fixture PUBLIC .)
target_link_libraries(rfs_fixture PUBLIC rfs_core)

if(RECORDFS_SANITIZE STREQUAL "thread")
  target_sources(rfs_core PRIVATE support/tsan_glib.c)
  foreach(name mutex_lock mutex_unlock cond_wait cond_wait_until rw_lock_reader_lock
      rw_lock_reader_unlock rw_lock_writer_lock rw_lock_writer_unlock async_queue_push_front
      async_queue_try_pop async_queue_push async_queue_pop thread_pool_new thread_pool_push
      thread_pool_free once_init_enter once_init_leave atomic_rc_box_release_full)
    target_link_options(rfs_core INTERFACE LINKER:--wrap=g_${name})
  endforeach()
endif()

add_executable(s3_address support/s3_address.c)
target_link_libraries(s3_address PRIVATE rfs_core)

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rfs_fixture rfs_fs PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endforeach()

# libFuzzer comes with clang: configure with RECORDFS_SANITIZE=fuzzer-no-link,address,undefined.
if(RECORDFS_SANITIZE MATCHES "fuzzer")
  file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
  add_custom_target(fuzzers)
  foreach(source ${fuzz_targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source} fuzz/target.c)
    target_link_libraries(${name} PRIVATE rfs_fixture -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
