#include "lists/text_form.h"

#include "lists/json_table.h"

/* A language shows in the first lines, and a bound keeps the patterns quick. */
#define EXAMINED_SIZE 8192

#define START "\\A(?:\\s++|(?:#|//)\\N*+)*+"
#define QUOTED "(?:\"[^\"\\r\\n]++\"|'[^'\\r\\n]++')"
#define BREAK "\\h*+\\R\\s*+"

/* What no plain list has. */
#define PREAMBLE "\\A\\s*+(?:```|\\{\\\\rtf|<\\?xml|<!(?i:doctype))"
#define TABLE_RULE "^\\|[ :]*+---"
#define TAGS "\\A(?=\\s*+<\\N*+\\s*+(?:<|\\z))(?s:.)*?<(\\w++)(?: [\\w:-]++=|>[^<\\r\\n]++</\\1>)"
#define LITERAL START "(?:[\\[{]\\s*+)++(?:" QUOTED "\\s*+[,:]|-?\\d++:)"
#define NAMED_LITERAL "^[\\w.-]++(?:\\h*+=\\h*+[\\[{(]|:\\h++[\\[{]\\s*+[\\w\"'].*[,:])"
#define BLOCK "^(?:[\\w-]++(?::|\\h*+\\{)|\\[[\\w. ]++\\])" BREAK "(?:- |\\w++\\h*+[:=])"
#define BULLETS START "(?:---" BREAK ")?(?:[-*] \\N++\\s*+){2}"

RfsTextForm rfs_text_form(const char *path)
{
    static const char *const extensions[] = {
        [RFS_TEXT_CSV] = "\\.csv$",
        [RFS_TEXT_TSV] = "\\.tsv$",
        [RFS_TEXT_JSON] = "\\.json$",
        [RFS_TEXT_OTHER] = "\\.(ya?ml|toml|ini|cfg|xml|html?|md|rtf|py|jsonl|ndjson|pbtxt)$",
    };

    for (RfsTextForm form = RFS_TEXT_CSV; form <= RFS_TEXT_OTHER; form++)
        if (g_regex_match_simple(extensions[form], path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return form;
    return RFS_TEXT_LINES;
}

bool rfs_is_structured(const char *text, RfsTextForm form)
{
    static const char any_file[] =
        PREAMBLE "|" TABLE_RULE "|" TAGS "|" LITERAL "|" NAMED_LITERAL "|" BLOCK "|" BULLETS;
    static const char with_extension[] =
        "^\\h*+(?:[\\w-]++(?::(?: |$)|\\h*+=)|- )|" START "[\\[{\"<]";
    GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF;
    g_autofree char *start = g_strndup(text, EXAMINED_SIZE);

    return g_regex_match_simple(any_file, start, flags, 0) ||
           (form == RFS_TEXT_OTHER && g_regex_match_simple(with_extension, start, flags, 0));
}

RfsTextTable *rfs_text_table_of_form(const char *text, RfsTextForm form, GError **error)
{
    if (form == RFS_TEXT_JSON) {
        g_autoptr(json_t) json = rfs_parse_json(text, error);
        return json ? rfs_text_table_of_json(json, error) : NULL;
    }

    if (form == RFS_TEXT_OTHER && rfs_is_structured(text, form))
        return rfs_fail_null(error, RFS_ERROR_SOURCE,
                             "it looks like " RFS_STRUCTURED ", which is not read");
    return form == RFS_TEXT_CSV || form == RFS_TEXT_TSV
               ? rfs_text_table_read(text, rfs_usual_separator(form), error)
               : rfs_text_table_of_lines(text);
}
