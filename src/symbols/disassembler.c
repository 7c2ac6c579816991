#include "symbols/disassembler.h"

#include "isa/isa.h"
#include "system/dynlib.h"
#include "util/error.h"
#include "util/map.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* LLVM's C interface is stable, so one build works with whichever version is installed. */
enum { NEWEST_LLVM = 26, OLDEST_LLVM = 14, FIRST_LLVM_WITH_ALL = 15, PRINT_HEX = 2 };

#define TARGET_SETUP(name)                                                                         \
    "LLVMInitialize" name "TargetInfo\0LLVMInitialize" name "TargetMC\0LLVMInitialize" name        \
    "Disassembler\0"

static const char llvm_names[] =
    "LLVMCreateDisasmCPUFeatures\0LLVMSetDisasmOptions\0LLVMDisasmInstruction\0"
    "LLVMDisasmDispose\0" TARGET_SETUP("AArch64") TARGET_SETUP("ARM");

struct llvm {
    void *(*create)(const char *triple, const char *cpu, const char *features, void *user, int tag,
                    void *operand_callback, void *symbol_callback);
    int (*set_options)(void *context, uint64_t options);
    size_t (*disassemble)(void *context, void *bytes, uint64_t size, uint64_t address, char *text,
                          size_t text_size);
    void (*dispose)(void *context);
    void (*setup[6])(void);
};

#define AARCH32_FEATURES "+crypto,+crc,+fullfp16,+dotprod,+ras,+mp,+trustzone,+virtualization"

/* An instruction is tried with each row for its set in turn. */
static const struct dialect {
    enum sl_isa isa;
    const char *triple, *features;
} dialects[] = {
    {SL_ISA_A64, "aarch64", "+v9.3a,+crypto,+sha3,+sm4,+sve2,+sme,+mte,+tme,+rand,+ls64,+fullfp16"},
    {SL_ISA_A32, "armv8.2a", AARCH32_FEATURES},
    {SL_ISA_A32, "armv7a", ""},
    {SL_ISA_T32, "thumbv8.2a", AARCH32_FEATURES},
    {SL_ISA_T32, "thumbv8.1m.main", "+mve.fp,+fp64,+8msecext,+pacbti"},
    {SL_ISA_T32, "thumbv7a", ""},
};

/* LLVM takes about a microsecond, and its text does not depend on the address. */
enum { REMEMBERED_OPCODES = 1 << 14 };

struct remembered {
    uint64_t key;                  /* 0 in a free slot */
    char raw[SL_DISASSEMBLY_SIZE]; /* empty for an unknown encoding */
};

struct sl_disassembler {
    struct llvm llvm;
    void *contexts[SL_COUNT_OF(dialects)];
    struct remembered recent[REMEMBERED_OPCODES];
};

/* Returns the version, or 0. */
static int load_llvm(struct llvm *llvm)
{
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        char soname[32];
        snprintf(soname, sizeof soname, "libLLVM-%d.so", version);
        if (sl_dynlib_load(soname, llvm_names, llvm, NULL) == SL_OK)
            return version;
    }
    return 0;
}

static bool create_contexts(struct sl_disassembler *disassembler, int version)
{
    /* LLVM's registry of targets belongs to the process, and has no lock of its own. */
    static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
    const struct llvm *llvm = &disassembler->llvm;
    bool ok = true;

    pthread_mutex_lock(&registry);
    for (size_t i = 0; i < SL_COUNT_OF(llvm->setup); i++)
        llvm->setup[i]();
    for (size_t i = 0; ok && i < SL_COUNT_OF(dialects); i++) {
        bool all = dialects[i].isa == SL_ISA_A64 && version >= FIRST_LLVM_WITH_ALL;
        void *context = llvm->create(dialects[i].triple, "", all ? "+all" : dialects[i].features,
                                     NULL, 0, NULL, NULL);
        disassembler->contexts[i] = context;
        ok = context && llvm->set_options(context, PRINT_HEX);
    }
    pthread_mutex_unlock(&registry);
    return ok;
}

enum sl_status sl_disassembler_new(struct sl_disassembler **disassembler, struct sl_error *error)
{
    *disassembler = calloc(1, sizeof **disassembler);
    if (!*disassembler)
        return sl_fail_memory(error);

