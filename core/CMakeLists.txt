# Each layer includes only those listed before it.
foreach(layer base format io index shard collection view read tree)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.c)
  list(APPEND core_sources ${sources})
endforeach()

add_library(rfs_core STATIC ${core_sources})
target_include_directories(rfs_core PUBLIC .)
target_link_libraries(rfs_core PUBLIC PkgConfig::GLIB PkgConfig::CODECS Threads::Threads m)
