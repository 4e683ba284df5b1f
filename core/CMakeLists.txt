# The modules, from the bottom up. Each includes only those before it, which .ci/lint checks.
set(modules base syntax remote storage lists codec decode tensor present container saved index
    shard archive discovery column schema metadata collection derived view read
    parquet summary tree)
foreach(module ${modules})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${module}/*.c)
  list(APPEND core_sources ${sources})
endforeach()

add_library(rfs_core STATIC ${core_sources})
target_include_directories(rfs_core PUBLIC .)
target_link_libraries(rfs_core PUBLIC PkgConfig::GLIB PkgConfig::CODECS ${SNAPPY} Threads::Threads m)

# Only its header is needed here. The library is loaded when a URL is first read.
if(CURL_FOUND)
  target_include_directories(rfs_core PRIVATE ${CURL_INCLUDE_DIRS})
  target_compile_definitions(rfs_core PRIVATE RFS_HAS_CURL)
  target_link_libraries(rfs_core PUBLIC ${CMAKE_DL_LIBS})
endif()
