/* SWO runs at whatever the core clock divides to, and only the kernel's own termios2 takes any
 * rate. Its header clashes with <termios.h>, so it stays in this file. */
#include "input/live/serial.h"

#include "util/error.h"

#include <asm/termbits.h>
#include <errno.h>
#include <sys/ioctl.h>

enum sl_status sl_serial_set_up(struct sl_serial *serial, int descriptor, const char *name,
                                unsigned baud, struct sl_error *error)
{
    struct termios2 mode;
    _Static_assert(sizeof mode <= sizeof serial->saved, "fits");

    if (ioctl(descriptor, TCGETS2, &mode))
        return sl_fail_errno(error, name);
    memcpy(serial->saved, &mode, sizeof mode);

    mode.c_iflag = IGNBRK;
    mode.c_oflag = mode.c_lflag = 0;
    mode.c_cflag = (mode.c_cflag & ~(CSIZE | PARENB | CSTOPB | CRTSCTS)) | CS8 | CREAD | CLOCAL;
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (baud) {
        mode.c_cflag = (mode.c_cflag & ~(CBAUD | CIBAUD)) | BOTHER;
        mode.c_ispeed = mode.c_ospeed = baud;
    }
    if (ioctl(descriptor, TCSETS2, &mode))
        return sl_fail(error, SL_ERR_IO, "%s: the device refuses these settings: %s", name,
                       strerror(errno));
    serial->changed = true;
    return SL_OK;
}

void sl_serial_restore(const struct sl_serial *serial, int descriptor)
{
    if (serial->changed)
        ioctl(descriptor, TCSETS2, serial->saved);
}
