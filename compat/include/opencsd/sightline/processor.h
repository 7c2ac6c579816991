/* The traced processor: its architecture, its state, its instructions and its memory. */
#ifndef SL_OCSD_PROCESSOR_H
#define SL_OCSD_PROCESSOR_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t ocsd_vaddr_t;
#define OCSD_MAX_VA_BITSIZE 64
#define OCSD_VA_MASK UINT64_MAX
#define OCSD_BIT_MASK(bits) ((bits) >= 64 ? OCSD_VA_MASK : (UINT64_C(1) << (bits)) - 1)

typedef enum _ocsd_arch_version {
    ARCH_UNKNOWN,
    ARCH_CUSTOM,
    ARCH_V7 = 0x700,
    ARCH_V8 = 0x800,
    ARCH_V8r3 = 0x803,
    ARCH_AA64 = 0x864,
    ARCH_V8_max = ARCH_AA64
} ocsd_arch_version_t;

#define OCSD_IS_ARCH_MINVER(arch, oldest) ((arch) >= (oldest))
#define OCSD_IS_V8_ARCH(arch) (OCSD_IS_ARCH_MINVER(arch, ARCH_V8) && (arch) <= ARCH_V8_max)

typedef enum _ocsd_core_profile {
    profile_Unknown,
    profile_CortexM,
    profile_CortexR,
    profile_CortexA,
    profile_Custom
} ocsd_core_profile_t;

typedef struct _ocsd_arch_profile_t {
    ocsd_arch_version_t arch;
    ocsd_core_profile_t profile;
} ocsd_arch_profile_t;

typedef enum _ocsd_isa {
    ocsd_isa_arm,
    ocsd_isa_thumb2,
    ocsd_isa_aarch64,
    ocsd_isa_tee,
    ocsd_isa_jazelle,
    ocsd_isa_custom,
    ocsd_isa_unknown
} ocsd_isa;

typedef enum _ocsd_sec_level {
    ocsd_sec_secure,
    ocsd_sec_nonsecure,
    ocsd_sec_root,
    ocsd_sec_realm
} ocsd_sec_level;

typedef enum _ocsd_ex_level {
    ocsd_EL_unknown = -1,
    ocsd_EL0,
    ocsd_EL1,
    ocsd_EL2,
    ocsd_EL3
} ocsd_ex_level;

typedef struct _ocsd_pe_context {
    ocsd_sec_level security_level;
    ocsd_ex_level exception_level;
    uint32_t context_id, vmid;
    uint32_t bits64 : 1, ctxt_id_valid : 1, vmid_valid : 1, el_valid : 1;
} ocsd_pe_context;

/* The kind of waypoint that an instruction is. */
typedef enum _ocsd_instr_type {
    OCSD_INSTR_OTHER,
    OCSD_INSTR_BR,
    OCSD_INSTR_BR_INDIRECT,
    OCSD_INSTR_ISB,
    OCSD_INSTR_DSB_DMB,
    OCSD_INSTR_WFI_WFE,
    OCSD_INSTR_TSTART
} ocsd_instr_type;

/* The part that a branch plays in calls and returns. */
typedef enum _ocsd_instr_subtype {
    OCSD_S_INSTR_NONE,
    OCSD_S_INSTR_BR_LINK,
    OCSD_S_INSTR_V8_RET,
    OCSD_S_INSTR_V8_ERET,
    OCSD_S_INSTR_V7_IMPLIED_RET
} ocsd_instr_subtype;

/* A custom decoder fills in the fields before `type`, and the library the rest. */
typedef struct _ocsd_instr_info {
    ocsd_arch_profile_t pe_type;
    ocsd_isa isa;
    ocsd_vaddr_t instr_addr;
    uint32_t opcode; /* the four bytes at the address, as a little-endian word */
    uint8_t dsb_dmb_waypoints, wfi_wfe_branch, track_it_block;
    ocsd_instr_type type;
    ocsd_vaddr_t branch_addr;
    ocsd_isa next_isa;
    uint8_t instr_size, is_conditional, is_link, thumb_it_conditions;
    ocsd_instr_subtype sub_type;
} ocsd_instr_info;

/* A mask. Memory serves a fetch when the two masks share a bit. */
typedef enum _ocsd_mem_space_acc_t {
    OCSD_MEM_SPACE_NONE = 0,
    OCSD_MEM_SPACE_EL1S = 1 << 0,
    OCSD_MEM_SPACE_EL1N = 1 << 1,
    OCSD_MEM_SPACE_EL2 = 1 << 2,
    OCSD_MEM_SPACE_EL3 = 1 << 3,
    OCSD_MEM_SPACE_EL2S = 1 << 4,
    OCSD_MEM_SPACE_EL1R = 1 << 5,
    OCSD_MEM_SPACE_EL2R = 1 << 6,
    OCSD_MEM_SPACE_ROOT = 1 << 7,
    OCSD_MEM_SPACE_S = OCSD_MEM_SPACE_EL1S | OCSD_MEM_SPACE_EL2S | OCSD_MEM_SPACE_EL3,
    OCSD_MEM_SPACE_N = OCSD_MEM_SPACE_EL1N | OCSD_MEM_SPACE_EL2,
    OCSD_MEM_SPACE_R = OCSD_MEM_SPACE_EL1R | OCSD_MEM_SPACE_EL2R,
    OCSD_MEM_SPACE_ANY = 0xff
} ocsd_mem_space_acc_t;

typedef struct _ocsd_file_mem_region {
    size_t file_offset;
    ocsd_vaddr_t start_address;
    size_t region_size;
} ocsd_file_mem_region_t;

/* Both copy up to `size` bytes of code to `out` and return how many; 0 if there are none. The
 * answer may change after a PE_CONTEXT element or a RESET. */
typedef uint32_t (*Fn_MemAcc_CB)(const void *context, ocsd_vaddr_t address,
                                 ocsd_mem_space_acc_t space, uint32_t size, uint8_t *out);
typedef uint32_t (*Fn_MemAccID_CB)(const void *context, ocsd_vaddr_t address,
                                   ocsd_mem_space_acc_t space, uint8_t trace_id, uint32_t size,
                                   uint8_t *out);

#endif
