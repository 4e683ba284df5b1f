/* One key's distinct values, its *terms*, in order, saved for the whole collection with the records
 * of each. A term's *id* is its place in that order, so that sorting and comparing records takes
 * only small numbers. Thread-safe. */
#pragma once

#include "view/view.h"

/* What counts as a record's value, where it has several. */
typedef enum {
    RFS_READS_FIRST,
    RFS_READS_EACH,
    RFS_READS_WHOLE_LIST,
    RFS_READING_COUNT,
} RfsReading;

/* A longer value is *cut*: it stands as its first bytes and a digest of all. */
#define RFS_MAX_TERM 255
#define RFS_CUT_TERM_HEAD 48

enum {
    RFS_DICTIONARY_IDS, /* of each record, unless it reads each of several values */
    RFS_DICTIONARY_FACTS,
    RFS_DICTIONARY_RECORDS, /* those of each value in turn */
    RFS_DICTIONARY_TERMS,
};

typedef struct {
    const RfsCollection *collection;
    RfsKey *key;
    RfsReading reading;
    RfsSaved saved;

    uint32_t count;
    bool is_ordered; /* no two values are told apart only past where one is cut */
    bool has_nan;    /* which then is the last */
} RfsDictionary;

/* A slot for each dictionary that a collection can have. */
RfsDictionaries *rfs_dictionaries_new(const RfsCollection *collection);
void rfs_dictionaries_free(RfsDictionaries *dictionaries);

/* rfs_view_find_key() for a key that can have a dictionary. */
RfsKey *rfs_find_comparable(const RfsView *view, const char *name, GError **error);

/* Opens or builds the dictionary of a view's collection. The key must have one kind. */
RfsDictionary *rfs_dictionary_get(const RfsView *view, RfsKey *key, RfsReading reading,
                                  GError **error);

/* The RfsBuild of an RfsDictionary. One sort puts the values in order, and a second brings their
 * ids back into the order of the records. */
bool rfs_build_dictionary(void *dictionary, RfsWriter *writer, RfsProgress *progress,
                          GError **error);

/* Holds on to the last page used. Start from zeros, and use it for one of the functions below. */
typedef struct {
    RfsPagePlace place;
    RfsBlock *page;
} RfsDictionaryCursor;

static inline void rfs_dictionary_cursor_clear(RfsDictionaryCursor *cursor)
{
    g_clear_pointer(&cursor->page, rfs_block_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsDictionaryCursor, rfs_dictionary_cursor_clear)

/* The id is `count` for a record that has no value, or is damaged. */
RFS_MUST_USE bool rfs_dictionary_id(RfsDictionary *dictionary, RfsDictionaryCursor *cursor,
                                    uint64_t number, uint32_t *id, GError **error);

/* The number of the record at a `place` among those of a term. */
RFS_MUST_USE bool rfs_dictionary_record(RfsDictionary *dictionary, RfsDictionaryCursor *cursor,
                                        uint64_t place, uint32_t *number, GError **error);

typedef struct {
    RfsBytes bytes; /* for a number, 8 that sort as it does; see rfs_term_integer() */
    bool is_cut;
    RfsRange places;
} RfsTerm;

/* It borrows from the cursor. */
RFS_MUST_USE bool rfs_dictionary_term(RfsDictionary *dictionary, RfsDictionaryCursor *cursor,
                                      uint32_t id, RfsTerm *term, GError **error);

/* The id of a value that is not cut, or `count`. */
RFS_MUST_USE bool rfs_dictionary_find(RfsDictionary *dictionary, RfsValue value, uint32_t *id,
                                      GError **error);

/* Maps a number to one that compares as it does. Both zeros are one, and so are all NaNs. */
uint64_t rfs_sortable(RfsKind kind, RfsValue value);
RfsValue rfs_term_integer(RfsKind kind, const RfsTerm *term);
