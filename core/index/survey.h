/* What the indexing pass learns from payloads: whether they are Examples, their keys, and the
 * columns of the image and the label, which nearly every use of features needs. */
#pragma once

#include "index/saved.h"
#include "index/summary.h"

typedef struct RfsSurvey RfsSurvey;

RfsSurvey *rfs_survey_new(RfsWriter *writer);
void rfs_survey_free(RfsSurvey *survey);

/* Takes sound records in order. `payload` is NULL for one that cannot be an Example. */
void rfs_survey_add(RfsSurvey *survey, uint64_t record, const RfsBytes *payload);

/* Writes its pages and fills in its part of `summary`, whose count must be final. */
void rfs_survey_finish(RfsSurvey *survey, RfsSummary *summary);
