#include "util/phrase.h"

#include "util/string.h"

#include <stdlib.h>

void sl_say(struct sl_phrase *phrase, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *piece = sl_vformat(format, arguments);
    va_end(arguments);

    char *joined = piece ? sl_format("%s%s", phrase->text ? phrase->text : "", piece) : NULL;
    free(piece);
    phrase->failed |= !joined;
    if (joined) {
        free(phrase->text);
        phrase->text = joined;
    }
}
