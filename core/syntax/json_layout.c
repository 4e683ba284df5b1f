#include "syntax/json_layout.h"

#include "base/text.h"

static bool is_just_opened(const GString *out)
{
    return strchr("{[", out->str[out->len - 1]);
}

void rfs_json_start_item(GString *out, RfsJsonPlace place)
{
    if (!is_just_opened(out))
        rfs_put_text(out, place ? "," : ", ");
    if (place)
        g_string_append_printf(out, "\n%*s", 2 * (int)place, "");
}

void rfs_json_member(GString *out, RfsJsonPlace place, const char *name, const char *json)
{
    rfs_json_start_item(out, place);
    g_string_append_printf(out, "\"%s\": %s", name, json);
}

void rfs_json_count_member(GString *out, RfsJsonPlace place, const char *name, uint64_t count)
{
    rfs_json_member(out, place, name, "");
    rfs_put_decimal(out, count, 0);
}

void rfs_json_text_member(GString *out, RfsJsonPlace place, const char *name, const char *text)
{
    rfs_json_member(out, place, name, "");
    rfs_put_json_text(out, text);
}

void rfs_json_end_list(GString *out)
{
    rfs_put_text(out, is_just_opened(out) ? "]" : "\n  ]");
}
