#include "reference/common/error.h"

#include <stdio.h>
#include <string.h>

void error_vset(struct error *error, const char *code, const char *format, va_list arguments) {
    // Built apart, so that the arguments may quote the error being replaced.
    struct error next;
    snprintf(next.code, sizeof next.code, "%s", code);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    *error = next;
}

void error_set(struct error *error, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_vset(error, code, format, arguments);
    va_end(arguments);
}
