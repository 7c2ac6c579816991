#include "input/board/topology.h"

#include "input/names.h"
#include "system/file.h"
#include "util/error.h"
#include "util/string.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_DEVICES = 4096 };

const char *sl_device_role_name(enum sl_device_role role)
{
#define X(id, text) text,
    static const char *const names[] = { SL_DEVICE_ROLES(X) };
#undef X
    return names[role];
}

static enum sl_status classify_source(struct sl_sysfs *sysfs, struct sl_device *device,
                                      struct sl_error *error)
{
    const char *name = device->name;
    uint64_t value = 0;
    device->role = SL_DEVICE_SOURCE;

    /* These registers cannot be read while the CPU is offline, and then say nothing. */
    if (sl_sysfs_has(sysfs, name, "trcidr")) {
        sl_sysfs_read_number(sysfs, name, "mgmt/trcdevarch", &value, NULL);
        bool is_ete = (value & 0xffff) == 0x5a13 || sl_starts_with(name, "ete");
        device->protocol = is_ete ? SL_PROTOCOL_ETE : SL_PROTOCOL_ETM4;
    } else if (sl_sysfs_has(sysfs, name, "mgmt/etmcr")) {
        SL_TRY(sl_sysfs_read_number(sysfs, name, "mgmt/etmidr", &value, error));
        device->protocol = sl_protocol_of_etmidr((uint32_t)value);
    } else if (sl_sysfs_has(sysfs, name, "mgmt/tcsr")) {
        device->protocol = SL_PROTOCOL_STM;
    } else {
        device->role = SL_DEVICE_OTHER_SOURCE;
    }
    if (!sl_sysfs_has(sysfs, name, "cpu"))
        return SL_OK;
    SL_TRY(sl_sysfs_read_number(sysfs, name, "cpu", &value, error));
    device->cpu = (int)SL_MIN(value, INT_MAX);
    return SL_OK;
}

/* Only the name tells the kinds of sink apart: every TMC has the same files. */
static enum sl_device_role sink_role(const char *name)
{
    if (strstr(name, "tpiu"))
        return SL_DEVICE_PORT;
    if (strstr(name, "trbe"))
        return SL_DEVICE_PERF_SINK;
    return strstr(name, "etr") ? SL_DEVICE_MEMORY_SINK : SL_DEVICE_CHIP_SINK;
}

static enum sl_status classify(struct sl_sysfs *sysfs, struct sl_device *device,
                               struct sl_error *error)
{
    uint64_t enabled = 0;
    if (sl_sysfs_has(sysfs, device->name, "enable_source")) {
        SL_TRY(classify_source(sysfs, device, error));
        SL_TRY(sl_sysfs_read_number(sysfs, device->name, "enable_source", &enabled, error));
    } else if (sl_sysfs_has(sysfs, device->name, "enable_sink")) {
        device->role = sink_role(device->name);
        SL_TRY(sl_sysfs_read_number(sysfs, device->name, "enable_sink", &enabled, error));
    }
    device->is_enabled = enabled;
    return SL_OK;
}

static bool read_connections(struct sl_topology *topology, const struct sl_sysfs *sysfs,
                             struct sl_device *device)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/connections", sysfs->devices, device->name);
    DIR *links = opendir(path);
    bool complete = true;

    for (const struct dirent *link; links && complete && (link = readdir(links));) {
        ssize_t length = sl_starts_with(link->d_name, "out:")
                             ? readlinkat(dirfd(links), link->d_name, path, sizeof path - 1)
                             : 0;
        path[SL_MAX(length, 0)] = '\0';
        const struct sl_device *next = sl_topology_find(topology, sl_base_name(sl_trim(path, "/")));
        complete = !next || SL_APPEND(device->outputs, (size_t)(next - topology->devices.items));
    }
    if (links)
        closedir(links);
    topology->shows_connections |= device->outputs.count > 0;
    return complete;
}

static int compare_devices(const void *a, const void *b)
{
    return strverscmp(((const struct sl_device *)a)->name, ((const struct sl_device *)b)->name);
}

static enum sl_status list_devices(struct sl_topology *topology, struct sl_sysfs *sysfs,
                                   struct sl_error *error)
{
    DIR *folder = opendir(sysfs->devices);
    if (!folder)
        return sl_sysfs_fail(sysfs, sysfs->devices, error);

    enum sl_status status = SL_OK;
    for (const struct dirent *entry; !status && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        if (topology->devices.count == MAX_DEVICES)
            status = sl_fail(error, SL_ERR_LIMIT, "more than %d CoreSight devices", MAX_DEVICES);
        else if (!SL_APPEND(topology->devices, (struct sl_device){.cpu = -1}) ||
                 !(SL_LAST(topology->devices).name = strdup(entry->d_name)))
            status = sl_fail_memory(error);
    }
    closedir(folder);
    return status;
}

enum sl_status sl_topology_read(struct sl_topology *topology, struct sl_sysfs *sysfs,
                                struct sl_error *error)
{
    *topology = (struct sl_topology){0};
    SL_TRY(list_devices(topology, sysfs, error));
    if (!topology->devices.count)
        return sl_fail(error, SL_ERR_IO,
                       "%s: the driver found no devices; load coresight-etm4x and coresight-tmc, "
                       "and check that the device tree or ACPI tables describe them",
                       sysfs->devices);

    SL_SORT(topology->devices, compare_devices);
    SL_EACH (device, topology->devices) {
        SL_TRY(classify(sysfs, device, error));
        if (!read_connections(topology, sysfs, device))
            return sl_fail_memory(error);
    }
    return SL_OK;
}

void sl_topology_release(struct sl_topology *topology)
{
    SL_EACH (device, topology->devices) {
        free(device->name);
        free(device->outputs.items);
    }
    free(topology->devices.items);
}

const struct sl_device *sl_topology_find(const struct sl_topology *topology, const char *name)
{
    SL_EACH (device, topology->devices)
        if (strcmp(device->name, name) == 0)
            return device;
    return NULL;
}

bool sl_topology_reaches(const struct sl_topology *topology, const struct sl_device *from,
                         const struct sl_device *to)
{
    const struct sl_device *devices = topology->devices.items;
    bool seen[MAX_DEVICES] = {false};
    uint16_t waiting[MAX_DEVICES + 1] = {(uint16_t)(from - devices)};

    for (size_t count = 1; count;) {
        const struct sl_device *device = &devices[waiting[--count]];
        SL_EACH (next, device->outputs) {
            if (!seen[*next])
                waiting[count++] = (uint16_t)*next;
            seen[*next] = true;
        }
    }
    return seen[to - devices] || !topology->shows_connections;
}

const struct sl_device *sl_topology_user_of(const struct sl_topology *topology,
                                            const struct sl_device *sink)
{
    SL_EACH (device, topology->devices)
        if (sink->is_enabled && device->is_enabled && !sl_device_is_sink(device) &&
            sl_topology_reaches(topology, device, sink))
            return device;
    return NULL;
}
