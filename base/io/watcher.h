#ifndef KR_IO_WATCHER_H
#define KR_IO_WATCHER_H

#include "krait.h"

/* Who is told how far the reading of a file has got, if anybody. */
struct watcher {
    kr_progress *progress;
    void *user;
};

#endif