    int version = load_llvm(&(*disassembler)->llvm);
    if (version && create_contexts(*disassembler, version))
        return SL_OK;
    sl_disassembler_free(*disassembler);
    *disassembler = NULL;
    return sl_fail(error, SL_ERR_IO,
                   "disassembly needs the LLVM library, version %d or later, with its Arm targets "
                   "(Debian: libllvm%d)",
                   OLDEST_LLVM, OLDEST_LLVM);
}

void sl_disassembler_free(struct sl_disassembler *disassembler)
{
    for (size_t i = 0; disassembler && i < SL_COUNT_OF(dialects); i++)
        if (disassembler->contexts[i])
            disassembler->llvm.dispose(disassembler->contexts[i]);
    free(disassembler);
}

/* LLVM expects the instructions that an IT covers to come next, but a trace can go elsewhere. */
static void leave_it_block(const struct llvm *llvm, void *context, unsigned length)
{
    uint16_t nop = 0xbf00;
    char ignored[SL_DISASSEMBLY_SIZE];

    while (length--)
        llvm->disassemble(context, &nop, sizeof nop, 0, ignored, sizeof ignored);
}

/* The address that a direct branch, ADR, ADRP or A64 literal load refers to; false for the rest. */
static bool find_target(enum sl_isa isa, uint32_t opcode, uint64_t address, const char *distance,
                        uint64_t *target)
{
    struct sl_instruction instruction = sl_isa_classify(isa, opcode, address, 0);
    bool is_adr = (opcode & 0x1f000000) == 0x10000000;
    bool is_literal_load = (opcode & 0x3b000000) == 0x18000000;

    *target = instruction.target;
    if (instruction.waypoint == SL_WAYPOINT_DIRECT)
        return true;
    if (is_adr && sl_bit(opcode, 31))
        address &= ~UINT64_C(0xfff);
    *target = address + (uint64_t)strtoll(distance, NULL, 0);
    return isa == SL_ISA_A64 && (is_adr || is_literal_load);
}

/* LLVM writes tabs, and an address as its distance. */
static void tidy(const char *raw, enum sl_isa isa, uint32_t opcode, uint64_t address, char *text)
{
    raw += strspn(raw, " \t");
    const char *distance = strrchr(raw, '#');
    uint64_t target;

    if (distance && find_target(isa, opcode, address, distance + 1, &target))
        snprintf(text, SL_DISASSEMBLY_SIZE, "%.*s0x%" PRIx64, (int)(distance - raw), raw, target);
    else
        memcpy(text, raw, strlen(raw) + 1);
    while ((text = strpbrk(text, "\t\n")))
        *text = ' ';
}

static void ask_llvm(const struct sl_disassembler *disassembler, enum sl_isa isa, uint32_t opcode,
                     unsigned size, char raw[SL_DISASSEMBLY_SIZE])
{
    const struct llvm *llvm = &disassembler->llvm;

    for (size_t i = 0; i < SL_COUNT_OF(dialects); i++) {
        void *context = disassembler->contexts[i];
        if (dialects[i].isa == isa &&
            llvm->disassemble(context, &opcode, size, 0, raw, SL_DISASSEMBLY_SIZE) == size) {
            leave_it_block(llvm, context, sl_isa_classify(isa, opcode, 0, 0).it_length);
            return;
        }
    }
    *raw = '\0';
}

void sl_disassemble(struct sl_disassembler *disassembler, enum sl_isa isa, uint32_t opcode,
                    uint64_t address, char text[SL_DISASSEMBLY_SIZE])
{
    unsigned size = isa == SL_ISA_T32 ? sl_t32_size((uint16_t)opcode) : 4;
    uint64_t key = (isa + UINT64_C(1)) << 32 | opcode;
    struct remembered *known = &disassembler->recent[sl_hash(key) % REMEMBERED_OPCODES];

    if (known->key != key)
        ask_llvm(disassembler, isa, opcode, size, known->raw);
    known->key = key;
    if (*known->raw) {
        tidy(known->raw, isa, opcode, address, text);
        return;
    }
    if (isa == SL_ISA_T32)
        opcode = size == 2 ? opcode & 0xffff : opcode << 16 | opcode >> 16;
    snprintf(text, SL_DISASSEMBLY_SIZE, ".inst 0x%0*" PRIx32, (int)size * 2, opcode);
}
