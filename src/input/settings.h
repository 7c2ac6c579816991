/* The user's options, understood. Whatever is stated overrides what the capture says. */
#ifndef SL_INPUT_SETTINGS_H
#define SL_INPUT_SETTINGS_H

#include "input/names.h"
#include "input/open.h"

struct sl_stated_image {
    struct sl_image *image; /* one of the capture's, mapped */
    uint64_t address;
    bool has_address;
    bool is_matched; /* with a file that a recording names */
};

/* A protocol or a register that is stated for one trace ID. */
struct sl_stated_for_id {
    uint8_t trace_id;
    bool is_protocol;
    enum sl_register reg;
    uint32_t value;
};

struct sl_settings {
    const struct sl_open_options *options;
    bool has_protocol, has_framing, has_profile, has_frame_offset, has_swap_size;
    unsigned frame_offset, swap_size;
    bool has_wire;
    enum sl_wire wire;
    double baud; /* 0 if not stated */
    enum sl_protocol protocol;
    enum sl_framing framing;
    enum sl_profile profile;
    uint32_t stated_regs; /* bit n: regs[n] was given */
    uint32_t regs[SL_REG_TRACE_ID + 1];
    SL_ARRAY(struct sl_stated_for_id) for_ids;
    SL_ARRAY(struct sl_stated_image) images;
};

/* Maps the images into `capture`. Release the settings whatever the result. */
enum sl_status sl_settings_read(struct sl_settings *settings, const struct sl_open_options *options,
                                struct sl_capture *capture, struct sl_error *error);
void sl_settings_release(struct sl_settings *settings);

/* `text` is as --image takes it. */
enum sl_status sl_settings_add_image(struct sl_settings *settings, const char *text,
                                     struct sl_capture *capture, struct sl_error *error);

/* A borrowed view, in which what is stated for this trace ID overrides what is stated for all. */
struct sl_settings sl_settings_for(const struct sl_settings *settings, uint8_t trace_id);

/* Puts the stated protocol, registers and profile into `source`. */
void sl_settings_apply(const struct sl_settings *all, struct sl_source *source);

/* A typical source with this trace ID, changed as stated. It is ETMv4 unless that is stated too. */
struct sl_source sl_settings_source(const struct sl_settings *settings, uint8_t trace_id);

/* Whether the user has said which trace IDs there are, so that others are not looked for. */
bool sl_settings_declare_ids(const struct sl_settings *settings);

/* False if trace IDs were stated and this is not among them. */
bool sl_settings_select(const struct sl_settings *settings, uint8_t trace_id);

/* Adds the stated raw dumps. They belong before a capture's own dumps, which they replace. */
enum sl_status sl_settings_place_dumps(const struct sl_settings *settings, struct sl_code *code,
                                       struct sl_error *error);

/* Adds the stated ELF files. They belong after the dumps, which show memory as it really was. */
enum sl_status sl_settings_place_elf_files(const struct sl_settings *settings, struct sl_code *code,
                                           struct sl_error *error);

#endif
