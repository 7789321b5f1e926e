#include "daemon/base/terminal.h"

#include "reference/common/base.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool is_safe(uint32_t code) {
    return code >= ' ' && (code < 0x7F || code > 0x9F) && (code < 0x2028 || code > 0x202E) &&
           (code < 0x2066 || code > 0x2069);
}

struct character character_at(const char *text) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)*text, taken = 1;
    if (lead < 0x80)
        return (struct character){lead, 1, is_safe(lead)};
    uint8_t bytes = lead < 0xC0 || lead > 0xF4 ? 0 : 2 + (lead >= 0xE0) + (lead >= 0xF0);
    uint32_t code = lead & 0x7F >> bytes;
    for (; taken < bytes && (text[taken] & 0xC0) == 0x80; taken++)
        code = code << 6 | (text[taken] & 0x3F);
    bool is_utf_8 = taken == bytes && code >= lowest[bytes] && code <= 0x10FFFF &&
                    (code < 0xD800 || code > 0xDFFF);
    return is_utf_8 ? (struct character){code, bytes, is_safe(code)}
                    : (struct character){.bytes = 1};
}

char *text_for_terminal(char *text, const char *spared) {
    char *kept = text;
    for (const char *rest = text; *rest;) {
        struct character next = character_at(rest);
        if (next.is_safe || strchr(spared, *rest))
            kept = (char *)memmove(kept, rest, next.bytes) + next.bytes;
        else
            *kept++ = ' ';
        rest += next.bytes;
    }
    *kept = '\0';
    return text;
}

void line_printf(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_with(format, arguments);
    va_end(arguments);
    fprintf(stream, "%s\n", text_for_terminal(text, ""));
    free(text);
}

void line_print(FILE *stream, const char *text) {
    line_printf(stream, "%s", text);
}

struct json_sink {
    FILE *stream;
    size_t bytes_left;
};

static bool put(FILE *stream, const char *start, const char *end) {
    return fwrite_unlocked(start, 1, (size_t)(end - start), stream) == (size_t)(end - start);
}

// Jansson hands over whole characters, and has escaped the controls below a space.
static int put_json(const char *text, size_t size, void *context) {
    struct json_sink *sink = context;
    if (size > sink->bytes_left)
        return -1;
    sink->bytes_left -= size;
    const char *end = text + size;
    for (const char *rest = text; rest < end;) {
        if ((uint8_t)*rest < 0x7F) {
            rest++;
            continue;
        }
        struct character next = character_at(rest);
        if (!next.is_safe) {
            if (!put(sink->stream, text, rest) || fprintf(sink->stream, "\\u%04X", next.code) < 0)
                return -1;
            text = rest + next.bytes;
        }
        rest += next.bytes;
    }
    return put(sink->stream, text, end) ? 0 : -1;
}

bool json_for_terminal(FILE *stream, const json_t *value, size_t flags, size_t bytes_max) {
    return json_dump_callback(value, put_json, &(struct json_sink){stream, bytes_max}, flags) == 0;
}
