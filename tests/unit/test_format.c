#include "support/unit.h"

#include "base/text.h"
#include "syntax/decimal.h"
#include "syntax/json_string.h"

#include <math.h>

#define LITERAL(text) rfs_bytes(text, sizeof(text) - 1)

static void frames_match_tensorflows(void **state)
{
    g_autoptr(GString) frames = g_string_new(NULL);

    assert_int_equal(rfs_crc(rfs_crc(0, LITERAL("1234")), LITERAL("56789")), 0xe3069283);
    rfs_put_frame(frames, LITERAL(""));
    rfs_put_frame(frames, LITERAL("abc"));
    assert_true(rfs_bytes_equal(rfs_bytes_of_string(frames),
                                LITERAL("\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xd8\xea\x82\xa2"
                                        "\3\0\0\0\0\0\0\0\xb0\x99\x49\x0e"
                                        "abc\x6e\x57\xf1\x21")));
}

static void floats_have_known_spellings(void **state)
{
    static const struct {
        float value;
        const char *text;
    } cases[] = {
        {0, "0.0"},
        {-0.0F, "-0.0"},
        {1, "1.0"},
        {0.1F, "0.1"},
        {-2.5F, "-2.5"},
        {100, "100.0"},
        {1e-4F, "0.0001"},
        {1.5e-5F, "1.5e-5"},
        {16777216, "16777216.0"},
        {1e16F, "1e16"},
        {FLT_MAX, "3.4028235e38"},
        {FLT_MIN, "1.1754944e-38"},
        {FLT_TRUE_MIN, "1e-45"},
        {NAN, "NaN"},
        {INFINITY, "Infinity"},
        {-INFINITY, "-Infinity"},
    };
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rfs_put_float(g_string_truncate(text, 0), cases[i].value);
        assert_string_equal(text->str, cases[i].text);
    }
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;

    for (text += strspn(text, "0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

static void check_shortest(uint32_t bits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char shorter[32];
    float value;

    memcpy(&value, &bits, sizeof value);
    rfs_put_float(text, value);
    assert_true(strtof(text->str, NULL) == value);
    if (significant_digits(text->str) > 1) {
        g_snprintf(shorter, sizeof shorter, "%.*e", significant_digits(text->str) - 2, value);
        assert_true(strtof(shorter, NULL) != value);
    }
}

static void floats_read_back_and_no_shorter_text_does(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (uint32_t exponent = 1; exponent < 255; exponent++)
        for (uint32_t bits = (exponent << 23) - 1; bits <= (exponent << 23) + 1; bits++)
            check_shortest(bits);
    for (int i = 0; i < 100000; i++)
        check_shortest(1 + g_rand_int(random) % 0x7f7fffff);
}

static void content_decides_the_media_type(void **state)
{
    const struct {
        RfsBytes value;
        const char *extension;
    } cases[] = {
        {LITERAL(""), "txt"},
        {LITERAL("BMW"), "txt"},
        {LITERAL("GIF89a is old"), "txt"},
        {LITERAL("caf\xc3\xa9"), "txt"},
        {LITERAL("caf\xe9"), "bin"},
        {LITERAL("a\0b"), "bin"},
        {LITERAL("\xff\xd8\xff\xe0"), "jpg"},
        {LITERAL("\x89PNG\r\n\x1a\n"), "png"},
        {LITERAL("GIF89a\1\0"), "gif"},
        {LITERAL("RIFF\0\0\0\0WEBP"), "webp"},
        {LITERAL("BM\0\0\0\0\0\0\0\0\0\0\0\0\x28\0\0\0"), "bmp"},
        {LITERAL("BM\0\0\0\0\0\0\0\0\0\0\0\0\x29\0\0\0"), "bin"},
        {LITERAL("II*\0"), "tif"},
        {LITERAL("RIFF\0\0\0\0WAVE"), "wav"},
        {LITERAL("fLaC\0"), "flac"},
        {LITERAL("ID3\4\0"), "mp3"},
        {LITERAL("\xff\xfb\x90\0"), "mp3"},
        {LITERAL("\xff\xff\xff\xff"), "bin"},
        {LITERAL("OggS\0"), "ogg"},
        {LITERAL("\0\0\0\030ftypisom"), "mp4"},
        {LITERAL("\x93NUMPY\1\0"), "npy"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(rfs_media_extension(rfs_media_of(NULL, cases[i].value)),
                            cases[i].extension);
}

static void users_text_cannot_escape_its_quotes_or_reach_the_terminal(void **state)
{
    RfsBytes text = LITERAL("\"\\\n\0\x1b[2J\x7f\xc2\x9b\xe2\x80\xa8\xc3\xa9\xff");
    g_autoptr(GString) json = g_string_new(NULL), printable = g_string_new(NULL);

    rfs_put_json_string(json, text);
    assert_string_equal(json->str,
                        "\"\\\"\\\\\\n\\u0000\\u001b[2J\\u007f\\u009b\\u2028\xc3\xa9\\\\xff\"");
    rfs_put_printable(printable, text);
    assert_string_equal(printable->str,
                        "\"\\\\n\\x00\\x1b[2J\\x7f\\xc2\\x9b\\xe2\\x80\\xa8\xc3\xa9\\xff");
}

RUN_TESTS(cmocka_unit_test(frames_match_tensorflows), cmocka_unit_test(floats_have_known_spellings),
          cmocka_unit_test(floats_read_back_and_no_shorter_text_does),
          cmocka_unit_test(content_decides_the_media_type),
          cmocka_unit_test(users_text_cannot_escape_its_quotes_or_reach_the_terminal))
