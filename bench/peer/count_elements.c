/* Counts the ranges and messages of a snapshot's ETMv3 and STM sources through OpenCSD's C API,
 * with the code in memory. The first buffer must hold them all, in frames. Only the decoding is
 * timed. */
#include "input/capture.h"

#include <inttypes.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>
#include <time.h>

static ocsd_datapath_resp_t count(const void *elements, const ocsd_trc_index_t index,
                                  const uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    (void)index;
    (void)trace_id;
    *(uint64_t *)elements += element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE ||
                             element->elem_type == OCSD_GEN_TRC_ELEM_SWTRACE;
    return OCSD_RESP_CONT;
}

static bool add_source(dcd_tree_handle_t tree, const struct sl_source *source)
{
    ocsd_etmv3_cfg etm3 = {.reg_idr = source->regs[SL_REG_ETMIDR],
                           .reg_ctrl = source->regs[SL_REG_ETMCR],
                           .reg_ccer = source->regs[SL_REG_ETMCCER],
                           .reg_trc_id = source->trace_id,
                           .arch_ver = ARCH_V7,
                           .core_prof = profile_CortexA};
    ocsd_stm_cfg stm = {.reg_tcsr = (uint32_t)source->trace_id << 16};
    bool is_stm = source->protocol == SL_PROTOCOL_STM;
    unsigned char trace_id;

    return !ocsd_dt_create_decoder(tree, is_stm ? OCSD_BUILTIN_DCD_STM : OCSD_BUILTIN_DCD_ETMV3,
                                   OCSD_CREATE_FLG_FULL_DECODER, is_stm ? (void *)&stm : &etm3,
                                   &trace_id);
}

static bool configure(dcd_tree_handle_t tree, const struct sl_capture *capture)
{
    SL_EACH (source, capture->sources)
        if (!add_source(tree, &source->config))
            return false;
    if (!capture->code_maps.count)
        return true;
    SL_EACH (region, capture->code_maps.items[0]->regions)
        if (ocsd_dt_add_buffer_mem_acc(tree, region->first, OCSD_MEM_SPACE_ANY, region->bytes,
                                       (uint32_t)(region->last - region->first + 2) & ~UINT32_C(1)))
            return false;
    return true;
}

static bool decode(dcd_tree_handle_t tree, const struct sl_fragment *trace)
{
    uint64_t elements = 0;
    uint32_t taken = 0;
    clock_t start = clock();

    ocsd_dt_set_gen_elem_outfn(tree, count, &elements);
    ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, (uint32_t)trace->size, trace->data, &taken);
    ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
    printf("elements=%" PRIu64 " cpu_seconds=%f\n", elements,
           (double)(clock() - start) / CLOCKS_PER_SEC);
    return taken == trace->size;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_error error = {.message = "usage: count_elements SNAPSHOT"};

    if (argc != 2 || sl_capture_open(argv[1], &capture, &error) != SL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    dcd_tree_handle_t tree =
        ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    bool done = configure(tree, capture) && decode(tree, capture->buffers.items[0].fragments.items);
    if (!done)
        fputs("OpenCSD could not decode the snapshot\n", stderr);
    ocsd_destroy_dcd_tree(tree);
    sl_capture_close(capture);
    return !done;
}
