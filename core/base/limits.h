/* The limits that the manual states. Input past one gets a refusal that names it. */
#pragma once

#include <stdint.h>

#define RFS_KIB ((uint64_t)1 << 10)
#define RFS_MIB ((uint64_t)1 << 20)

#define RFS_MAX_RECORD_SIZE (((uint64_t)1 << 31) - 1)
#define RFS_MAX_VIEW_RECORDS ((uint64_t)1 << 36)
#define RFS_MAX_SNAPPY_BLOCK (64 * RFS_MIB)
#define RFS_MAX_CHUNK_SIZE (256 * RFS_MIB) /* for one that has to be unpacked whole */
#define RFS_MAX_CHUNK_RECORDS ((uint64_t)1 << 24)
#define RFS_MAX_MEMBER_NAME 4096
#define RFS_MAX_SHARDS 1000000
#define RFS_MAX_FILES (4 * RFS_MAX_SHARDS) /* leaves room for an index file or two beside each */
#define RFS_MAX_REPLY (32 * RFS_MIB)
#define RFS_MAX_LISTING_PAGES 20000
#define RFS_MAX_SET_VALUE (64 * RFS_KIB)
#define RFS_MAX_OPERATORS 64
#define RFS_MAX_FEATURE_KEYS 65536
#define RFS_MAX_KEY_SETS 1024
#define RFS_MAX_CUTS 256
#define RFS_MAX_LAZY_CUTS 4096
#define RFS_MAX_WINDOW_STEPS ((uint64_t)1 << 20)
#define RFS_MAX_SORTED ((uint64_t)1 << 31)
#define RFS_MAX_MIX_WEIGHT 1000000
#define RFS_MAX_CLASSES 100000
#define RFS_MAX_SIDE_FILE (16 * RFS_MIB)
#define RFS_MAX_NESTING 100
#define RFS_MAX_NESTED_KEY 4096
#define RFS_MAX_FIELDS (1U << 22)
#define RFS_MAX_RANK 8
#define RFS_MAX_TENSOR_SIZE RFS_MAX_RECORD_SIZE
#define RFS_MAX_SAMPLE_RATE 10000000
