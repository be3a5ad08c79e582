#include "base/dist/feed.h"

#include "base/dist/feed_kernels.h"
#include "base/dist/indices.h"
#include "base/formats/pattern_kernels.h"
#include "base/types.h"

bool feed_is_direct(const struct feed *feed)
{
    return !feed->map.source.data && feed->ghost_entries.count == 0;
}

static int64_t count_sent(const struct feed *feed)
{
    return feed->route ? neighbours_total(&feed->route->owners) : 0;
}

struct drafts drafts_in(scalar *values, kr_type type, int64_t own_entries)
{
    return (struct drafts){{values}, {offset_by(values, type, own_entries)}};
}

void feed_values(const struct feed *feed, struct device *device, kr_type type, const scalar *given,
                 struct drafts drafts, int64_t *first_bad)
{
    struct joined_values input = {given, feed->given, NULL};
    if (feed->route) {
        run(gather_entries, device, type, over(count_sent(feed)), feed->sent, NULL, given,
            feed->route->ghosts);
        halo_reverse_begin(feed->route);
        input.received = halo_receive(feed->route);
    }
    if (drafts.own.value)
        run(place_values, device, type, over_chunks(device, feed->entries), input, feed->map,
            feed->ghost_entries, feed->entries, drafts.own, drafts.ghost, first_bad);
}

void feed_release(struct device *device, struct feed *feed)
{
    halo_destroy(feed->route);
    device_release(device, feed->sent);
    device_release(device, feed->map.source.data);
    device_release(device, feed->map.group.data);
    foreign_release(device, &feed->ghost_entries);
    *feed = (struct feed){0};
}

static int64_t positions_bytes(struct positions positions, int64_t count)
{
    int64_t size = positions.is_wide ? sizeof(int64_t) : sizeof(uint32_t);
    return positions.data ? count * size : 0;
}

int64_t feed_bytes(const struct feed *feed)
{
    int64_t received = feed->route ? neighbours_total(&feed->route->readers) : 0;
    int64_t chunks = feed->ghost_entries.before ? divide_up(feed->entries, CHUNK) + 1 : 0;
    return halo_bytes(feed->route) +
           (count_sent(feed) + feed->ghost_entries.count + chunks) * (int64_t)sizeof(int64_t) +
           positions_bytes(feed->map.source, feed->given - count_sent(feed) + received) +
           positions_bytes(feed->map.group, feed->entries + 1);
}
