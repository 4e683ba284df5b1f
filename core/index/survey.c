#include "index/survey.h"

#include "index/cells.h"
#include "index/labels.h"
#include "index/tally.h"

typedef struct {
    GString *key; /* NULL if there is no such column */
    RfsCellWriter *cells;
} Column;

struct RfsSurvey {
    RfsWriter *writer;
    RfsExample example;
    uint64_t shapes[RFS_SHAPE_OTHER + 1];
    RfsTally *tally;
    bool has_chosen;
    Column image, label;
    RfsLabels *labels;
};

RfsSurvey *rfs_survey_new(RfsWriter *writer)
{
    RfsSurvey *survey = g_new(RfsSurvey, 1);

    *survey = (RfsSurvey){.writer = writer, .tally = rfs_tally_new(), .labels = rfs_labels_new()};
    return survey;
}

static void clear_column(Column *column)
{
    if (!column->key)
        return;
    g_string_free(column->key, true);
    rfs_cell_writer_free(column->cells);
}

void rfs_survey_free(RfsSurvey *survey)
{
    rfs_example_clear(&survey->example);
    rfs_tally_free(survey->tally);
    clear_column(&survey->image);
    clear_column(&survey->label);
    rfs_labels_free(survey->labels);
    g_free(survey);
}

static const RfsFeature *find_usual(const RfsExample *example, const char *const *keys)
{
    const RfsFeature *feature = NULL;

    for (; *keys && !feature; keys++)
        feature = rfs_example_find(example, rfs_bytes_of_text(*keys), false);
    return feature && feature->count <= 1 ? feature : NULL;
}

static const RfsFeature *find_image(const RfsExample *example)
{
    const RfsFeature *found = find_usual(example, rfs_usual_image_keys);

    for (uint32_t i = 0; !found && i < example->feature_count; i++) {
        const RfsFeature *feature = &example->features[i];
        RfsValues values = rfs_feature_values(example, feature);
        RfsValue value;

        if (!feature->is_sequence && feature->kind == RFS_KIND_BYTES && feature->count == 1 &&
            rfs_values_next(&values, &value) && rfs_is_image(value.bytes))
            found = feature;
    }
    return found;
}

static Column column_for(RfsSurvey *survey, const RfsFeature *feature, unsigned stream)
{
    if (!feature)
        return (Column){0};
    return (Column){g_string_new_len((const char *)feature->key.data, (gssize)feature->key.size),
                    rfs_cell_writer_new(survey->writer, stream)};
}

static const RfsFeature *add_cell(Column *column, uint64_t record, const RfsExample *example)
{
    if (!column->key)
        return NULL;

    const RfsFeature *feature = rfs_example_find(example, rfs_bytes_of_string(column->key), false);
    rfs_put_feature_cell(rfs_cell_writer_row(column->cells, record), example, feature);
    return feature;
}

void rfs_survey_add(RfsSurvey *survey, uint64_t record, const RfsBytes *payload)
{
    RfsExample *example = &survey->example;

    if (payload)
        rfs_example_parse(example, *payload);
    survey->shapes[payload ? example->shape : RFS_SHAPE_OTHER]++;
    if (!payload || !example->feature_count)
        return;

    /* A guess from the first record. If it is wrong, the right columns are built on first use. */
    if (!survey->has_chosen) {
        survey->has_chosen = true;
        survey->image = column_for(survey, find_image(example), RFS_STREAM_IMAGE_CELLS);
        survey->label =
            column_for(survey, find_usual(example, rfs_usual_label_keys), RFS_STREAM_CELLS);
    }
    rfs_tally_add(survey->tally, example);
    add_cell(&survey->image, record, example);
    rfs_labels_add(survey->labels, example, add_cell(&survey->label, record, example));
}

static uint64_t finish_column(Column *column, uint64_t count)
{
    if (!column->key)
        return 0;
    rfs_cell_writer_finish(column->cells, count);
    return rfs_key_id(rfs_bytes_of_string(column->key), false);
}

void rfs_survey_finish(RfsSurvey *survey, RfsSummary *summary)
{
    g_autoptr(GString) page = g_string_new(NULL);

    /* By majority, since a few records of any other protobuf may happen to look right. */
    summary->stray_count = survey->shapes[RFS_SHAPE_OTHER];
    if (survey->shapes[RFS_SHAPE_EXAMPLE] < MAX(summary->stray_count, 1))
        return;
    summary->flags |= RFS_SHARD_EXAMPLES;
    summary->image_key = finish_column(&survey->image, summary->count);
    summary->label_key = finish_column(&survey->label, summary->count);

    rfs_put_tally(page, survey->tally);
    rfs_writer_add(survey->writer, RFS_STREAM_TALLY, 0, rfs_bytes_of_string(page));
    rfs_put_labels(g_string_truncate(page, 0), survey->labels);
    rfs_writer_add(survey->writer, RFS_STREAM_LABELS, 0, rfs_bytes_of_string(page));
}
