/* What the helper answers to one client. */
#pragma once

#include "helper/channel.h"
#include "tree/tree.h"

typedef struct {
    const char *secret;
    RfsTree *tree;
    const GError *failure; /* why there is no tree */
} Offer;

/* Returns when the client has left, or has broken the protocol. */
void answer_client(const Offer *offer, Channel *channel);
