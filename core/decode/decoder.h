/* What is in a record. A decoder turns a payload into flat features. */
#pragma once

#include "base/digest.h"
#include "base/options.h"
#include "decode/example.h"

typedef struct RfsDescriptors RfsDescriptors;
typedef struct RfsMessageType RfsMessageType;

/* Each fills in an example that has just begun. */
typedef void (*RfsDecode)(const RfsDecoder *decoder, RfsExample *example);

typedef struct {
    bool (*takes)(const void *data, RfsBytes key, bool is_sequence);
    const void *data;
    bool takes_the_rest; /* what belongs to no feature */
} RfsFeatureFilter;

/* Is given a payload portion by portion. A portion is either part of the old payload, or new. */
typedef struct {
    void (*put)(void *data, RfsBytes portion, bool is_old);
    void *data;
} RfsPayloadSink;

struct RfsDecoder {
    RfsDecode decode;
    RfsDecode survey; /* for the indexing pass */

    /* Writes a payload that does not look wrong again, with only some of its features. Those keep
     * their bytes. Returns the size. `sink` may be NULL. */
    uint64_t (*narrow)(const RfsExample *example, const RfsFeatureFilter *filter,
                       const RfsPayloadSink *sink);

    /* Whether a payload that begins so may have features, so that a huge one of another kind need
     * not be held in memory to find out. NULL if any may. */
    bool (*could_decode)(RfsBytes head, uint64_t size);

    /* For one that learns its schema from the survey. It is told each key of the collection in
     * order, before any use of `decode`, and says whether that is a feature. */
    bool (*learn)(RfsDecoder *decoder, RfsBytes key, unsigned marks, RfsBytes next_key);

    char *plural;      /* "these records are not %s" */
    RfsDigest digest;  /* of all that shapes its survey, if it has a `message` */
    RfsDigest lessons; /* of that, and of all that it has learned since */

    /* For all but Examples, whose JSON is flat. */
    RfsDescriptors *descriptors;
    const RfsMessageType *message;
};

/* tf.train.Example and SequenceExample. */
extern const RfsDecoder rfs_example_decoder;

/* No payload up to this size is turned away by `could_decode`. */
#define RFS_SMALL_PAYLOAD ((size_t)255 << 10)

/* The one that the options ask for. */
RfsDecoder *rfs_decoder_new(const RfsOptions *options, GError **error);

RfsDecoder *rfs_example_decoder_new(void);
void rfs_decoder_free(RfsDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsDecoder, rfs_decoder_free)

/* A payload that is not what the decoder reads has no features. With a pager, it is the pager's. */
static inline void rfs_decode(const RfsDecoder *decoder, RfsExample *example, RfsBytes payload,
                              RfsPager *pager)
{
    rfs_example_begin(example, pager ? rfs_pager_payload(pager) : payload, pager);
    decoder->decode(decoder, example);
}
